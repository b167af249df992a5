/* From files and a command line's choices to one environment. */
#include <string.h>

#include "core/environment/document.h"
#include "core/sandbox/request.h"
#include "core/sandbox/settings.h"

static bool check_declared(const Env *env, const KitValue *given, GError **error)
{
	if (!given->handle && kit_find_arg(&env->declared, given->name))
		return true;
	g_autofree char *name = g_strjoin(".", given->handle ? given->handle : given->name,
					  given->handle ? given->name : NULL, NULL);
	const char *nearest = kit_nearest_arg(&env->declared, name);
	if (nearest)
		return error_set(error, ERROR_INVALID,
				 _("the environment has no argument \"%s\"; did you mean \"%s\"?"),
				 name, nearest);
	return error_set(error, ERROR_INVALID, _("the environment has no argument \"%s\""), name);
}

static char *describe_misfit(const KitArg *arg, const char *value)
{
	if (!value)
		return g_strdup_printf(_("a value is required; give it with --env-arg %s=VALUE"),
				       arg->name);
	if (strlen(value) > KIT_VALUE_LIMIT || !g_utf8_validate(value, -1, NULL) ||
	    (!arg->choices && !arg->pattern))
		return g_strdup_printf(_("a value is at most %zu KiB of UTF-8 text, with no "
					 "${{ kit }} reference"),
				       KIT_VALUE_LIMIT / 1024);
	g_autofree char *quoted = yaml_quote(value);
	if (!arg->choices)
		return g_strdup_printf(_("the value %s does not match the pattern %s"), quoted,
				       arg->pattern_text);
	g_autofree char *choices = g_strjoinv(", ", (char **)arg->choices);
	return g_strdup_printf(_("the value %s is not one of: %s"), quoted, choices);
}

/* At the last declaration of the argument. */
static void report_misfit(Env *env, const KitArg *arg, const char *value)
{
	const EnvFile *file = env->files.items + env->files.count - 1;
	while (!yaml_get(yaml_get(file->document.root, "args"), arg->name))
		file--;
	const Document document = document_of(env, file);
	const Place root = { file->document.root };
	const Place args = place_get(&root, "args");
	g_autofree char *message = describe_misfit(arg, value);

	PLACE_EACH(pair, &args) {
		const Place key = place_key(&pair);
		if (g_str_equal(pair.key, arg->name))
			decoder_error(&document.decoder, &key, "%s", message);
	}
}

static bool check_arguments(Env *env, GError **error)
{
	const KitValues *given = env->choices.arguments;

	for (size_t i = 0; i < kit_values_count(given); i++)
		if (!check_declared(env, kit_values_at(given, i), error))
			return false;
	LIST_EACH(arg, env->declared.args) {
		const char *value = kit_values_get(given, NULL, arg->name);
		if (kit_arg_check(arg, value, NULL, NULL) != KIT_ARG_VALID)
			report_misfit(env, arg, value);
	}
	return documents_check(env, error);
}

static bool refuse_at(const Env *env, const Origin *origin, const char *message, GError **error)
{
	documents_report(env, DIAGNOSTIC_ERROR, origin, message);
	return documents_check(env, error);
}

/* What one file may leave to another. */
static bool check_whole(Env *env, GError **error)
{
	const KitSource *last = &env->files.items[env->files.count - 1].document.source;
	const Origin top = { last->handle, last->file, 1, 1 };

	if (!env->schema_version)
		return refuse_at(env, &top, _("the line schemaVersion: \"1\" is required"), error);
	if (!env->agent)
		return refuse_at(env, &top, _("\"agent\" is required, as in agent: shell"), error);
	if (!env->workspace.path && env->workspace.origin.file)
		return refuse_at(env, &env->workspace.origin,
				 _("a workspace needs a path; to share nothing, leave it out"),
				 error);
	if (!env->workspace.path && env->workspaces.count > 0)
		return refuse_at(env, &env->workspaces.items->origin,
				 _("further directories need a \"workspace\" to come first"),
				 error);
	return true;
}

/* A team's file is written for someone's machine, and has to work on smaller ones too. */
static void fit_host(Env *env)
{
	g_autoptr(GError) cpus = NULL, memory = NULL;

	if (!request_check_resources(env->cpus, REQUEST_LEAST_MEMORY, &cpus)) {
		env->cpus = request_default_cpus();
		documents_report(
			env, DIAGNOSTIC_WARNING, &env->cpus_origin,
			arena_printf(env->arena, _("%s, so it gets those"), cpus->message));
	}
	if (!env->memory || request_check_resources(1, env->memory, &memory))
		return;
	if (env->memory < REQUEST_LEAST_MEMORY) {
		documents_report(env, DIAGNOSTIC_ERROR, &env->memory_origin, memory->message);
		return;
	}
	env->memory = request_default_memory();
	documents_report(
		env, DIAGNOSTIC_WARNING, &env->memory_origin,
		arena_printf(env->arena, _("%s, so it gets the default"), memory->message));
}

/* A file cannot take a user online who has chosen never to pull. */
static void respect_pull_policy(Env *env)
{
	g_autofree char *chosen =
		env->pull == PULL_DEFAULT ? NULL : settings_get_string(SETTING_PULL_POLICY, NULL);
	if (g_strcmp0(chosen, "never") == 0)
		env->pull = PULL_NEVER;
}

static bool apply_choices(Env *env, GError **error)
{
	const EnvChoices *choices = &env->choices;

	if (choices->clone)
		env->clone = *choices->clone;
	if (env->clone && !env->workspace.path)
		return error_set(error, ERROR_INVALID, _("there is no workspace to clone"));
	if (choices->name) {
		env->name = choices->name;
	} else if (!env->name) {
		g_autofree char *agent = g_path_get_basename(env->agent);
		g_autofree char *name = request_name_stem(
			agent, env->workspace.path ? env->workspace.path : env->directory);
		env->name = arena_strdup(env->arena, name);
	}
	return request_check_name(env->name, error);
}

bool env_resolve(Env *env, const EnvChoices *choices, GError **error)
{
	env->choices = *choices;
	env->variables = arena_make(env->arena, const char *);
	if (!check_arguments(env, error))
		return false;

	LIST_EACH(file, env->files) {
		const Document document = document_of(env, file);
		const size_t errors = env->diagnostics->error_count;
		const Place root = { file->document.root ? document_expand(&document) : NULL };
		if (place_is_given(&root) && env->diagnostics->error_count == errors)
			document_decode(&document, &root);
	}
	fit_host(env);
	respect_pull_policy(env);
	return documents_check(env, error) && check_whole(env, error) && apply_choices(env, error);
}
