/* One rule: making it, and writing it as text, as a command and as JSON. */
#include <string.h>

#include "base/text.h"
#include "core/match/host.h"
#include "core/match/method.h"
#include "core/match/parameters.h"
#include "core/match/path.h"
#include "core/policy/sources.h"

Rule *rule_new_from(RuleSource source, char *id, char *origin, RuleAction action,
		    const char *pattern)
{
	Rule *rule = g_new(Rule, 1);
	*rule = (Rule){
		.id = id,
		.action = action,
		.source = source,
		.pattern = g_strdup(pattern),
		.text = g_strdup(pattern),
		.origin = origin,
	};
	return rule;
}

Rule *rule_new(const char *id, const char *sandbox, RuleAction action, const char *pattern)
{
	Rule *rule = rule_new_from(RULE_FROM_USER, g_strdup(id),
				   g_strdup(sandbox ? "sandbox" : "global"), action, pattern);
	rule->sandbox = g_strdup(sandbox);
	return rule;
}

void rule_set_request(Rule *rule, const char *methods, const char *path)
{
	rule->methods = g_strdup(methods);
	rule->path = g_strdup(path);
	g_free(rule->text);
	rule->text = rule_format(rule->pattern, methods, path);
}

char *rule_split_path(const Rule *rule, char ***conditions)
{
	const char *mark = rule->path && !rule->kit ? strchr(rule->path, '?') : NULL;
	*conditions = mark ? parameters_parse(mark + 1, NULL) : NULL;
	return *conditions ? g_strndup(rule->path, (size_t)(mark - rule->path))
			   : g_strdup(rule->path);
}

static char *spell_path(const char *text, GError **error)
{
	const size_t length = strcspn(text, "?");
	g_autofree char *path = g_strndup(text, length);
	g_autofree char *compiled = path_pattern_compile(path, error);
	if (!compiled || !text[length])
		return compiled ? g_steal_pointer(&path) : NULL;
	g_auto(GStrv) conditions = parameters_parse(text + length + 1, error);
	g_autofree char *query = conditions ? parameters_format(conditions) : NULL;
	return query ? g_strconcat(path, "?", query, NULL) : NULL;
}

bool rule_narrow(Rule *rule, const char *methods, const char *path, GError **error)
{
	path = path ? path : PATH_PATTERN_ALL;
	const MethodSet set = method_set_parse(methods ? methods : "ANY", error);
	g_autofree char *whole = set ? spell_path(path, error) : NULL;
	if (!whole)
		return false;
	if (strchr(rule->pattern, '/'))
		return error_set(error, ERROR_INVALID,
				 _("%s is a range of addresses, and an HTTP rule needs a host"),
				 rule->pattern);
	g_autofree char *spelling = method_set_format(set);
	rule_set_request(rule, spelling, whole);
	return true;
}

void rule_free(Rule *rule)
{
	g_free(rule->id);
	g_free(rule->pattern);
	g_free(rule->methods);
	g_free(rule->path);
	g_free(rule->text);
	g_free(rule->sandbox);
	g_free(rule->kit);
	g_free(rule->argument);
	g_free(rule->origin);
	g_free(rule->problem);
	g_free(rule);
}

GPtrArray *rule_array_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
}

const char *rule_action_name(RuleAction action)
{
	return action == RULE_ALLOW ? "allow" : "deny";
}

const char *rule_source_name(RuleSource source)
{
	static const char *const names[] = {
		[RULE_FROM_USER] = "local",
		[RULE_FROM_KIT] = "kit",
		[RULE_FROM_PRESET] = "preset",
		[RULE_FROM_ORGANISATION] = "org",
	};
	return names[source];
}

char *rule_format(const char *pattern, const char *methods, const char *path)
{
	return methods ? g_strconcat(methods, " ", pattern, path, NULL) : g_strdup(pattern);
}

static void add_word(GString *command, const char *option, const char *value)
{
	g_autofree char *word = value ? text_shell_word(value) : NULL;
	if (word)
		g_string_append_printf(command, " %s%s", option, word);
}

static char *format_command(const char *verb, const Rule *rule, const char *option)
{
	GString *command = g_string_new("kitbox policy ");
	g_string_append_printf(command, "%s network", verb);
	add_word(command, "--sandbox ", rule->sandbox);
	add_word(command, "--method ", rule->methods);
	g_auto(GStrv) conditions = NULL;
	g_autofree char *path = rule_split_path(rule, &conditions);
	add_word(command, "--path ", path);
	for (char **each = conditions; each && *each; each += 2) {
		g_autofree char *pair = g_strjoin("=", each[0], each[1], NULL);
		add_word(command, "--query ", pair);
	}
	/* A guest chooses the names that end up here, and one may look like an option. */
	add_word(command, rule->pattern[0] == '-' && !*option ? "-- " : option, rule->pattern);
	return g_string_free(command, FALSE);
}

char *rules_command(const char *sandbox, RuleAction action, const char *pattern)
{
	return rules_request_command(sandbox, action, pattern, NULL, NULL);
}

char *rules_request_command(const char *sandbox, RuleAction action, const char *pattern,
			    const char *method, const char *target)
{
	g_autoptr(Rule) rule = rule_new("", sandbox, action, pattern);
	g_autofree char *path = method ? path_pattern_for(target) : NULL;
	if (path)
		rule_set_request(rule, method_set_parse(method, NULL) ? method : "ANY", path);
	return rule_command(rule);
}

char *rule_command(const Rule *rule)
{
	return format_command(rule_action_name(rule->action), rule, "");
}

char *rule_removal_command(const Rule *rule)
{
	return format_command("rm", rule, "--resource ");
}

const char *rule_created_via(const Rule *rule)
{
	if (rule->source == RULE_FROM_USER)
		return rule->approved ? "approval" : "added";
	return rule->source == RULE_FROM_PRESET ? "default" : "provisioned";
}

static json_t *target_to_json(const Rule *rule)
{
	g_auto(GStrv) conditions = NULL;
	g_autofree char *path = rule_split_path(rule, &conditions);
	json_t *parameters = conditions ? json_array() : NULL;
	for (char **each = conditions; each && *each; each += 2)
		json_array_append_new(parameters, json_pack("{ss ss}", "name", each[0],
							    "value_pattern", each[1]));
	return json_pack("{so so so*}", "host", json_text(rule->pattern), "path", json_text(path),
			 "query_parameters", parameters);
}

static void add_details(json_t *json, const Rule *rule)
{
	if (rule->kit)
		json_object_set_new(json, "kit",
				    json_pack("{so so ss ss*}", "name", json_text(rule->kit),
					      "source", json_text(rule->origin), "phase",
					      policy_phase_names[rule->phase], "argument",
					      rule->argument));
	if (!rule->methods)
		return;
	g_auto(GStrv) methods = g_strsplit(rule->methods, ",", -1);
	json_object_update_new(json, json_pack("{so s[o]}", "methods",
					       json_from_strv((const char *const *)methods),
					       "http_targets", target_to_json(rule)));
}

json_t *rule_to_json(const Rule *rule)
{
	g_autofree char *scope =
		rule->sandbox ? g_strconcat("sandbox:", rule->sandbox, NULL) : NULL;
	const bool org = rule->source == RULE_FROM_ORGANISATION;
	json_t *json = json_pack(
		"{ss so ss ss ss ss ss s[o] ss ss ss sb ss* s{ss so} s[s]}", "id", rule->id, "name",
		json_text(rule->text), "policy_id",
		org || rule->kit ? rule_source_name(rule->source) : "local-policy", "scope",
		scope ? scope : "global", "applies_to", scope ? scope : "all", "resource_type",
		rule->methods ? "http" : "network", "decision", rule_action_name(rule->action),
		"resources", json_text(rule->pattern), "origin",
		org	? "org"
		: scope ? "scoped"
			: "local",
		"layer", org ? "org" : "local", "status", rule->inactive ? "inactive" : "active",
		"editable", rule->source == RULE_FROM_USER, "sandbox_id", rule->sandbox,
		"provenance", "created_via", rule_created_via(rule), "source",
		json_text(rule->origin), "actions", "net:connect:tcp");
	add_details(json, rule);
	return json;
}
