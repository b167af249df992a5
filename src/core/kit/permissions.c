#include "core/kit/permissions.h"

#include <stdlib.h>
#include <string.h>

enum {
	DIGEST_LENGTH = 12,
};

typedef struct {
	Arena *arena;
	Permissions list;
} Collector;

static Permission *add(Collector *collector, PermissionKind kind, KitPhase phase, const char *item,
		       const Origin *origin)
{
	Arena *arena = collector->arena;
	Permission *permission = arena_append(arena, &collector->list);

	*permission = (Permission){ kind, phase, false, arena_strdup(arena, item), *origin };
	permission->origin.kit = arena_strdup(arena, origin->kit);
	permission->origin.file = arena_strdup(arena, origin->file);
	permission->origin.argument = arena_strdup(arena, origin->argument);
	return permission;
}

static void grant(Collector *collector, PermissionKind kind, const char *item, const Origin *origin)
{
	add(collector, kind, KIT_PHASE_RUNTIME, item, origin);
}

static void add_rule(Collector *collector, const PlanRule *rule, KitPhase phase)
{
	Arena *arena = collector->arena;

	if (!rule->methods) {
		add(collector, PERMISSION_HOST, phase, rule->host, &rule->origin)->deny =
			rule->deny;
		return;
	}
	for (const char *const *method = rule->methods; *method; method++) {
		for (const char *const *path = rule->paths; *path; path++) {
			g_autofree char *item = g_strconcat(*method, " ", rule->host, *path, NULL);
			Permission *added =
				add(collector, PERMISSION_HTTP, phase, item, &rule->origin);
			added->deny = rule->deny;
			added->method = arena_strdup(arena, *method);
			added->host = arena_strdup(arena, rule->host);
			added->path = arena_strdup(arena, *path);
		}
	}
}

static void add_rules(Collector *collector, const Plan *plan)
{
	LIST_EACH(rule, plan->rules)
		add_rule(collector, rule, rule->phase);
}

static void add_credential_host(Collector *collector, const PlanCredential *credential,
				const char *host, const Origin *origin)
{
	g_autofree char *item = g_strconcat(credential->service, " ", host, NULL);
	grant(collector, PERMISSION_CREDENTIAL_HOST, item, origin);
}

static void add_credential(Collector *collector, const PlanCredential *credential)
{
	const char *service = credential->service;
	const Origin *origin = &credential->origin;
	const PlanOauth *oauth = &credential->oauth;

	if (credential->install)
		add(collector, PERMISSION_CREDENTIAL, KIT_PHASE_INSTALL, service, origin);
	if (credential->runtime)
		add(collector, PERMISSION_CREDENTIAL, KIT_PHASE_RUNTIME, service, origin);
	LIST_EACH(inject, credential->inject)
		add_credential_host(collector, credential, inject->domain, &inject->origin);
	if (oauth->token_host)
		add_credential_host(collector, credential, oauth->token_host, origin);
	for (const char *const *host = oauth->resource_hosts; host && *host; host++)
		add_credential_host(collector, credential, *host, origin);
	if (oauth->passthrough)
		grant(collector, PERMISSION_PASSTHROUGH, service, origin);
}

static void add_ssh_uses(Collector *collector, const PlanSshAgent *agent, const char *verb,
			 const char *const *targets)
{
	for (; targets && *targets; targets++) {
		g_autofree char *item =
			g_strjoin(" ", kit_phase_name(agent->phase), verb, *targets, NULL);
		add(collector, PERMISSION_SSH_AGENT, agent->phase, item, &agent->origin);
	}
}

static void add_ssh_agent(Collector *collector, const PlanSshAgent *agent)
{
	if (agent->unrestricted) {
		add(collector, PERMISSION_SSH_AGENT, agent->phase, kit_phase_name(agent->phase),
		    &agent->origin);
		return;
	}
	add_ssh_uses(collector, agent, "sign", agent->sign);
	add_ssh_uses(collector, agent, "authenticate", agent->authenticate);
}

static const char *port_number(Arena *arena, unsigned number, const Origin *origin)
{
	return number == 0 && origin->argument
		       ? arena_printf(arena, "${{ kit.args.%s }}", origin->argument)
		       : arena_printf(arena, "%u", number);
}

static void add_port(Collector *collector, PermissionKind kind, const PlanPort *port)
{
	Arena *arena = collector->arena;
	const char *item =
		arena_printf(arena, "%s/%s", port_number(arena, port->container, &port->origin),
			     port->udp ? "udp" : "tcp");

	if (kind == PERMISSION_HOST_PORT)
		item = arena_printf(arena, "%s->%s/%s",
				    port_number(arena, port->host, &port->origin), item,
				    port->family ? port->family : "ipv4");
	grant(collector, kind, item, &port->origin);
}

static void add_storage(Collector *collector, const Plan *plan)
{
	LIST_EACH(volume, plan->volumes)
		grant(collector, PERMISSION_STORAGE, volume->path, &volume->origin);
	LIST_EACH(mount, plan->host_mounts)
		grant(collector, PERMISSION_HOST_MOUNT, mount->path, &mount->origin);
	LIST_EACH(store, plan->skill_stores) {
		grant(collector, PERMISSION_SKILLS, store->path, &store->origin);
		if (store->writable)
			grant(collector, PERMISSION_SKILLS_WRITE, store->path, &store->origin);
	}
}

static void add_grants(Collector *collector, const Plan *plan)
{
	if (plan->privileged.granted)
		grant(collector, PERMISSION_PRIVILEGED, "", &plan->privileged.origin);
	if (plan->dockerd.granted) {
		grant(collector, PERMISSION_PRIVILEGED, "", &plan->dockerd.origin);
		grant(collector, PERMISSION_STORAGE, PLAN_DOCKER_STORAGE, &plan->dockerd.origin);
	}
	if (plan->git_identity.granted)
		grant(collector, PERMISSION_SERVICE, FEATURE_NAMESPACE "git-identity@1",
		      &plan->git_identity.origin);
	if (plan->kit_registry.granted)
		grant(collector, PERMISSION_SERVICE, FEATURE_NAMESPACE "kit-registry@1",
		      &plan->kit_registry.origin);
}

static char *usb_item(const char *config)
{
	g_autoptr(json_t) json = json_parse(config, NULL);
	const char *class = json_get_string(json, "class");

	if (class)
		return g_strconcat("class:", class, NULL);
	return g_strconcat(json_get_string(json, "vendorId"), ":",
			   json_get_string(json, "productId"), NULL);
}

/* The digest is over the bytes that Go's encoder writes, so that other runtimes get the same. */
static char *service_item(const PlanService *service)
{
	static const char *const escapes[][2] = {
		{ "<", "\\u003c" },	 { ">", "\\u003e" },	  { "&", "\\u0026" },
		{ "\u2028", "\\u2028" }, { "\u2029", "\\u2029" },
	};
	g_autoptr(GString) json = g_string_new(service->config);

	for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
		g_string_replace(json, escapes[i][0], escapes[i][1], 0);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, json->str, -1);
	return g_strdup_printf("%s+%.*s", service->type, DIGEST_LENGTH, digest);
}

static void add_service(Collector *collector, const PlanService *service)
{
	if (!service->config) {
		grant(collector, PERMISSION_SERVICE, service->type, &service->origin);
		return;
	}
	g_autofree char *device = g_str_equal(service->type, FEATURE_NAMESPACE "usb-device@1")
					  ? usb_item(service->config)
					  : NULL;
	g_autofree char *item = device ? NULL : service_item(service);
	grant(collector, device ? PERMISSION_USB : PERMISSION_SERVICE, device ? device : item,
	      &service->origin);
}

static int compare_permissions(const void *a, const void *b, void *data)
{
	const Permission *first = a, *second = b;

	if (first->kind != second->kind)
		return first->kind < second->kind ? -1 : 1;
	if (first->phase != second->phase)
		return first->phase < second->phase ? -1 : 1;
	if (first->deny != second->deny)
		return first->deny ? 1 : -1;
	return strcmp(first->item, second->item);
}

static Permissions sorted_once(Arena *arena, Permissions all)
{
	Permissions unique = { 0 };

	/* This sort is stable, so the first kit's origin stays. */
	g_qsort_with_data(all.items, (int)all.count, sizeof(Permission), compare_permissions, NULL);
	LIST_EACH(permission, all)
		if (permission == all.items ||
		    compare_permissions(permission - 1, permission, NULL) != 0)
			*arena_append(arena, &unique) = *permission;
	return unique;
}

Permissions permissions_of(const Plan *plan, Arena *arena)
{
	Collector collector = { arena };

	if (!plan)
		return collector.list;
	add_rules(&collector, plan);
	LIST_EACH(credential, plan->credentials)
		add_credential(&collector, credential);
	LIST_EACH(agent, plan->ssh_agents)
		add_ssh_agent(&collector, agent);
	LIST_EACH(port, plan->ports)
		add_port(&collector, PERMISSION_PORT, port);
	LIST_EACH(port, plan->host_ports)
		add_port(&collector, PERMISSION_HOST_PORT, port);
	LIST_EACH(service, plan->services)
		add_service(&collector, service);
	add_storage(&collector, plan);
	add_grants(&collector, plan);
	return sorted_once(arena, collector.list);
}
