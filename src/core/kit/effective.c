#include "core/kit/effective.h"

#include <string.h>

#include "core/kit/describer.h"

/* v3 can set a variable only through an argument, so each one is written as an argument. */
static YamlNode *describe_environment(Describer *describer)
{
	YamlNode *args = describe_map(describer);
	KeyedList sorted = { 0 };

	LIST_EACH(variable, describer->plan->environment)
		keyed_add(describer, &sorted, variable->name, variable);
	keyed_sort(&sorted);
	LIST_EACH(entry, sorted) {
		const PlanVariable *variable = entry->item;
		YamlNode *arg =
			yaml_put(describer->arena, args, variable->name, describe_map(describer));
		describer->origin = &variable->origin;
		put_text(describer, arg, "default", variable->value);
		describer->origin = NULL;
		put_text(describer, arg, "env", variable->name);
	}
	return args;
}

static YamlNode *describe_rule(Describer *describer, const PlanRule *rule)
{
	describer->origin = &rule->origin;
	if (!rule->methods)
		return yaml_new(describer->arena, YAML_STRING, rule->host, &rule->origin);

	YamlNode *map = describe_map(describer);
	put_strings(describer, map, "hosts", (const char *const[]){ rule->host, NULL });
	put_sorted(describer, map, "methods", rule->methods);
	put_sorted(describer, map, "paths", rule->paths);
	return map;
}

/* A host's rule on the whole connection sorts before its rules on requests. */
static const char *rule_key(Describer *describer, const PlanRule *rule)
{
	if (!rule->methods)
		return rule->host;

	g_autofree char *text = yaml_format(describe_rule(describer, rule));
	return arena_printf(describer->arena, "%s %s", rule->host, text);
}

static YamlNode *describe_rules(Describer *describer, KitPhase phase, bool deny)
{
	YamlNode *list = describe_list(describer);
	KeyedList sorted = { 0 };
	const char *open_host = NULL;

	LIST_EACH(rule, describer->plan->rules)
		if (rule->phase == phase && rule->deny == deny)
			keyed_add(describer, &sorted, rule_key(describer, rule), rule);
	keyed_sort(&sorted);
	LIST_EACH(entry, sorted) {
		const PlanRule *rule = entry->item;
		const bool repeated =
			entry > sorted.items && g_str_equal(entry->key, entry[-1].key);
		if (!repeated && (deny || g_strcmp0(open_host, rule->host) != 0))
			yaml_add(describer->arena, list, describe_rule(describer, rule));
		open_host = rule->methods ? open_host : rule->host;
	}
	return list;
}

static void describe_network(Describer *describer)
{
	YamlNode *config = describe_map(describer);
	Feature feature = FEATURE_NETWORK;

	LIST_EACH(rule, describer->plan->rules)
		feature = rule->methods ? FEATURE_NETWORK_HTTP : feature;
	for (KitPhase phase = KIT_PHASE_INSTALL; phase <= KIT_PHASE_RUNTIME; phase++) {
		YamlNode *lists = describe_map(describer);
		put_node(describer, lists, "allow", describe_rules(describer, phase, false));
		put_node(describer, lists, "deny", describe_rules(describer, phase, true));
		put_node(describer, config, kit_phase_name(phase), lists);
	}
	if (config->children.count > 0)
		describe_entry(describer, feature_type(feature),
			       !(describer->required &
				 (1U << FEATURE_NETWORK | 1U << FEATURE_NETWORK_HTTP)),
			       config);
}

/* Of the variables that the runtime sets, those that @word names. */
static void add_runtime_variables(Arena *arena, GPtrArray *names, const char *word)
{
	static const char *const starts[] = { "WORKSPACE_DIR", "SBX_CRED_", "SANDBOX_",
					      "IS_SANDBOX",    "MCP_",	    "SSH_AUTH_SOCK" };

	while (*(word += strcspn(word, G_CSET_A_2_Z))) {
		const size_t length = strspn(word, G_CSET_A_2_Z G_CSET_DIGITS "_");
		for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
			if (strncmp(word, starts[i], strlen(starts[i])) == 0)
				g_ptr_array_add(names, arena_strndup(arena, word, length));
		word += length;
	}
}

/* A v1 or v2 hook sees every variable, which v3 can say only by listing them. */
static const char *const *hook_variables(const Describer *describer, const PlanHook *hook)
{
	if (hook->filter_env)
		return hook->env;

	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	LIST_EACH(variable, describer->plan->environment)
		g_ptr_array_add(names, (char *)variable->name);
	LIST_EACH(credential, describer->plan->credentials)
		if (credential->variable && credential->proxy_managed)
			g_ptr_array_add(names, (char *)credential->variable);
	for (const char *const *word = hook->argv; *word; word++)
		add_runtime_variables(describer->arena, names, *word);
	return arena_strdupv(describer->arena, (const char *const *)names->pdata);
}

static YamlNode *describe_hooks(Describer *describer, const PlanHooks *hooks)
{
	YamlNode *list = describe_list(describer);

	LIST_EACH(hook, *hooks) {
		YamlNode *map = yaml_add(describer->arena, list, describe_map(describer));
		describer->origin = &hook->origin;
		put_command(describer, map, "command", hook->argv);
		put_text(describer, map, "user", hook->user);
		put_sorted(describer, map, "env", hook_variables(describer, hook));
		put_flag(describer, map, "background", hook->background);
		put_text(describer, map, "description", hook->description);
	}
	return list;
}

/* What is not text is shown by its digest, so that a diff still sees it change. */
static const char *file_content(const Describer *describer, const PlanFile *file)
{
	if (g_utf8_validate_len(file->content, file->size, NULL))
		return file->content;

	g_autofree char *digest = g_compute_checksum_for_data(
		G_CHECKSUM_SHA256, (const guchar *)file->content, file->size);
	return arena_printf(describer->arena, "(%zu bytes, sha256:%s)", file->size, digest);
}

static const char *file_path(const Describer *describer, const PlanFile *file)
{
	if (!g_str_has_prefix(file->path, PLAN_WORKDIR))
		return file->path;
	return arena_printf(describer->arena, PLAN_WORKDIR_V3 "%s",
			    file->path + strlen(PLAN_WORKDIR));
}

static YamlNode *describe_files(Describer *describer)
{
	YamlNode *list = describe_list(describer);
	KeyedList sorted = { 0 };

	LIST_EACH(file, describer->plan->files)
		if (!file->staged)
			keyed_add(describer, &sorted, file->path, file);
	keyed_sort(&sorted);
	LIST_EACH(entry, sorted) {
		const PlanFile *file = entry->item;
		YamlNode *map = yaml_add(describer->arena, list, describe_map(describer));
		describer->origin = &file->origin;
		put_text(describer, map, "path", file_path(describer, file));
		put_text(describer, map, "mode",
			 arena_printf(describer->arena, "%04o", file->mode));
		put_scalar(describer, map, "overwrite", YAML_BOOL,
			   file->overwrite ? NULL : "false");
		put_text(describer, map, "description", file->description);
		put_text(describer, map, "content", file_content(describer, file));
	}
	return list;
}

static void describe_lifecycle(Describer *describer)
{
	const Plan *plan = describer->plan;
	YamlNode *config = describe_map(describer);

	put_node(describer, config, "install", describe_hooks(describer, &plan->install));
	put_node(describer, config, "files", describe_files(describer));
	put_node(describer, config, "startup", describe_hooks(describer, &plan->startup));
	describer->origin = NULL;
	put_strings(describer, config, "interactive", plan->interactive);
	if (config->children.count > 0)
		describe_entry(describer, feature_type(FEATURE_LIFECYCLE),
			       describer->plan->choices.count > 0 &&
				       !(describer->required & 1U << FEATURE_LIFECYCLE) &&
				       !plan->interactive,
			       config);
}

static void append_argv(GString *text, const char *instruction, const char *const *argv,
			size_t count)
{
	g_autoptr(json_t) list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_text(argv[i]));

	g_autofree char *json = json_format(list, 0);
	if (count > 0)
		g_string_append_printf(text, "%s %s\n", instruction, json);
}

/* The root filesystem and its launch, as Dockerfile text. Built-in layers need no word. */
static const char *describe_layers(Describer *describer)
{
	const Plan *plan = describer->plan;
	g_autoptr(GString) text = g_string_new(NULL);
	const KitSource *workload = plan->workload ? plan_find_kit(plan, plan->workload) : NULL;

	LIST_EACH(layer, plan->layers) {
		const KitSource *kit = plan_find_kit(plan, layer->kit);
		if (layer->kind == PLAN_LAYER_BUILTIN || (kit && kit->declares_only))
			continue;
		describer->origin = text->len == 0 ? &layer->origin : NULL;
		for (const char *const *arg = layer->build_args; arg && *arg; arg++) {
			g_autofree char *quoted = strpbrk(*arg, "\r\n") ? yaml_quote(*arg) : NULL;
			g_string_append_printf(text, "# --build-arg %s\n", quoted ? quoted : *arg);
		}
		if (layer->recipe)
			g_string_append_printf(text, "%s%s", layer->recipe,
					       g_str_has_suffix(layer->recipe, "\n") ? "" : "\n");
		else
			g_string_append_printf(text, "FROM %s\n",
					       layer->image ? layer->image : layer->kit);
	}
	if (workload && !workload->builtin && plan->launch) {
		const size_t all = g_strv_length((char **)plan->launch);
		const size_t fixed =
			plan->entrypoint ? MIN(all, g_strv_length((char **)plan->entrypoint)) : 0;
		append_argv(text, "ENTRYPOINT", plan->launch, fixed);
		append_argv(text, "CMD", plan->launch + fixed, all - fixed);
	}
	return text->len > 0 ? arena_strdup(describer->arena, text->str) : NULL;
}

const YamlNode *plan_effective(const Plan *plan, Arena *arena)
{
	Describer describer = { plan, arena };
	YamlNode *root = describe_map(&describer);

	LIST_EACH(choice, plan->choices)
		if (choice->taken && !choice->optional)
			describer.required |= 1U << feature_find(choice->type);
	put_text(&describer, root, "schemaVersion", "3");
	put_text(&describer, root, "kind",
		 kit_kind_name(plan->workload ? KIT_WORKLOAD : KIT_MIXIN));
	put_text(&describer, root, "build", describe_layers(&describer));
	put_node(&describer, root, "args", describe_environment(&describer));
	describer.capabilities = describe_list(&describer);
	describe_network(&describer);
	describe_lifecycle(&describer);
	describe_services(&describer);
	put_node(&describer, root, "capabilities", describer.capabilities);
	return root;
}

char *plan_effective_yaml(const Plan *plan)
{
	g_autoptr(Arena) arena = arena_new();
	return yaml_format(plan_effective(plan, arena));
}
