/* The policy file that an administrator installs. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/yaml.h"
#include "core/match/host.h"
#include "core/policy/sources.h"

#define POLICY_FILE SYSCONFDIR "/kitbox/policy.yaml"
#define POLICY_FILE_LIMIT ((size_t)1 << 20)
#define MAX_RULES 100000

typedef struct {
	const char *path;
	GPtrArray *rules;
	RuleAction action;
	YamlMark where; /* of what is being read */
} Reader;

/* A file that may be there, but cannot be seen, must not pass for none. */
static const char *find_file(void)
{
	struct stat status;
	if (lstat(POLICY_FILE, &status) == 0 || errno != ENOENT)
		return POLICY_FILE;
	const char *trial = g_getenv("KITBOX_ORG_POLICY");
	return trial && *trial ? trial : NULL;
}

static bool check_keys(Reader *reader, const YamlNode *map, const char *const *known,
		       GError **error)
{
	g_autofree char *list = g_strjoinv(", ", (char **)known);
	reader->where = map->start;
	if (map->kind != YAML_MAP)
		return error_set(error, ERROR_INVALID, _("expected a map with the keys %s"), list);
	for (size_t i = 0; i < map->children.count; i += 2) {
		const YamlNode *key = map->children.items[i];
		reader->where = key->start;
		if (!g_strv_contains(known, key->text))
			return error_set(error, ERROR_INVALID,
					 _("unknown key \"%s\"; the keys are %s"), key->text, list);
	}
	return true;
}

/* The text of a scalar, or the texts of a list that is not empty; @absent for a NULL @node. */
static char **read_strings(Reader *reader, const YamlNode *node, const char *absent, GError **error)
{
	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
	if (!node || node->text) {
		g_strv_builder_add(texts, node ? node->text : absent);
		return g_strv_builder_end(texts);
	}
	reader->where = node->start;
	bool valid = node->kind == YAML_LIST && node->children.count > 0;
	LIST_EACH(item, node->children) {
		valid = valid && (*item)->text;
		if (valid)
			g_strv_builder_add(texts, (*item)->text);
	}
	if (valid)
		return g_strv_builder_end(texts);
	error_set(error, ERROR_INVALID, _("expected a list of strings"));
	return NULL;
}

static Rule *add_rule(Reader *reader, const char *host, GError **error)
{
	HostPattern pattern;
	if (!host_pattern_parse(&pattern, host, error))
		return NULL;
	if (reader->rules->len >= MAX_RULES) {
		error_set(error, ERROR_INVALID, _("there are more than %d rules"), MAX_RULES);
		return NULL;
	}
	g_autofree char *spelling = host_pattern_format(&pattern);
	Rule *rule = rule_new_from(RULE_FROM_ORGANISATION,
				   g_strdup_printf("org:%u", reader->rules->len + 1),
				   g_strdup_printf("%s:%u", reader->path, reader->where.line),
				   reader->action, spelling);
	g_ptr_array_add(reader->rules, rule);
	return rule;
}

static bool read_entry(Reader *reader, const YamlNode *entry, GError **error)
{
	reader->where = entry->start;
	if (entry->text)
		return add_rule(reader, entry->text, error) != NULL;
	if (!check_keys(reader, entry, (const char *const[]){ "hosts", "methods", "paths", NULL },
			error))
		return false;
	const YamlNode *method_list = yaml_get(entry, "methods");
	const YamlNode *path_list = yaml_get(entry, "paths");
	g_auto(GStrv) hosts = read_strings(reader, yaml_get(entry, "hosts"), "", error);
	g_auto(GStrv) methods = hosts ? read_strings(reader, method_list, "ANY", error) : NULL;
	g_auto(GStrv) paths = methods ? read_strings(reader, path_list, "/**", error) : NULL;
	if (!paths)
		return false;

	reader->where = entry->start;
	g_autofree char *joined = g_strjoinv(",", methods);
	for (char **host = hosts; *host; host++) {
		for (char **path = paths; *path; path++) {
			Rule *rule = add_rule(reader, *host, error);
			if (!rule || ((method_list || path_list) &&
				      !rule_narrow(rule, joined, *path, error)))
				return false;
		}
	}
	return true;
}

static bool read_list(Reader *reader, const YamlNode *root, RuleAction action, GError **error)
{
	const YamlNode *list = yaml_get(root, rule_action_name(action));
	if (!list || list->kind == YAML_NULL)
		return true;
	reader->action = action;
	reader->where = list->start;
	if (list->kind != YAML_LIST)
		return error_set(error, ERROR_INVALID, _("expected a list of rules"));
	LIST_EACH(entry, list->children)
		if (!read_entry(reader, *entry, error))
			return false;
	return true;
}

bool organisation_add_rules(GPtrArray *rules, bool *governed, GError **error)
{
	const char *path = find_file();
	*governed = path != NULL;
	if (!path)
		return true;
	g_autofree char *text = files_read(path, POLICY_FILE_LIMIT, NULL, error);
	if (!text)
		return false;

	g_autoptr(Arena) arena = arena_new();
	g_autoptr(GPtrArray) own = rule_array_new();
	Reader reader = { path, own };
	const YamlNode *root = yaml_parse(arena, text, &reader.where, error);
	if (!root ||
	    !check_keys(&reader, root, (const char *const[]){ "allow", "deny", NULL }, error) ||
	    !read_list(&reader, root, RULE_ALLOW, error) ||
	    !read_list(&reader, root, RULE_DENY, error)) {
		g_prefix_error(error, "%s:%u:%u: ", path, reader.where.line, reader.where.column);
		return false;
	}
	g_ptr_array_extend_and_steal(rules, g_steal_pointer(&own));
	return true;
}
