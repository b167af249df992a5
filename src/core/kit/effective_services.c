/* The effective descriptor's credentials, storage, ports, agent services and grants. */
#include <string.h>

#include "core/kit/describer.h"
#include "core/kit/oauth_file.h"

/* Calls @describe on each item of a plan's list, in the order of @key, an expression of `item`. */
#define DESCRIBE_SORTED(describer, list, key, describe, ...)                                       \
	do {                                                                                       \
		KeyedList sorted = { 0 };                                                          \
		LIST_EACH(item, list)                                                              \
			keyed_add(describer, &sorted, key, item);                                  \
		keyed_sort(&sorted);                                                               \
		LIST_EACH(entry, sorted)                                                           \
			describe(describer, entry->item, ##__VA_ARGS__);                           \
	} while (0)

/* Starts the config of something that comes from @origin. */
static YamlNode *start(Describer *describer, const Origin *origin)
{
	describer->origin = origin;
	return describe_map(describer);
}

static void put_size(const Describer *describer, YamlNode *map, const char *key, uint64_t bytes)
{
	const char *unit = "\0k\0m\0g\0t";

	for (; bytes > 0 && bytes % 1024 == 0 && *unit != 't'; bytes /= 1024)
		unit += *unit ? 2 : 1;
	if (bytes > 0)
		put_text(describer, map, key,
			 arena_printf(describer->arena, "%" G_GUINT64_FORMAT "%s", bytes, unit));
}

/* A zero waits for the argument that the origin names. */
static void put_number(const Describer *describer, YamlNode *map, const char *key, unsigned number)
{
	const char *argument = describer->origin->argument;

	if (number > 0)
		put_scalar(describer, map, key, YAML_INT,
			   arena_printf(describer->arena, "%u", number));
	else if (argument)
		put_text(describer, map, key,
			 arena_printf(describer->arena, "${{ kit.args.%.*s }}",
				      (int)strcspn(argument, ","), argument));
}

static void put_pair(const Describer *describer, YamlNode *map, const char *key,
		     const char *first_key, const char *first, const char *second_key,
		     const char *second)
{
	YamlNode *pair = describe_map(describer);

	put_text(describer, pair, first_key, first);
	put_text(describer, pair, second_key, second);
	put_node(describer, map, key, pair);
}

static void describe_inject(Describer *describer, const PlanInject *inject, YamlNode *list)
{
	YamlNode *map = yaml_add(describer->arena, list, start(describer, &inject->origin));

	put_text(describer, map, "domain", inject->domain);
	put_text(describer, map, "header", inject->header);
	put_text(describer, map, "format", inject->format);
	put_text(describer, map, "scheme", inject->basic ? "basic" : NULL);
	put_text(describer, map, "username", inject->username);
}

static YamlNode *describe_oauth(const Describer *describer, const PlanOauth *oauth)
{
	YamlNode *map = describe_map(describer), *file = describe_map(describer),
		 *fields = describe_map(describer);

	put_pair(describer, map, "tokenEndpoint", "host", oauth->token_host, "path",
		 oauth->token_path);
	put_sorted(describer, map, "resourceHosts", oauth->resource_hosts);
	put_pair(describer, map, "sentinels", "accessToken", oauth->access_sentinel, "refreshToken",
		 oauth->refresh_sentinel);
	put_text(describer, file, "path", oauth->file_path);
	put_text(describer, file, "format", oauth->file_format);
	const char *structure = oauth_file_structure(describer->arena, oauth);
	put_json(describer, file, "structure", structure);
	put_text(describer, file, "template", structure ? NULL : oauth->file_template);
	put_node(describer, map, "credentialFile", file);
	put_text(describer, fields, "accessToken", oauth->access_field);
	put_text(describer, fields, "refreshToken", oauth->refresh_field);
	put_text(describer, fields, "expiresIn", oauth->expires_field);
	put_text(describer, fields, "scope",
		 g_strcmp0(oauth->scope_field, "scope") == 0 ? NULL : oauth->scope_field);
	put_node(describer, map, "responseFields", fields);
	put_flag(describer, map, "passthrough", oauth->passthrough);
	return map;
}

static void describe_credential(Describer *describer, const PlanCredential *credential)
{
	YamlNode *injects = describe_list(describer), *key = describe_map(describer);

	DESCRIBE_SORTED(describer, credential->inject, item->domain, describe_inject, injects);

	YamlNode *config = start(describer, &credential->origin);
	put_text(describer, config, "service", credential->service);
	if (credential->install && credential->runtime)
		put_strings(describer, config, "phase",
			    (const char *const[]){ "install", "runtime", NULL });
	else
		put_text(describer, config, "phase", credential->install ? "install" : "runtime");
	put_text(describer, key, "name", credential->variable);
	put_flag(describer, key, "proxyManaged", credential->proxy_managed);
	put_node(describer, key, "inject", injects);
	put_node(describer, config, "apiKey", key);
	put_node(describer, config, "oauth", describe_oauth(describer, &credential->oauth));
	describe_entry(describer, feature_type(FEATURE_CREDENTIAL), !credential->required, config);
}

static void describe_ssh_agent(Describer *describer, const PlanSshAgent *agent)
{
	YamlNode *config = start(describer, &agent->origin);

	put_text(describer, config, "phase", kit_phase_name(agent->phase));
	put_scalar(describer, config, "unrestricted", YAML_BOOL,
		   agent->unrestricted ? NULL : "false");
	put_sorted(describer, config, "sign", agent->sign);
	put_sorted(describer, config, "authenticate", agent->authenticate);
	describe_feature(describer, FEATURE_SSH_AGENT, config);
}

static const char *port_key(const Describer *describer, const PlanPort *port)
{
	return arena_printf(describer->arena, "%05u %d", port->container, port->udp);
}

static void describe_port(Describer *describer, const PlanPort *port, Feature feature)
{
	YamlNode *config = start(describer, &port->origin);

	if (feature == FEATURE_HOST_PORT)
		put_number(describer, config, "host", port->host);
	put_number(describer, config, "container", port->container);
	put_text(describer, config, "transport", port->udp ? "udp" : NULL);
	put_text(describer, config, "family",
		 g_strcmp0(port->family, "ipv4") == 0 ? NULL : port->family);
	put_text(describer, config, "name", port->name);
	describe_feature(describer, feature, config);
}

static void describe_mount(Describer *describer, const PlanMount *mount, Feature feature)
{
	YamlNode *config = start(describer, &mount->origin);

	put_text(describer, config, "path", mount->path);
	put_size(describer, config, "size", mount->size);
	put_flag(describer, config, "tmpfs", mount->tmpfs);
	put_text(describer, config, "mode", mount->writable ? "readwrite" : mount->mode);
	describe_feature(describer, feature, config);
}

static void describe_skill(Describer *describer, const PlanSkill *skill)
{
	YamlNode *config = start(describer, &skill->origin);

	put_text(describer, config, "path", skill->path);
	put_text(describer, config, "name", skill->name);
	describe_feature(describer, FEATURE_SKILL, config);
}

/* One version for all, which is 2 if a kit's entry of that version was taken. */
static Feature context_feature(const Plan *plan)
{
	LIST_EACH(choice, plan->choices)
		if (choice->taken && feature_find(choice->type) == FEATURE_CONTEXT_INLINE)
			return FEATURE_CONTEXT_INLINE;
	return FEATURE_CONTEXT;
}

static void describe_context(Describer *describer)
{
	const Feature feature = context_feature(describer->plan);

	LIST_EACH(profile, describer->plan->profiles) {
		YamlNode *config = start(describer, &profile->origin);
		put_text(describer, config, "directory", profile->directory);
		put_text(describer, config, "filename", profile->filename);
		describe_feature(describer, feature, config);
	}
	LIST_EACH(instruction, describer->plan->instructions) {
		YamlNode *config = start(describer, &instruction->origin);
		put_text(describer, config, "content", instruction->content);
		put_text(describer, config, "contentFile",
			 instruction->content ? NULL : instruction->path);
		describe_feature(describer, feature, config);
	}
}

static void describe_sessions(Describer *describer, const PlanSessions *sessions, Feature feature)
{
	YamlNode *config = start(describer, &sessions->origin);

	put_strings(describer, config, "newSession", sessions->new_session);
	put_strings(describer, config, "prompt", sessions->prompt);
	put_strings(describer, config, "resume", sessions->resume);
	put_strings(describer, config, "continue", sessions->continue_last);
	put_strings(describer, config, "sessionPicker", sessions->picker);
	put_command(describer, config, "list", sessions->list);
	if (sessions->declared)
		describe_feature(describer, feature, config);
}

static void describe_acp(Describer *describer, const PlanAcp *acp)
{
	YamlNode *config = start(describer, &acp->origin), *env = describe_map(describer);

	put_text(describer, config, "agent", acp->agent);
	put_command(describer, config, "command", acp->argv);
	for (const char *const *entry = acp->env; entry && *entry; entry++) {
		const size_t length = strcspn(*entry, "=");
		put_text(describer, env, arena_strndup(describer->arena, *entry, length),
			 *entry + length + 1);
	}
	put_node(describer, config, "env", env);
	put_number(describer, config, "protocolVersion", acp->protocol_version);
	describe_feature(describer, FEATURE_ACP, config);
}

static void describe_resources(Describer *describer, const PlanResources *resources)
{
	YamlNode *config = start(describer, &resources->origin);
	char cpu[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(cpu, sizeof(cpu), "%g", resources->cpu);
	put_scalar(describer, config, "cpu", YAML_FLOAT,
		   resources->cpu > 0 ? arena_strdup(describer->arena, cpu) : NULL);
	put_size(describer, config, "memory", resources->memory);
	put_text(describer, config, "gpu", resources->gpu);
	if (config->children.count > 0)
		describe_feature(describer, FEATURE_RESOURCES, config);
}

static void describe_grants(Describer *describer, const Plan *plan)
{
	const PlanGrant *const grants[FEATURE_UNKNOWN] = {
		[FEATURE_SBX] = &plan->sbx,
		[FEATURE_PRIVILEGED] = &plan->privileged,
		[FEATURE_DOCKERD] = &plan->dockerd,
		[FEATURE_KIT_REGISTRY] = &plan->kit_registry,
		[FEATURE_LONG_RUNNING] = &plan->long_running,
		[FEATURE_GIT_IDENTITY] = &plan->git_identity,
	};

	for (Feature feature = 0; feature < FEATURE_UNKNOWN; feature++) {
		if (!grants[feature] || !grants[feature]->granted)
			continue;
		YamlNode *config = start(describer, &grants[feature]->origin);
		const bool held_back = feature == FEATURE_DOCKERD && !plan->dockerd_starts;
		put_scalar(describer, config, "autoStart", YAML_BOOL, "false");
		describe_feature(describer, feature, held_back ? config : NULL);
	}
}

static void describe_service(Describer *describer, const PlanService *service, GHashTable *required)
{
	describer->origin = &service->origin;
	put_json(describer,
		 describe_entry(describer, service->type,
				!g_hash_table_contains(required, service->type), NULL),
		 "config", service->config);
}

static void describe_others(Describer *describer, const Plan *plan)
{
	g_autoptr(GHashTable) required = g_hash_table_new(g_str_hash, g_str_equal);

	LIST_EACH(choice, plan->choices)
		if (!choice->optional)
			g_hash_table_add(required, (char *)choice->type);
	DESCRIBE_SORTED(describer, plan->services,
			arena_printf(describer->arena, "%s %s", item->type,
				     item->config ? item->config : ""),
			describe_service, required);
}

static void describe_storage(Describer *describer, const Plan *plan)
{
	DESCRIBE_SORTED(describer, plan->volumes, item->path, describe_mount, FEATURE_VOLUME);
	DESCRIBE_SORTED(describer, plan->host_mounts, item->path, describe_mount,
			FEATURE_HOST_MOUNT);
	DESCRIBE_SORTED(describer, plan->skill_stores, item->path, describe_mount,
			FEATURE_SKILL_STORE);
	DESCRIBE_SORTED(describer, plan->skills, item->name, describe_skill);
}

static void describe_access(Describer *describer, const Plan *plan)
{
	DESCRIBE_SORTED(describer, plan->credentials, item->service, describe_credential);
	DESCRIBE_SORTED(describer, plan->ssh_agents, kit_phase_name(item->phase),
			describe_ssh_agent);
	DESCRIBE_SORTED(describer, plan->ports, port_key(describer, item), describe_port,
			FEATURE_PORT);
	DESCRIBE_SORTED(describer, plan->host_ports, port_key(describer, item), describe_port,
			FEATURE_HOST_PORT);
}

void describe_services(Describer *describer)
{
	const Plan *plan = describer->plan;

	describe_access(describer, plan);
	describe_storage(describer, plan);
	describe_context(describer);
	describe_sessions(describer, &plan->sessions, FEATURE_SESSIONS);
	describe_sessions(describer, &plan->terminal_sessions, FEATURE_TERMINAL_SESSIONS);
	DESCRIBE_SORTED(describer, plan->acp, item->agent, describe_acp);
	describe_resources(describer, &plan->resources);
	describe_grants(describer, plan);
	describe_others(describer, plan);
}
