#include "core/secret/records.h"

#include <string.h>

#include "core/policy/rules.h"
#include "core/sandbox/root.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/store.h"
#include "core/secret/vault.h"

#define SELECT_SECRETS                                                                             \
	"SELECT secrets.id, coalesce(sandboxes.name, awaits) AS scope, sandbox_id, kind,"          \
	" secrets.name, updated_at, secrets.details"                                               \
	" FROM secrets LEFT JOIN sandboxes ON sandboxes.id = sandbox_id WHERE "
#define IN_SCOPE "(scope IS NULL OR scope = ? COLLATE NOCASE)"
#define IN_ORDER " ORDER BY scope, secrets.name, kind"

const char *const secret_kind_names[SECRET_KINDS] = { "apikey", "oauth", "custom", "registry" };
const char *const secret_source_names[SECRET_SOURCES] = { "value", "command", "ref" };
const char *const vault_names[VAULTS] = { "file", "keyring" };

Secret *secret_new(const Sandbox *record, SecretKind kind, const char *name)
{
	Secret *secret = g_new(Secret, 1);
	*secret = (Secret){
		.id = g_uuid_string_random(),
		.sandbox = record ? g_strdup(record->name) : NULL,
		.sandbox_id = record ? g_strdup(record->id) : NULL,
		.kind = kind,
		.name = g_strdup(name),
		.updated_at = g_get_real_time(),
	};
	return secret;
}

Secret *secret_copy(const Secret *secret)
{
	Secret *copy = g_memdup2(secret, sizeof *secret);
	copy->id = g_strdup(secret->id);
	copy->sandbox = g_strdup(secret->sandbox);
	copy->sandbox_id = g_strdup(secret->sandbox_id);
	copy->name = g_strdup(secret->name);
	copy->hosts = g_strdupv(secret->hosts);
	copy->placeholder = g_strdup(secret->placeholder);
	copy->token_path = g_strdup(secret->token_path);
	copy->scope = g_strdup(secret->scope);
	return copy;
}

void secret_free(Secret *secret)
{
	g_free(secret->id);
	g_free(secret->sandbox);
	g_free(secret->sandbox_id);
	g_free(secret->name);
	g_strfreev(secret->hosts);
	g_free(secret->placeholder);
	g_free(secret->scope);
	g_free(secret->token_path);
	g_free(secret);
}

/* @count for a name that is not known. */
static int find_name(const char *name, const char *const *names, int count)
{
	int value = 0;
	while (value < count && g_strcmp0(names[value], name) != 0)
		value++;
	return value;
}

/* NULL for one that only a later kitbox can use. */
static Secret *read_secret(sqlite3_stmt *row)
{
	g_autoptr(json_t) details = json_parse(database_text(row, 6), NULL);
	g_autoptr(Secret) secret = g_new(Secret, 1);
	*secret = (Secret){
		.id = g_strdup(database_text(row, 0)),
		.sandbox = g_strdup(database_text(row, 1)),
		.sandbox_id = g_strdup(database_text(row, 2)),
		.kind = (SecretKind)find_name(database_text(row, 3), secret_kind_names,
					      SECRET_KINDS),
		.name = g_strdup(database_text(row, 4)),
		.source = (SecretSource)find_name(json_get_string(details, "source"),
						  secret_source_names, SECRET_SOURCES),
		.vault = (Vault)find_name(json_get_string(details, "vault"), vault_names, VAULTS),
		.refresh = json_get_integer(details, "refresh"),
		.updated_at = sqlite3_column_int64(row, 5),
		.hosts = json_to_strv(json_object_get(details, "hosts")),
		.placeholder = g_strdup(json_get_string(details, "placeholder")),
		.scope = g_strdup(json_get_string(details, "scope")),
		.token_path = g_strdup(json_get_string(details, "tokenPath")),
	};
	const bool known = secret->kind < SECRET_KINDS && secret->source < SECRET_SOURCES &&
			   secret->vault < VAULTS;
	return known ? g_steal_pointer(&secret) : NULL;
}

/* Runs a SELECT_SECRETS query that has one parameter. */
static GPtrArray *select_in(sqlite3 *db, const char *sql, const char *value, GError **error)
{
	g_autoptr(sqlite3_stmt) row = database_query(db, error, sql, "s", value);
	if (!row)
		return NULL;
	g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func((GDestroyNotify)secret_free);
	GError *failure = NULL;
	while (database_next(row, &failure)) {
		Secret *secret = read_secret(row);
		if (secret)
			g_ptr_array_add(secrets, secret);
	}
	if (!failure)
		return g_steal_pointer(&secrets);
	g_propagate_error(error, failure);
	return NULL;
}

static GPtrArray *select_secrets(const char *sql, const char *value, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	return db ? select_in(db, sql, value, error) : NULL;
}

GPtrArray *secrets_load(const Sandbox *record, GError **error)
{
	if (record && root_is_builder(record))
		return g_ptr_array_new();
	return select_secrets(SELECT_SECRETS IN_SCOPE IN_ORDER, record ? record->name : NULL,
			      error);
}

GPtrArray *secrets_list(const char *sandbox, GError **error)
{
	if (!sandbox)
		return select_secrets(SELECT_SECRETS "stage IS NOT ?" IN_ORDER, "removing", error);
	return select_secrets(SELECT_SECRETS IN_SCOPE IN_ORDER, sandbox, error);
}

const Secret *secrets_pick(const GPtrArray *secrets, SecretKind kind, const char *name)
{
	for (guint i = secrets->len; i-- > 0;) {
		const Secret *secret = secrets->pdata[i];
		if (secret->kind == kind && strcmp(secret->name, name) == 0)
			return secret;
	}
	return NULL;
}

static bool delete_row(sqlite3 *db, const Secret *secret, GError **error)
{
	return database_run(db, error, "DELETE FROM secrets WHERE id = ?", "s", secret->id);
}

/* Sets *@old to the secret that it takes the place of, if any. */
static bool replace_row(const Secret *secret, Secret **old, GError **error)
{
	g_autoptr(json_t) json = json_pack(
		"{ss ss sI so* ss* ss* ss*}", "source", secret_source_names[secret->source],
		"vault", vault_names[secret->vault], "refresh", (json_int_t)secret->refresh,
		"hosts", secret->hosts ? json_from_strv((const char *const *)secret->hosts) : NULL,
		"placeholder", secret->placeholder, "scope", secret->scope, "tokenPath",
		secret->token_path);
	g_autofree char *details = json_format(json, JSON_COMPACT);
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !database_run(db, error, "BEGIN IMMEDIATE", ""))
		return false;
	g_autoptr(GPtrArray) peers =
		select_in(db, SELECT_SECRETS "scope IS ? COLLATE NOCASE", secret->sandbox, error);
	const Secret *like = peers ? secrets_pick(peers, secret->kind, secret->name) : NULL;
	if (!peers || (like && !delete_row(db, like, error)) ||
	    !database_run(db, error,
			  "INSERT INTO secrets (id, sandbox_id, awaits, kind, name, updated_at,"
			  " details) VALUES (?, ?, ?, ?, ?, ?, ?)",
			  "sssssIs", secret->id, secret->sandbox_id,
			  secret->sandbox_id ? NULL : secret->sandbox,
			  secret_kind_names[secret->kind], secret->name, secret->updated_at,
			  details) ||
	    !database_run(db, error, "COMMIT", ""))
		return false;
	*old = like ? secret_copy(like) : NULL;
	return true;
}

bool secret_insert(Secret *secret, const char *text, Job *job, GError **error)
{
	if (!vault_choose(&secret->vault, error) || !vault_put(secret, text, error))
		return false;
	g_autoptr(Secret) old = NULL;
	if (!replace_row(secret, &old, error)) {
		vault_delete(secret, NULL);
		return false;
	}
	g_autoptr(GError) problem = NULL;
	if (old && !vault_delete(old, &problem))
		job_report(job, JOB_WARNING, _("the old value is unused, but was not deleted: %s"),
			   problem->message);
	return true;
}

bool secret_update(const Secret *secret, const char *text, GError **error)
{
	if (!vault_put(secret, text, error))
		return false;
	/* Checked afterwards, so that no removal can come between the check and the write. */
	g_autoptr(GPtrArray) rows =
		select_secrets(SELECT_SECRETS "secrets.id = ?", secret->id, error);
	return rows && (rows->len > 0 || vault_delete(secret, error));
}

bool secret_publish(const Secret *secret, GError **error)
{
	g_autoptr(Sandbox) record = NULL;
	if (secret->sandbox_id && !(record = sandbox_load(secret->sandbox_id, error)))
		return false;
	return policy_publish(CHANGE_SECRETS, record, error);
}

bool secrets_remove(const Secret *secret, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !delete_row(db, secret, error))
		return false;
	/* A keyring that is out of reach must not keep a secret in use. */
	const bool published = secret_publish(secret, error);
	if (vault_delete(secret, published ? error : NULL))
		return published;
	if (published)
		g_prefix_error(error,
			       _("the secret is no longer used, but its value was not deleted: "));
	return false;
}

void secrets_forget_sandbox(const char *id)
{
	g_autoptr(GPtrArray) secrets = select_secrets(SELECT_SECRETS "sandbox_id = ?", id, NULL);
	for (guint i = 0; secrets && i < secrets->len; i++)
		vault_delete(secrets->pdata[i], NULL);
}

json_t *secret_to_json(const Secret *secret)
{
	json_t *json = json_pack(
		"{ss ss ss ss so}", "scope", secret->sandbox ? secret->sandbox : "global", "secret",
		"********", "source", secret_source_names[secret->source], "store",
		vault_names[secret->vault], "updated_at", json_timestamp(secret->updated_at));
	if (secret->kind == SECRET_CUSTOM)
		json_object_update_new(
			json, json_pack("{so ss ss}", "targets",
					json_from_strv((const char *const *)secret->hosts), "env",
					secret->name, "placeholder", secret->placeholder));
	else
		json_object_update_new(json,
				       json_pack("{ss ss}", "type", secret_kind_names[secret->kind],
						 "name", secret->name));
	if (secret->kind == SECRET_REGISTRY)
		json_object_set_new(json, "sandboxes",
				    json_boolean(secret->hosts && *secret->hosts));
	return json;
}
