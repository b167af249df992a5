#include "core/image/launch_config.h"

#include <string.h>

#include "core/kit/plan.h"

/* What builders give an image that sets none. */
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static const char *const maps[] = { "Labels", "ExposedPorts", "Volumes" };

/* Env as an object from name to value, in order. */
static json_t *read_variables(const json_t *config)
{
	json_t *variables = json_object();
	g_auto(GStrv) entries = json_to_strv(json_object_get(config, "Env"));
	for (char **entry = entries; *entry; entry++) {
		const char *equals = strchr(*entry, '=');
		if (equals)
			json_object_setn_new(variables, *entry, (size_t)(equals - *entry),
					     json_text(equals + 1));
	}
	return variables;
}

static void write_variables(json_t *config, json_t *variables)
{
	json_t *entries = json_array();
	const char *name = NULL;
	json_t *value = NULL;
	json_object_foreach(variables, name, value)
		json_array_append_new(entries,
				      json_sprintf("%s=%s", name, json_string_value(value)));
	json_object_set_new(config, "Env", entries);
}

/* The elements of @path that are neither empty nor in @known, each after a colon. */
static char *new_elements(const char *path, const char *known)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_auto(GStrv) old = g_strsplit(known, ":", -1);
	for (char **element = old; *element; element++)
		g_hash_table_add(seen, *element);

	GString *added = g_string_new(NULL);
	g_auto(GStrv) elements = g_strsplit(path, ":", -1);
	for (char **element = elements; *element; element++)
		if (**element && g_hash_table_add(seen, *element))
			g_string_append_printf(added, ":%s", *element);
	return g_string_free(added, FALSE);
}

static bool add_variable(json_t *variables, const char *name, json_t *value, GError **error)
{
	const char *present = json_get_string(variables, name);
	if (g_str_equal(name, "PATH")) {
		const char *path = present ? present : PLAN_DEFAULT_PATH;
		g_autofree char *added = new_elements(json_string_value(value), path);
		json_object_set_new(variables, name, json_sprintf("%s%s", path, added));
	} else if (!present) {
		json_object_set(variables, name, value);
	} else if (!g_str_equal(present, json_string_value(value))) {
		return error_set(error, ERROR_INVALID,
				 _("its image sets %s, to which a kit below gives another value"),
				 name);
	}
	return true;
}

bool config_add_mixin(json_t *composed, const json_t *mixin, GError **error)
{
	g_autoptr(json_t) variables = read_variables(composed);
	g_autoptr(json_t) added = read_variables(mixin);
	const char *name = NULL;
	json_t *value = NULL;
	json_object_foreach(added, name, value)
		if (!add_variable(variables, name, value, error))
			return false;
	write_variables(composed, variables);

	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
		json_t *map = json_object_get(mixin, maps[i]);
		if (json_is_object(map) &&
		    json_object_update_missing(json_object_get(composed, maps[i]), map) < 0)
			json_object_set_new(composed, maps[i], json_deep_copy(map));
	}
	return true;
}

/* The members of @object that @base lacks, or has with another value. */
static json_t *differing(const json_t *object, const json_t *base)
{
	json_t *own = json_object();
	const char *key = NULL;
	json_t *value = NULL;
	json_object_foreach((json_t *)object, key, value)
		if (!json_equal(value, json_object_get(base, key)))
			json_object_set(own, key, value);
	return own;
}

json_t *config_subtract(const json_t *config, const json_t *base)
{
	json_t *own = differing(config, base);
	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
		if (json_object_get(own, maps[i]))
			json_object_set_new(own, maps[i],
					    differing(json_object_get(config, maps[i]),
						      json_object_get(base, maps[i])));

	g_autoptr(json_t) all = read_variables(config);
	g_autoptr(json_t) inherited = read_variables(base);
	g_autoptr(json_t) variables = differing(all, inherited);
	const char *path = json_get_string(variables, "PATH");
	const char *known = json_get_string(inherited, "PATH");
	g_autofree char *added = new_elements(path ? path : "", known ? known : USUAL_PATH);
	if (*added)
		json_object_set_new(variables, "PATH", json_text(added + 1));
	else
		json_object_del(variables, "PATH");
	write_variables(own, variables);
	return own;
}
