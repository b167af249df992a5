#include "core/sandbox/sandbox.h"

#include <errno.h>
#include <stdio.h>

#include "base/changes.h"
#include "base/files.h"
#include "base/paths.h"
#include "core/sandbox/format.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/store.h"
#include "core/sandbox/workspace.h"
#include "core/secret/secrets.h"
#include "core/workspace/setup.h"

#define SELECT_SANDBOXES                                                                           \
	"SELECT id, name, stage, agent, backend, cpus, memory, created_at, last_used_at, summary," \
	" details, (SELECT nullif(json_group_array(json_array(id, host_ip, host_port, bound_port," \
	" sandbox_port, protocol)), '[]') FROM ports WHERE sandbox_id = sandboxes.id) FROM "       \
	"sandboxes "

/* A damaged stage counts as created, so that no sweep takes the sandbox and the user sees it. */
#define IS_CREATED "stage NOT IN ('creating', 'removing', 'failed')"

enum {
	COLUMN_ID,
	COLUMN_NAME,
	COLUMN_STAGE,
	COLUMN_AGENT,
	COLUMN_BACKEND,
	COLUMN_CPUS,
	COLUMN_MEMORY,
	COLUMN_CREATED_AT,
	COLUMN_LAST_USED_AT,
	COLUMN_SUMMARY,
	COLUMN_DETAILS,
	COLUMN_PORTS,
};

static const char *const stage_names[] = {
	[SANDBOX_CREATING] = "creating",
	[SANDBOX_CREATED] = "created",
	[SANDBOX_REMOVING] = "removing",
	[SANDBOX_FAILED] = "failed",
};

void sandbox_free(Sandbox *sandbox)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		workspace_clear(&sandbox->workspaces[i]);
	g_free(sandbox->workspaces);
	setup_clear(&sandbox->setup);
	g_free(sandbox->ports);
	grants_clear(&sandbox->grants);
	g_free(sandbox->id);
	g_free(sandbox->name);
	g_free(sandbox->directory);
	g_free(sandbox->agent);
	g_strfreev(sandbox->kits);
	g_free(sandbox->backend);
	g_strfreev(sandbox->env);
	g_free(sandbox->kernel);
	g_strfreev(sandbox->layers);
	json_decref(sandbox->image);
	g_free(sandbox);
}

char *sandbox_directory(const char *id)
{
	g_autofree char *name = g_build_filename("sandboxes", id, NULL);
	return paths_data(name);
}

static char *write_summary(const Sandbox *sandbox)
{
	json_t *workspaces = json_array();
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		const Share *share = &sandbox->workspaces[i];
		json_array_append_new(workspaces,
				      json_pack("{ss ss sb}", "source", share->source, "target",
						share->target, "readOnly", share->read_only));
	}
	g_autoptr(json_t) summary =
		json_pack("{so so}", "kits", json_from_strv((const char *const *)sandbox->kits),
			  "workspaces", workspaces);
	json_object_set_new(summary, "setup", setup_to_json(&sandbox->setup));
	return json_format(summary, JSON_COMPACT);
}

/* Whether it was whole. A damaged record still loads, so that it can be listed and removed. */
static bool read_summary(Sandbox *sandbox, const char *text)
{
	g_autoptr(json_t) summary = json_parse(text, NULL);
	const json_t *workspaces = json_object_get(summary, "workspaces");

	sandbox->kits = json_to_strv(json_object_get(summary, "kits"));
	sandbox->setup = setup_from_json(json_object_get(summary, "setup"));
	sandbox->workspaces = g_new0(Share, json_array_size(workspaces));
	for (size_t i = 0; i < json_array_size(workspaces); i++) {
		const char *source = NULL, *target = NULL;
		int read_only = true;
		if (json_unpack(json_array_get(workspaces, i), "{ss ss sb}", "source", &source,
				"target", &target, "readOnly", &read_only) < 0)
			return false;
		sandbox->workspaces[sandbox->workspace_count++] =
			(Share){ g_strdup(source), g_strdup(target), read_only };
	}
	return workspaces != NULL;
}

/* Paths are stored from the sandbox's directory, so that the data directory can be moved. */
static json_t *write_path(const Sandbox *sandbox, const char *path)
{
	g_assert(g_str_has_prefix(path, sandbox->directory));
	return json_text(path + strlen(sandbox->directory) + 1);
}

static char *write_details(const Sandbox *sandbox)
{
	json_t *layers = json_array();
	for (char **layer = sandbox->layers; *layer; layer++)
		json_array_append_new(layers, write_path(sandbox, *layer));
	g_autoptr(json_t) details = json_pack(
		"{so so so}", "env", json_from_strv((const char *const *)sandbox->env), "kernel",
		sandbox->kernel ? write_path(sandbox, sandbox->kernel) : json_null(), "layers",
		layers);
	json_object_set(details, "image", sandbox->image);
	json_object_set_new(details, "keepFailed", json_boolean(sandbox->keep_failed));
	json_object_set_new(details, "grants", grants_to_json(&sandbox->grants));
	json_object_set_new(details, "forked", json_boolean(sandbox->forked));
	json_object_set_new(details, "rootSize", json_integer((json_int_t)sandbox->disks.root));
	json_object_set_new(details, "dockerSize", json_integer((json_int_t)sandbox->disks.docker));
	return json_format(details, JSON_COMPACT);
}

static void read_details(Sandbox *sandbox, const char *text)
{
	g_autoptr(json_t) details = json_parse(text, NULL);
	sandbox->env = json_to_strv(json_object_get(details, "env"));
	const char *kernel = json_get_string(details, "kernel");
	sandbox->kernel = kernel ? g_build_filename(sandbox->directory, kernel, NULL) : NULL;
	sandbox->grants = grants_from_json(json_object_get(details, "grants"));
	sandbox->image = json_incref(json_object_get(details, "image"));
	sandbox->disks = (DiskSizes){ json_get_integer(details, "rootSize"),
				      json_get_integer(details, "dockerSize") };
	sandbox->forked = json_get_boolean(details, "forked");
	sandbox->keep_failed = json_get_boolean(details, "keepFailed");
	sandbox->layers = json_to_strv(json_object_get(details, "layers"));
	for (char **layer = sandbox->layers; *layer; layer++) {
		g_autofree char *name = *layer;
		*layer = g_build_filename(sandbox->directory, name, NULL);
	}
}

static void read_ports(Sandbox *sandbox, const char *text)
{
	g_autoptr(json_t) rows = text ? json_parse(text, NULL) : NULL;
	sandbox->ports = g_new0(Port, json_array_size(rows));
	for (size_t i = 0; i < json_array_size(rows); i++) {
		Port *port = &sandbox->ports[sandbox->port_count];
		const char *address = NULL, *protocol = NULL;
		if (json_unpack(json_array_get(rows, i), "[I s i i i s]", &port->id, &address,
				&port->host_port, &port->bound_port, &port->sandbox_port,
				&protocol) < 0)
			continue;
		g_strlcpy(port->host_ip, address, sizeof port->host_ip);
		g_strlcpy(port->protocol, protocol, sizeof port->protocol);
		sandbox->port_count++;
	}
}

static Sandbox *read_row(sqlite3_stmt *row, bool with_details)
{
	Sandbox *sandbox = g_new0(Sandbox, 1);
	sandbox->id = g_strdup(database_text(row, COLUMN_ID));
	sandbox->name = g_strdup(database_text(row, COLUMN_NAME));
	sandbox->stage = SANDBOX_CREATED;
	for (size_t i = 0; i < G_N_ELEMENTS(stage_names); i++)
		if (g_str_equal(database_text(row, COLUMN_STAGE), stage_names[i]))
			sandbox->stage = (SandboxStage)i;
	sandbox->directory = sandbox_directory(sandbox->id);
	sandbox->agent = g_strdup(database_text(row, COLUMN_AGENT));
	sandbox->backend = g_strdup(database_text(row, COLUMN_BACKEND));
	sandbox->cpus = (unsigned)sqlite3_column_int(row, COLUMN_CPUS);
	sandbox->memory = (uint64_t)sqlite3_column_int64(row, COLUMN_MEMORY);
	sandbox->created_at = sqlite3_column_int64(row, COLUMN_CREATED_AT);
	sandbox->last_used_at = sqlite3_column_int64(row, COLUMN_LAST_USED_AT);

	read_ports(sandbox, database_text(row, COLUMN_PORTS));
	const bool whole = read_summary(sandbox, database_text(row, COLUMN_SUMMARY));
	if (with_details)
		read_details(sandbox, whole ? database_text(row, COLUMN_DETAILS) : "{}");
	return sandbox;
}

/* Hands each row of @sql to @take. @key, unless NULL, is the statement's one parameter. */
static bool each_row(const char *sql, const char *key, void (*take)(sqlite3_stmt *row, void *data),
		     void *data, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, error, sql, key ? "s" : "", key) : NULL;
	if (!row)
		return false;
	GError *problem = NULL;
	while (database_next(row, &problem))
		take(row, data);
	if (problem)
		g_propagate_error(error, problem);
	return !problem;
}

static void take_listed(sqlite3_stmt *row, void *sandboxes)
{
	g_ptr_array_add(sandboxes, read_row(row, false));
}

static void take_sandbox(sqlite3_stmt *row, void *sandbox)
{
	*(Sandbox **)sandbox = read_row(row, true);
}

static void take_text(sqlite3_stmt *row, void *builder)
{
	g_strv_builder_add(builder, database_text(row, 0));
}

/* The first column of each row. */
static char **select_texts(const char *sql, const char *key, GError **error)
{
	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
	return each_row(sql, key, take_text, texts, error) ? g_strv_builder_end(texts) : NULL;
}

GPtrArray *sandbox_list(GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_free);
	if (!each_row(SELECT_SANDBOXES "WHERE " IS_CREATED " ORDER BY name", NULL, take_listed, all,
		      error))
		return NULL;
	return g_steal_pointer(&all);
}

char **sandbox_list_unfinished(GError **error)
{
	return select_texts("SELECT id FROM sandboxes WHERE stage IN ('creating', 'removing')",
			    NULL, error);
}

static bool not_found(const char *key, GError **error)
{
	/* Clients of sbx match these words, so they are not translated. */
	return error_set(error, ERROR_NOT_FOUND, "sandbox '%s' not found", key);
}

static Sandbox *select_one(const char *sql, const char *key, GError **error)
{
	g_autoptr(Sandbox) sandbox = NULL;
	if (!each_row(sql, key, take_sandbox, (void *)&sandbox, error))
		return NULL;
	if (!sandbox)
		not_found(key, error);
	return sandbox && format_check(sandbox, error) ? g_steal_pointer(&sandbox) : NULL;
}

Sandbox *sandbox_find(const char *name, GError **error)
{
	return select_one(SELECT_SANDBOXES "WHERE name = ? AND " IS_CREATED, name, error);
}

Sandbox *sandbox_load(const char *id, GError **error)
{
	return select_one(SELECT_SANDBOXES "WHERE id = ?", id, error);
}

Plan *sandbox_load_plan(const Sandbox *sandbox, GError **error)
{
	g_auto(GStrv) texts =
		select_texts("SELECT plan FROM plans WHERE sandbox_id = ?", sandbox->id, error);
	if (!texts || (!*texts && !not_found(sandbox->name, error)))
		return NULL;
	g_autoptr(json_t) json = json_parse(*texts, error);
	Plan *plan = json ? plan_from_json(json, error) : NULL;
	if (!plan)
		g_prefix_error(error, _("cannot read the plan of sandbox '%s': "), sandbox->name);
	return plan;
}

static bool name_taken(const char *name, GError **error)
{
	return error_set(error, ERROR_EXISTS,
			 _("sandbox '%s' already exists; choose another name, or remove it first"),
			 name);
}

bool sandbox_check_name_free(const char *name, GError **error)
{
	g_auto(GStrv) names =
		select_texts("SELECT name FROM sandboxes WHERE name = ?", name, error);
	return names && (!*names || name_taken(*names, error));
}

bool sandbox_rewrite(sqlite3 *db, const Sandbox *sandbox, const Plan *plan, GError **error)
{
	g_autofree char *summary = write_summary(sandbox);
	g_autofree char *details = write_details(sandbox);
	g_autoptr(json_t) plan_json = plan_to_json(plan);
	g_autofree char *plan_text = json_format(plan_json, JSON_COMPACT);

	return database_run(db, error,
			    "UPDATE sandboxes SET (cpus, memory, summary, details) = (?, ?, ?, ?) "
			    "WHERE id = ?",
			    "iIsss", (int)sandbox->cpus, (int64_t)sandbox->memory, summary, details,
			    sandbox->id) &&
	       database_run(db, error, "REPLACE INTO plans (sandbox_id, plan) VALUES (?, ?)", "ss",
			    sandbox->id, plan_text);
}

bool sandbox_insert(const Sandbox *sandbox, const Plan *plan, GError **error)
{
	/* Closing the connection rolls back whatever was not committed. */
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !database_run(db, error, "BEGIN IMMEDIATE", "") ||
	    !database_run(
		    db, error,
		    "INSERT INTO sandboxes (id, name, stage, agent, backend, cpus, memory,"
		    " created_at, last_used_at, summary, details)"
		    " VALUES (?, ?, ?, ?, ?, 0, 0, ?, ?, '', '') ON CONFLICT (name) DO NOTHING",
		    "sssssII", sandbox->id, sandbox->name, stage_names[sandbox->stage],
		    sandbox->agent, sandbox->backend, sandbox->created_at, sandbox->last_used_at))
		return false;
	if (sqlite3_changes(db) == 0)
		return name_taken(sandbox->name, error);
	return sandbox_rewrite(db, sandbox, plan, error) && database_run(db, error, "COMMIT", "");
}

/* Runs a statement about sandbox @id. Gives the number of rows changed, or -1. */
static int change(const char *sql, const char *id, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !database_run(db, error, sql, "s", id))
		return -1;
	const int count = sqlite3_changes(db);
	if (count > 0)
		changes_announce(CHANGE_SANDBOXES, id);
	return count;
}

bool sandbox_mark_created(const char *id, GError **error)
{
	const int count = change("UPDATE sandboxes SET stage = 'created'"
				 " WHERE id = ? AND stage != 'removing'",
				 id, error);
	return count > 0 || (count == 0 && not_found(id, error));
}

bool sandbox_mark_removing(const char *id, GError **error)
{
	static const char sql[] =
		"UPDATE sandboxes SET stage = 'removing' WHERE id = ? AND stage != 'removing'";
	g_autoptr(GError) problem = NULL;
	if (change(sql, id, &problem) >= 0)
		return true;
	store_use_reserve(problem);
	return change(sql, id, error) >= 0;
}

static bool remove_directory(const char *id, GError **error)
{
	/* The id becomes a path to delete, so not even a damaged record may make it another. */
	if (!g_uuid_string_is_valid(id))
		return true;
	/* Once it is moved, a start that raced with the removal can put no new file in it. */
	g_autofree char *directory = sandbox_directory(id);
	g_autofree char *moved = g_strconcat(directory, ".removed", NULL);
	return backend_remove_tree(
		rename(directory, moved) == 0 || errno == ENOENT ? moved : directory, error);
}

bool sandbox_discard(const char *id, GError **error)
{
	if (!sandbox_mark_removing(id, error))
		return false;
	secrets_forget_sandbox(id);
	g_autoptr(Sandbox) sandbox = sandbox_load(id, NULL);
	return (!sandbox || setup_unmake(sandbox, error)) && remove_directory(id, error) &&
	       change("DELETE FROM sandboxes WHERE id = ?", id, error) >= 0;
}

bool sandbox_touch(const Sandbox *sandbox, GError **error)
{
	/* A write waits for the disk, which a run of quick commands should not. */
	if (ABS(g_get_real_time() - sandbox->last_used_at) < G_TIME_SPAN_MINUTE)
		return true;
	return change("UPDATE sandboxes SET last_used_at = unixepoch() * 1000000 WHERE id = ?",
		      sandbox->id, error) >= 0;
}
