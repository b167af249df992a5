/* stop and rm. */
#include "cli/commands/remove.h"

#include "cli/describe.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/storage.h"
#include "core/workspace/unsaved.h"

static const Option rm_options[] = {
	{ "all", 0, NULL, N_("Remove every sandbox") },
	{ "force", 'f', NULL, N_("Do not ask, end open sessions, and discard unsaved work") },
	{ "volumes", 0, NULL, N_("Delete its volumes too") },
	{ 0 },
};

typedef struct {
	const char *done; /* for JSON */
	bool (*act)(const Call *call, const Sandbox *sandbox, GError **error);
} Action;

/* Acts on one sandbox, and adds the outcome to @results. */
static bool act_on(const Call *call, const Action *action, const char *name, json_t *results)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Sandbox) sandbox = sandbox_find(name, &error);
	const bool done = sandbox && action->act(call, sandbox, &error);
	if (!done)
		output_error(error);
	json_array_append_new(results, describe_outcome(action->done, "sandbox", name,
							sandbox ? sandbox->id : NULL, error));
	return done;
}

/* One failure does not spare the other sandboxes; a cancellation does. */
static bool act_on_all(const Call *call, const Action *action, const char *const *names,
		       GError **error)
{
	Job *job = progress_job(call);
	g_autoptr(json_t) results = json_array();
	bool all_done = true;

	for (; *names && job_check(job, NULL); names++)
		all_done &= act_on(call, action, *names, results);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, results);
	return job_check(job, error) && all_done;
}

static bool stop_one(const Call *call, const Sandbox *sandbox, GError **error)
{
	if (!sandbox_stop(sandbox, progress_job(call), error))
		return false;
	if (output_format(call) == OUTPUT_TEXT)
		output_line(_("✓ Stopped sandbox %s"), sandbox->name);
	return true;
}

static bool run_stop(Call *call, GError **error)
{
	return act_on_all(call, &(Action){ "stopped", stop_one }, call->args, error);
}

bool remove_confirm(const Call *call, const Sandbox *sandbox, GError **error)
{
	if (call_has(call, "force"))
		return true;
	const unsigned sessions = sandbox_count_sessions(sandbox);
	if (sessions > 0)
		return error_set(error, ERROR_FAILED,
				 ngettext("sandbox '%s' has %u open session; --force ends it",
					  "sandbox '%s' has %u open sessions; --force ends them",
					  sessions),
				 sandbox->name, sessions);
	if (!unsaved_check(sandbox, progress_job(call), error))
		return false;
	return !progress_can_ask(call) ||
	       job_confirm(progress_job(call),
			   _("Remove sandbox %s and its files? Direct workspaces are kept."),
			   sandbox->name) ||
	       error_set(error, ERROR_FAILED, _("sandbox '%s' was not removed"), sandbox->name);
}

bool remove_confirmed(const Call *call, const Sandbox *sandbox, GError **error)
{
	session_warn_of_hazards(sandbox, true);
	if (!sandbox_remove(sandbox, error) ||
	    (call_has(call, "volumes") && !storage_remove_volumes(sandbox->name, NULL, error)))
		return false;
	g_auto(GStrv) volumes = storage_list_volumes(sandbox->name);
	if (*volumes)
		output_note(_("The volumes of %s are kept for the next sandbox of that name; "
			      "\"kitbox volume rm %s\" deletes them."),
			    sandbox->name, sandbox->name);
	if (output_format(call) == OUTPUT_TEXT)
		output_line(_("✓ Removed sandbox %s"), sandbox->name);
	return true;
}

static bool remove_one(const Call *call, const Sandbox *sandbox, GError **error)
{
	return remove_confirm(call, sandbox, error) && remove_confirmed(call, sandbox, error);
}

static bool run_rm(Call *call, GError **error)
{
	static const Action removal = { "removed", remove_one };
	if (call_has(call, "all") == (call->arg_count > 0))
		return error_set(error, ERROR_INVALID,
				 _("give either the names of sandboxes to remove, or --all"));
	sandbox_sweep();
	if (call->arg_count > 0)
		return act_on_all(call, &removal, call->args, error);

	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	if (!sandboxes)
		return false;
	g_autofree const char **names = g_new0(const char *, sandboxes->len + 1);
	for (unsigned i = 0; i < sandboxes->len; i++)
		names[i] = ((const Sandbox *)sandboxes->pdata[i])->name;
	return act_on_all(call, &removal, names, error);
}

const Command remove_commands[] = {
	{
		.name = "stop",
		.operands = "SANDBOX...",
		.summary = N_("Stop sandboxes, keeping their files"),
		.details = N_("\"kitbox run\" and \"kitbox exec\" start them again."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { output_options },
		.run = run_stop,
	},
	{
		.name = "rm",
		.operands = "[SANDBOX...]",
		.summary = N_("Remove sandboxes and their files"),
		.details = N_(
			"Nothing in a direct workspace is deleted, and a sandbox that holds work "
			"which the host does not have is refused. On a terminal, it asks first."),
		.max_args = ARGS_ANY,
		.options = { rm_options, output_options },
		.run = run_rm,
	},
	{ 0 },
};
