#include "core/image/build_history.h"

#include <string.h>

#include "base/files.h"
#include "base/paths.h"

#define DIRECTORY "builds"

enum {
	MOST_KEPT = 50,
	ID_LENGTH = 8,
	RECORD_LIMIT = 16 << 20,
};

static char *path_of(const char *id)
{
	g_autofree char *name = g_strconcat(DIRECTORY "/", id, ".json", NULL);
	return paths_data(name);
}

json_t *build_history_list(void)
{
	g_autofree char *directory = paths_data(DIRECTORY);
	g_auto(GStrv) names = files_list(directory);
	json_t *records = json_array();
	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(directory, *name, NULL);
		g_autofree char *text = files_read(path, RECORD_LIMIT, NULL, NULL);
		g_autoptr(json_t) record = text ? json_parse(text, NULL) : NULL;
		const char *id = json_get_string(record, "id");
		const char *time = json_get_string(record, "started_at");
		g_autofree char *own = id ? path_of(id) : NULL;
		if (g_strcmp0(own, path) != 0)
			continue;
		size_t place = 0;
		while (g_strcmp0(json_get_string(json_array_get(records, place), "started_at"),
				 time) > 0)
			place++;
		json_array_insert(records, place, record);
	}
	return records;
}

json_t *build_history_find(const char *id, GError **error)
{
	g_autoptr(json_t) records = build_history_list();
	json_t *found = id ? NULL : json_array_get(records, 0);
	size_t count = found != NULL;
	for (size_t i = 0; id && *id && i < json_array_size(records); i++) {
		if (g_str_has_prefix(json_get_string(json_array_get(records, i), "id"), id)) {
			found = json_array_get(records, i);
			count++;
		}
	}
	if (count == 1)
		return json_incref(found);
	error_set(error, ERROR_NOT_FOUND,
		  _("that names no single build; \"kitbox kit builder history ls\" lists them"));
	return NULL;
}

bool build_history_remove(const json_t *record, GError **error)
{
	g_autofree char *path =
		record ? path_of(json_get_string(record, "id")) : paths_data(DIRECTORY);
	return files_remove_tree(path, error);
}

bool build_history_add(const BuildOutcome *outcome, GError **error)
{
	g_autoptr(json_t) earlier = build_history_list();
	for (size_t i = MOST_KEPT - 1; i < json_array_size(earlier); i++)
		build_history_remove(json_array_get(earlier, i), NULL);

	g_autofree char *id = g_uuid_string_random();
	id[ID_LENGTH] = '\0';
	const json_int_t duration =
		(g_get_real_time() - outcome->started_at) / G_TIME_SPAN_MILLISECOND;
	g_autoptr(json_t) record = json_pack(
		"{ss so ss so sI ss* so* so so}", "id", id, "kit", json_text(outcome->kit),
		"status", outcome->digest ? "completed" : "failed", "started_at",
		json_timestamp(outcome->started_at), "duration_ms", duration, "digest",
		outcome->digest, "error",
		outcome->failure ? json_text(outcome->failure->message) : NULL, "network",
		outcome->network ? json_incref(outcome->network) : json_array(), "log",
		json_text(outcome->log));
	g_autofree char *text = json_format(record, JSON_COMPACT);
	g_autofree char *directory = paths_data(DIRECTORY);
	g_autofree char *path = path_of(id);
	return files_make_directory(directory, error) && files_write(path, text, -1, 0600, error);
}
