/* Which sources kits may come from. */
#include <string.h>

#include "base/text.h"
#include "core/sandbox/settings.h"
#include "core/source/fileset.h"
#include "core/source/reference.h"

/* An entry of the setting, spelt as Reference.source is. */
static char *normalize(const char *entry, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(entry, "/", 2);
	g_autofree char *host = parts[0] ? oci_host_parse(parts[0], NULL) : NULL;
	g_autofree char *path = host ? fileset_clean_path(parts[1] ? parts[1] : "", NULL) : NULL;

	if (!path || strpbrk(path, "*#@:")) {
		error_set(error, ERROR_INVALID,
			  _("\"%s\" is not HOST/PATH with no scheme, tag or wildcard, such as %s"),
			  entry, "code.example.com/acme/");
		return NULL;
	}
	if (g_str_has_suffix(path, ".git"))
		path[strlen(path) - strlen(".git")] = '\0';
	return g_strconcat(host, *path ? "/" : "", path, NULL);
}

bool reference_check_sources(const json_t *value, GError **error)
{
	g_auto(GStrv) entries = json_to_strv(value);

	if (!json_is_array(value) || g_strv_length(entries) != json_array_size(value))
		return error_set(error, ERROR_INVALID,
				 _("expected a JSON array of strings, such as %s"),
				 "[\"docker.io/\"]");
	for (char **entry = entries; *entry; entry++) {
		g_autofree char *prefix =
			g_str_equal(*entry, "*") ? g_strdup("") : normalize(*entry, error);
		if (!prefix)
			return false;
	}
	return true;
}

static bool admits(const char *entry, const char *source)
{
	g_autofree char *prefix = normalize(entry, NULL);
	return g_str_equal(entry, "*") ||
	       (prefix && g_str_has_prefix(source, prefix) && strchr("/", source[strlen(prefix)]));
}

static char *lifting_command(const char *key, SettingSource from, const char *value)
{
	g_autofree char *word = text_shell_word(value);

	if (from == SETTING_FROM_VARIABLE)
		return g_strdup_printf("export %s=%s", settings_variable(settings_find(key, NULL)),
				       word);
	return g_strdup_printf("kitbox settings set %s %s", key, word);
}

static bool check_local(GError **error)
{
	SettingSource from = SETTING_FROM_DEFAULT;
	g_autoptr(json_t) allowed = settings_get(SETTING_ALLOW_LOCAL_KITS, &from, error);

	if (!json_is_false(allowed))
		return allowed != NULL;
	g_autofree char *command = lifting_command(SETTING_ALLOW_LOCAL_KITS, from, "true");
	return error_set(error, ERROR_FAILED, _("local kits are not allowed; to allow them: %s"),
			 command);
}

bool reference_check_allowed(const Reference *reference, GError **error)
{
	if (!reference->source)
		return reference->kind == REFERENCE_BUILTIN || check_local(error);

	SettingSource from = SETTING_FROM_DEFAULT;
	g_autoptr(json_t) entries = settings_get(SETTING_ALLOWED_SOURCES, &from, error);
	if (!entries)
		return false;
	for (size_t i = 0; i < json_array_size(entries); i++) {
		if (admits(json_string_value(json_array_get(entries, i)), reference->source))
			return true;
	}

	json_array_append_new(entries, json_text(reference->source));
	g_autofree char *list = json_format(entries, JSON_COMPACT);
	g_autofree char *command = lifting_command(SETTING_ALLOWED_SOURCES, from, list);
	return error_set(error, ERROR_FAILED, _("%s is not an allowed source; to allow it: %s"),
			 reference->source, command);
}
