/* Finding a setting, and reading and storing its value. */
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "core/sandbox/settings.h"

#define SETTINGS_FILE "settings.json"
#define SETTINGS_FILE_LIMIT ((size_t)4 << 20)

/* NAME if @key is "kit.shortcuts.NAME", which stands for one member of that object; or NULL. */
static const char *member_name(const char *key)
{
	return g_str_has_prefix(key, SETTING_SHORTCUTS ".") ? key + strlen(SETTING_SHORTCUTS ".")
							    : NULL;
}

const Setting *settings_find(const char *key, GError **error)
{
	key = member_name(key) ? SETTING_SHORTCUTS : key;
	g_autoptr(GPtrArray) keys = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	for (size_t i = 0; settings_table[i].key; i++) {
		if (g_str_equal(settings_table[i].key, key))
			return &settings_table[i];
		g_ptr_array_add(keys, (char *)settings_table[i].key);
	}
	for (const Setting *idle = settings_idle; idle->key; idle++)
		if (g_pattern_match_simple(idle->key, key) && g_str_is_ascii(key))
			return idle;
	const char *nearest = text_nearest(key, (const char *const *)keys->pdata);
	if (nearest)
		error_set(error, ERROR_NOT_FOUND, _("unknown setting \"%s\"; did you mean \"%s\"?"),
			  key, nearest);
	else
		error_set(error, ERROR_NOT_FOUND,
			  _("unknown setting \"%s\"; \"kitbox settings ls\" lists them"), key);
	return NULL;
}

const char *settings_variable(const Setting *setting)
{
	const char *const names[] = { setting->variable, setting->sbx_variable };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *text = names[i] ? g_getenv(names[i]) : NULL;
		if (text && *text)
			return names[i];
	}
	return NULL;
}

json_t *settings_parse(const Setting *setting, const char *text, GError **error)
{
	/* Go's spellings, which sbx takes. */
	static const char *const yes[] = { "1", "t", "T", "True", "TRUE", NULL };
	static const char *const no[] = { "0", "f", "F", "False", "FALSE", NULL };
	if ((g_str_equal(setting->fallback, "true") || g_str_equal(setting->fallback, "false")) &&
	    (g_strv_contains(yes, text) || g_strv_contains(no, text)))
		return json_boolean(g_strv_contains(yes, text));
	if (setting->type == SETTING_JSON)
		return json_parse(text, error);
	if (setting->type == SETTING_STRING || !*text)
		return json_text(text);
	g_autofree char *absolute = g_canonicalize_filename(text, NULL);
	return json_text(absolute);
}

static bool check(const Setting *setting, const json_t *value, GError **error)
{
	if (setting->type != SETTING_JSON && !json_is_string(value))
		return error_set(error, ERROR_INVALID, _("expected a string"));
	return !setting->check || setting->check(value, error);
}

/* Every stored value, those of settings that only a later kitbox knows included. */
static json_t *read_stored(const char *path, GError **error)
{
	if (access(path, F_OK) < 0)
		return json_object();
	g_autofree char *text = files_read(path, SETTINGS_FILE_LIMIT, NULL, error);
	if (!text)
		return NULL;
	g_autoptr(json_t) stored = json_parse(text, error);
	if (json_is_object(stored))
		return g_steal_pointer(&stored);
	if (stored)
		error_set(error, ERROR_INVALID, _("expected a JSON object"));
	g_prefix_error(error, "%s: ", path);
	return NULL;
}

static json_t *read_variable(const Setting *setting, const char *variable, GError **error)
{
	g_autoptr(json_t) value = settings_parse(setting, g_getenv(variable), error);
	if (value && check(setting, value, error))
		return g_steal_pointer(&value);
	g_prefix_error(error, "%s: ", variable);
	return NULL;
}

static json_t *get_member(const char *name, SettingSource *source, GError **error)
{
	g_autoptr(json_t) whole = settings_get(SETTING_SHORTCUTS, source, error);
	const char *text = json_get_string(whole, name);

	if (!text && source)
		*source = SETTING_FROM_DEFAULT;
	return whole ? json_text(text ? text : "") : NULL;
}

json_t *settings_get(const char *key, SettingSource *source, GError **error)
{
	if (member_name(key))
		return get_member(member_name(key), source, error);
	const Setting *setting = settings_find(key, error);
	if (!setting)
		return NULL;
	SettingSource unwanted;
	source = source ? source : &unwanted;

	const char *variable = settings_variable(setting);
	if (variable) {
		*source = SETTING_FROM_VARIABLE;
		return read_variable(setting, variable, error);
	}

	g_autofree char *path = paths_config(SETTINGS_FILE);
	g_autoptr(json_t) stored = read_stored(path, error);
	if (!stored)
		return NULL;
	json_t *value = json_object_get(stored, key);
	*source = value ? SETTING_FROM_FILE : SETTING_FROM_DEFAULT;
	if (!value)
		return settings_parse(setting, setting->fallback, error);
	if (check(setting, value, error))
		return json_incref(value);
	g_prefix_error(error, "%s: %s: ", path, key);
	return NULL;
}

char *settings_get_string(const char *key, GError **error)
{
	g_autoptr(json_t) value = settings_get(key, NULL, error);
	return g_strdup(json_string_value(value));
}

char *settings_get_either(const char *key, const char *general, GError **error)
{
	g_autofree char *text = settings_get_string(key, error);
	return text && !*text ? settings_get_string(general, error) : g_steal_pointer(&text);
}

uint64_t settings_disk_size(const char *key, uint64_t chosen)
{
	if (chosen)
		return chosen;
	g_autofree char *text = settings_get_string(key, NULL);
	uint64_t size = 0;
	return text && *text && text_parse_size(text, &size, NULL) ? size : 0;
}

static bool store(const char *key, json_t *value, GError **error)
{
	g_autofree char *directory = paths_config(NULL);
	g_autofree char *path = paths_config(SETTINGS_FILE);
	g_autofree char *lock_path = paths_config("settings.lock");
	auto_fd int lock =
		files_make_directory(directory, error) ? files_lock(lock_path, true, error) : -1;
	g_autoptr(json_t) stored = lock < 0 ? NULL : read_stored(path, error);
	if (!stored)
		return false;

	const char *member = member_name(key);
	if (member && !json_is_object(json_object_get(stored, SETTING_SHORTCUTS)))
		json_object_set_new(stored, SETTING_SHORTCUTS, json_object());
	json_t *holder = member ? json_object_get(stored, SETTING_SHORTCUTS) : stored;
	if (!value)
		json_object_del(holder, member ? member : key);
	else if (member)
		json_object_update(holder, value);
	else
		json_object_set(holder, key, value);
	g_autofree char *json = json_format(stored, JSON_INDENT(2) | JSON_SORT_KEYS);
	g_autofree char *text = g_strconcat(json, "\n", NULL);
	return files_write(path, text, -1, 0600, error);
}

bool settings_set(const char *key, const char *text, GError **error)
{
	const Setting *setting = settings_find(key, error);
	if (!setting)
		return false;
	if (!text)
		return store(key, NULL, error);

	g_autofree char *member = member_name(key) ? g_utf8_make_valid(member_name(key), -1) : NULL;
	g_autoptr(json_t) value = member ? json_pack("{so}", member, json_text(text))
					 : settings_parse(setting, text, error);
	if (value && check(setting, value, error) &&
	    (!setting->check_new || setting->check_new(value, error)))
		return store(key, value, error);
	g_prefix_error(error, "%s: ", key);
	return false;
}
