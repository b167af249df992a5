#include "core/environment/state.h"

#include <stdlib.h>

#include "base/files.h"
#include "base/paths.h"

#define STATE_FILE "environment.json"
#define APPROVALS "approvals"
#define FILE_LIMIT ((size_t)64 << 20)

enum {
	FORMAT = 1,
};

static const char *const kind_names[] = {
	[PERMISSION_CREDENTIAL_HOST] = "binding",
	[PERMISSION_SKILLS] = "skills",
	[PERMISSION_SKILLS_WRITE] = "skillsWrite",
	[PERMISSION_PORT] = "port",
	[PERMISSION_WORKSPACE] = "workspace",
	[PERMISSION_WRITING] = "writing",
	[PERMISSION_CODE] = "code",
	[PERMISSION_SECRET] = "secret",
	[PERMISSION_HOST_COMMAND] = "command",
};

static bool save(const char *directory, const char *name, const json_t *value, GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *text = json_format(value, JSON_COMPACT);
	return files_make_directory(directory, error) && files_write(path, text, -1, 0600, error);
}

/* The same, by whichever link the project is reached. */
static json_t *project_of(const Env *env)
{
	g_autofree char *real = realpath(env->directory, NULL);
	return json_text(real ? real : env->directory);
}

static bool check_owner(const Env *env, const json_t *state, GError **error)
{
	g_autoptr(json_t) project = project_of(env);
	const char *owner = json_get_string(state, "directory");

	if (json_get_integer(state, "format") > FORMAT)
		return error_set(error, ERROR_UNSUPPORTED,
				 _("sandbox '%s' was made by a newer kitbox"), env->name);
	if (!owner)
		return error_set(error, ERROR_EXISTS,
				 _("sandbox '%s' exists, and no environment file made it; choose "
				   "another name with \"name:\" or --name"),
				 env->name);
	return g_str_equal(owner, json_string_value(project)) ||
	       error_set(error, ERROR_EXISTS,
			 _("sandbox '%s' belongs to the environment in %s; choose another name "
			   "with \"name:\" or --name"),
			 env->name, owner);
}

bool state_find(const Env *env, Sandbox **sandbox, json_t **state, GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(Sandbox) found = sandbox_find(env->name, &problem);

	*sandbox = NULL;
	*state = NULL;
	if (error_is(problem, ERROR_NOT_FOUND))
		return true;
	if (!found) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	g_autofree char *path = g_build_filename(found->directory, STATE_FILE, NULL);
	g_autoptr(json_t) stored = json_read(path, FILE_LIMIT);
	if (!check_owner(env, stored, error))
		return false;
	*sandbox = g_steal_pointer(&found);
	*state = g_steal_pointer(&stored);
	return true;
}

json_t *state_write_opening(const Opening *opening)
{
	const Permission *permission = &opening->permission;
	return json_pack("{ss sb so ss* so}", "kind", kind_names[permission->kind], "deny",
			 permission->deny, "item", json_text(permission->item), "service",
			 opening->secret ? opening->secret->service : NULL, "origin",
			 origin_to_json(&permission->origin));
}

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_get_string(object, key);
	return text ? text : "";
}

Permission state_read_opening(const json_t *stored)
{
	const json_t *origin = json_object_get(stored, "origin");
	PermissionKind kind = PERMISSION_CODE;

	for (size_t i = 0; i < G_N_ELEMENTS(kind_names); i++)
		if (g_strcmp0(kind_names[i], text_of(stored, "kind")) == 0)
			kind = (PermissionKind)i;
	return (Permission){ kind, KIT_PHASE_RUNTIME, json_get_boolean(stored, "deny"),
			     text_of(stored, "item"),
			     (Origin){ text_of(origin, "kit"), text_of(origin, "file"),
				       (unsigned)json_get_integer(origin, "line"),
				       (unsigned)json_get_integer(origin, "column") } };
}

json_t *state_new(const Manifest *manifest, const char *const *answers)
{
	const Env *env = manifest->env;
	json_t *lines = json_array(), *openings = json_object();

	LIST_EACH(line, manifest->lines)
		json_array_append_new(lines, json_text(line->text));
	LIST_EACH(opening, manifest->openings)
		if (opening->permission.kind != PERMISSION_HOST_COMMAND)
			json_object_set_new(openings, opening->key, state_write_opening(opening));
	json_t *state =
		json_pack("{si so so so ss? so si sI ss?}", "format", FORMAT, "directory",
			  project_of(env), "lines", lines, "openings", openings, "commands",
			  manifest->commands, "answers", json_from_strv(answers), "cpus",
			  (int)env->cpus, "memory", (json_int_t)env->memory, "skills", env->skills);
	json_object_set_new(state, "workspaces", json_from_strv(manifest_workspaces(manifest)));
	json_object_set_new(
		state, "workspace",
		json_text(manifest->shares.count ? manifest->shares.items->source : NULL));
	return state;
}

bool state_save(const Sandbox *sandbox, const json_t *state, GError **error)
{
	return save(sandbox->directory, STATE_FILE, state, error);
}

Explanation state_lines(Arena *arena, const json_t *state)
{
	g_auto(GStrv) texts = json_to_strv(json_object_get(state, "lines"));
	Explanation lines = { 0 };

	for (char **text = texts; *text; text++)
		manifest_add_line(arena, &lines, *text);
	return lines;
}

json_t *state_openings(const json_t *state)
{
	return json_object_get(state, "openings");
}

static char *approvals_name(const Env *env)
{
	g_autoptr(json_t) project = project_of(env);
	g_autofree char *identity = g_strconcat(env->name, " ", json_string_value(project), NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
	return g_strconcat("environment-", digest, ".json", NULL);
}

/* A record that cannot be read approves nothing. */
json_t *approvals_load(const Env *env)
{
	g_autofree char *directory = paths_data(APPROVALS);
	g_autofree char *name = approvals_name(env);
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autoptr(json_t) record = json_read(path, FILE_LIMIT);
	return json_is_object(record) ? g_steal_pointer(&record) : json_object();
}

bool approvals_save(const Env *env, const char *commands, const char *access, GError **error)
{
	g_autofree char *directory = paths_data(APPROVALS);
	g_autofree char *name = approvals_name(env);
	g_autoptr(json_t) record = approvals_load(env);

	json_object_update_new(record,
			       json_pack("{so ss ss* ss*}", "directory", project_of(env), "name",
					 env->name, "commands", commands, "access", access));
	return save(directory, name, record, error);
}
