#include "core/diagnose/sandboxes.h"

#include "core/sandbox/lifecycle.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"
#include "core/workspace/mounts.h"

#define NAME N_("Sandboxes")

static bool check_record(const Sandbox *listed, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_load(listed->id, error);
	if (!sandbox || !sandbox_check_whole(sandbox, error))
		return false;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	if (plan && !mounts_check(sandbox, error)) {
		g_prefix_error(error, _("cannot start sandbox '%s': "), sandbox->name);
		return false;
	}
	return plan != NULL;
}

/* One that is on its way up or down does not listen, which is no fault. */
static bool answers(const Sandbox *sandbox)
{
	g_autoptr(GError) problem = NULL;
	SupervisorStatus status;
	return !sandbox_is_unresponsive(sandbox) &&
	       (supervisor_status(sandbox->directory, &status, &problem) ||
		!error_is(problem, ERROR_FAILED));
}

static bool check_sandbox(const Sandbox *sandbox, CheckReport *report, void *data)
{
	g_autoptr(GError) error = NULL;
	if (!check_record(sandbox, &error)) {
		report(NAME, CHECK_WARN, error->message, NULL, data);
		return false;
	}
	if (answers(sandbox))
		return true;
	g_autofree char *message =
		g_strdup_printf(_("sandbox '%s' does not answer"), sandbox->name);
	g_autofree char *hint = g_strdup_printf(_("Run: kitbox stop %s"), sandbox->name);
	report(NAME, CHECK_WARN, message, hint, data);
	return false;
}

void diagnose_sandboxes(CheckReport *report, void *data)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) sandboxes = store_exists() ? sandbox_list(&error) : g_ptr_array_new();
	if (error) {
		report(NAME, CHECK_FAIL, error->message, NULL, data);
		return;
	}
	bool well = true;
	for (unsigned i = 0; i < sandboxes->len; i++)
		well &= check_sandbox(sandboxes->pdata[i], report, data);
	if (well)
		report(NAME, CHECK_PASS, _("none is frozen or damaged"), NULL, data);
}
