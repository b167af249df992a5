#include "core/kit/effective.h"

#include <stdlib.h>
#include <string.h>

#include "base/yaml.h"

static YamlNode *new_map(Arena *arena)
{
	return yaml_new(arena, YAML_MAP, NULL, NULL);
}

static YamlNode *new_list(Arena *arena)
{
	return yaml_new(arena, YAML_LIST, NULL, NULL);
}

static void put_text(Arena *arena, YamlNode *map, const char *key, const char *text,
		     const Origin *origin)
{
	if (text)
		yaml_put(arena, map, key, yaml_new(arena, YAML_STRING, text, origin));
}

static void put_strings(Arena *arena, YamlNode *map, const char *key, const char *const *strings,
			const Origin *origin)
{
	if (!strings || !*strings)
		return;
	YamlNode *list = yaml_put(arena, map, key, new_list(arena));
	for (; *strings; strings++)
		yaml_add(arena, list, yaml_new(arena, YAML_STRING, *strings, origin));
}

static void put_unless_empty(Arena *arena, YamlNode *map, const char *key, YamlNode *value)
{
	if (value->children.count > 0)
		yaml_put(arena, map, key, value);
}

/* A list's item under the text that it is sorted by. */
typedef struct {
	const char *key;
	const void *item;
} Keyed;

typedef ARENA_LIST(Keyed) KeyedList;

static int compare_keyed(const void *a, const void *b)
{
	const Keyed *first = a, *second = b;
	const int order = strcmp(first->key, second->key);
	return order != 0 ? order : (first->item > second->item) - (first->item < second->item);
}

static void sort_keyed(KeyedList *list)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(Keyed), compare_keyed);
}

/* v3 can set a variable only through an argument, so each one is written as an argument. */
static YamlNode *describe_environment(Arena *arena, const Plan *plan)
{
	YamlNode *args = new_map(arena);
	KeyedList sorted = { 0 };

	LIST_EACH(variable, plan->environment)
		*arena_append(arena, &sorted) = (Keyed){ variable->name, variable };
	sort_keyed(&sorted);
	LIST_EACH(entry, sorted) {
		const PlanVariable *variable = entry->item;
		YamlNode *arg = yaml_put(arena, args, variable->name, new_map(arena));
		put_text(arena, arg, "default", variable->value, &variable->origin);
		put_text(arena, arg, "env", variable->name, NULL);
	}
	return args;
}

static YamlNode *describe_hosts(Arena *arena, const Plan *plan, KitPhase phase, bool deny)
{
	YamlNode *hosts = new_list(arena);
	KeyedList sorted = { 0 };

	LIST_EACH(rule, plan->rules)
		if (rule->phase == phase && rule->deny == deny)
			*arena_append(arena, &sorted) = (Keyed){ rule->host, &rule->origin };
	sort_keyed(&sorted);
	LIST_EACH(entry, sorted)
		if (entry == sorted.items || !g_str_equal(entry->key, entry[-1].key))
			yaml_add(arena, hosts,
				 yaml_new(arena, YAML_STRING, entry->key, entry->item));
	return hosts;
}

static YamlNode *describe_network(Arena *arena, const Plan *plan)
{
	YamlNode *config = new_map(arena);

	for (KitPhase phase = KIT_PHASE_INSTALL; phase <= KIT_PHASE_RUNTIME; phase++) {
		YamlNode *lists = new_map(arena);
		put_unless_empty(arena, lists, "allow", describe_hosts(arena, plan, phase, false));
		put_unless_empty(arena, lists, "deny", describe_hosts(arena, plan, phase, true));
		put_unless_empty(arena, config, kit_phase_name(phase), lists);
	}
	return config;
}

static bool is_script(const char *const *argv)
{
	return g_strv_length((char **)argv) == 3 && g_str_equal(argv[0], "sh") &&
	       g_str_equal(argv[1], "-c");
}

static YamlNode *describe_hooks(Arena *arena, const PlanHooks *hooks)
{
	YamlNode *list = new_list(arena);

	LIST_EACH(hook, *hooks) {
		const Origin *origin = &hook->origin;
		YamlNode *map = yaml_add(arena, list, new_map(arena));
		if (is_script(hook->argv))
			put_text(arena, map, "command", hook->argv[2], origin);
		else
			put_strings(arena, map, "command", hook->argv, origin);
		put_text(arena, map, "user", hook->user, origin);
		put_strings(arena, map, "env", hook->env, origin);
		if (hook->background)
			yaml_put(arena, map, "background",
				 yaml_new(arena, YAML_BOOL, "true", origin));
		put_text(arena, map, "description", hook->description, origin);
	}
	return list;
}

static YamlNode *describe_files(Arena *arena, const Plan *plan)
{
	YamlNode *list = new_list(arena);
	KeyedList sorted = { 0 };

	LIST_EACH(file, plan->files)
		if (!file->staged)
			*arena_append(arena, &sorted) = (Keyed){ file->path, file };
	sort_keyed(&sorted);
	LIST_EACH(entry, sorted) {
		const PlanFile *file = entry->item;
		const Origin *origin = &file->origin;
		YamlNode *map = yaml_add(arena, list, new_map(arena));
		put_text(arena, map, "path", file->path, origin);
		put_text(arena, map, "mode", arena_printf(arena, "%04o", file->mode), origin);
		if (!file->overwrite)
			yaml_put(arena, map, "overwrite",
				 yaml_new(arena, YAML_BOOL, "false", origin));
		put_text(arena, map, "description", file->description, origin);
		put_text(arena, map, "content", file->content, origin);
	}
	return list;
}

static YamlNode *describe_lifecycle(Arena *arena, const Plan *plan)
{
	YamlNode *config = new_map(arena);

	put_unless_empty(arena, config, "install", describe_hooks(arena, &plan->install));
	put_unless_empty(arena, config, "files", describe_files(arena, plan));
	put_unless_empty(arena, config, "startup", describe_hooks(arena, &plan->startup));
	put_strings(arena, config, "interactive", plan->interactive, NULL);
	return config;
}

static void add_capability(Arena *arena, YamlNode *list, const char *type, YamlNode *config)
{
	if (config->children.count == 0)
		return;
	YamlNode *entry = yaml_add(arena, list, new_map(arena));
	put_text(arena, entry, "type", type, NULL);
	yaml_put(arena, entry, "config", config);
}

const YamlNode *plan_effective(const Plan *plan, Arena *arena)
{
	YamlNode *root = new_map(arena), *capabilities = new_list(arena);

	add_capability(arena, capabilities, "com.docker.sandbox/network-policy@1",
		       describe_network(arena, plan));
	add_capability(arena, capabilities, "com.docker.sandbox/lifecycle@1",
		       describe_lifecycle(arena, plan));
	put_text(arena, root, "schemaVersion", "3", NULL);
	put_text(arena, root, "kind", kit_kind_name(plan->workload ? KIT_WORKLOAD : KIT_MIXIN),
		 NULL);
	put_unless_empty(arena, root, "args", describe_environment(arena, plan));
	put_unless_empty(arena, root, "capabilities", capabilities);
	return root;
}

char *plan_effective_yaml(const Plan *plan)
{
	g_autoptr(Arena) arena = arena_new();
	return yaml_format(plan_effective(plan, arena));
}
