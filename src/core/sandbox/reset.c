#include "core/sandbox/reset.h"

#include "base/files.h"
#include "base/paths.h"
#include "core/policy/rules.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/settings.h"
#include "core/sandbox/store.h"
#include "core/secret/secrets.h"

static bool run_statement(const char *sql, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	return db && database_run(db, error, sql, "");
}

/* The preset goes first, so that at no time more is allowed than before or after. */
bool reset_policy(GError **error)
{
	return settings_set(SETTING_POLICY_PRESET, NULL, error) &&
	       run_statement("DELETE FROM rules", error) &&
	       policy_publish(CHANGE_RULES, NULL, error);
}

static bool remove_sandboxes(Job *job, GError **error)
{
	sandbox_sweep();
	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	for (unsigned i = 0; sandboxes && i < sandboxes->len; i++)
		if (!job_check(job, error) || !sandbox_remove(sandboxes->pdata[i], error))
			return false;
	return sandboxes != NULL;
}

static bool remove_secrets(GError **error)
{
	g_autoptr(GPtrArray) secrets = secrets_list(NULL, error);
	for (unsigned i = 0; secrets && i < secrets->len; i++)
		if (!secrets_remove(secrets->pdata[i], error))
			return false;
	return secrets && run_statement("DELETE FROM bindings", error);
}

static bool remove_directories(GError **error)
{
	static const char *const names[] = { "approvals", "builds", "mounts", "templates",
					     "volumes" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = paths_data(names[i]);
		if (!backend_remove_tree(path, error))
			return false;
	}
	return true;
}

bool reset_all(bool keep_secrets, Job *job, GError **error)
{
	return remove_sandboxes(job, error) && reset_policy(error) && remove_directories(error) &&
	       (keep_secrets || remove_secrets(error));
}
