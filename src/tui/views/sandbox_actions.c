#include "tui/views/sandbox_actions.h"

#include <stdio.h>

#include "core/policy/mode.h"
#include "core/sandbox/lifecycle.h"
#include "core/supervisor/session.h"
#include "core/workspace/unsaved.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/widgets/dialog.h"

struct SandboxActions {
	View *view;
	GHashTable *states; /* by sandbox id */
};

typedef struct {
	SandboxActions *actions;
	Sandbox *sandbox;
	SandboxAction action;
	PolicyMode mode; /* as it was left */
} Errand;

typedef struct {
	SandboxActions *actions;
	GPtrArray *ids;
} Removal;

typedef struct {
	const Sandbox *sandbox;
	SessionSpec spec;
	int exit_code;
	GError *error;
} Visit;

SandboxActions *sandbox_actions_new(View *view)
{
	SandboxActions *actions = g_new0(SandboxActions, 1);
	actions->view = view;
	actions->states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return actions;
}

void sandbox_actions_free(SandboxActions *actions)
{
	g_hash_table_unref(actions->states);
	g_free(actions);
}

const char *sandbox_actions_state(const SandboxActions *actions, const Sandbox *sandbox)
{
	return g_hash_table_lookup(actions->states, sandbox->id);
}

static void run_session(void *data)
{
	Visit *visit = data;

	printf(_("You are in sandbox %s. Exit to return to the workbench."), visit->sandbox->name);
	putchar('\n');
	(void)fflush(stdout);
	session_run(visit->sandbox->directory, &visit->spec, &visit->exit_code, &visit->error);
}

static void enter(App *app, const Sandbox *sandbox, SandboxAction action)
{
	Visit visit = { sandbox, { sandbox_shell_argv(), .input = true, .terminal = true } };
	g_auto(GStrv) agent = NULL;

	if (action == SANDBOX_ATTACH) {
		agent = sandbox_agent_argv(sandbox, true, NULL, &visit.error);
		visit.spec.argv = (const char *const *)agent;
	}
	if (visit.spec.argv && sandbox_touch(sandbox, &visit.error))
		app_full_screen(app, run_session, &visit);
	if (visit.error)
		app_fail(app, visit.error);
	else if (visit.exit_code != 0)
		app_say(app, ROLE_WARNING, _("The session in %s ended with exit code %d."),
			sandbox->name, visit.exit_code);
	g_clear_error(&visit.error);
}

static bool enters(SandboxAction action)
{
	return action == SANDBOX_ATTACH || action == SANDBOX_SHELL;
}

static bool may_remove(const Sandbox *sandbox, Job *job, GError **error)
{
	g_autoptr(GError) unsaved = NULL;

	if (unsaved_check(sandbox, job, &unsaved))
		return true;
	return job_check(job, error) &&
	       (job_confirm(job, _("Remove %s all the same, and lose this for good?\n\n%s"),
			    sandbox->name, unsaved->message) ||
		error_set(error, ERROR_CANCELLED, _("cancelled")));
}

static bool work(void *data, Job *job, GError **error)
{
	Errand *errand = data;

	if (errand->action == SANDBOX_TOGGLE_ASKING) {
		if (!policy_mode_get(errand->sandbox, &errand->mode, error))
			return false;
		errand->mode.ask = !errand->mode.ask;
		return policy_mode_set(errand->sandbox, errand->mode, error);
	}
	if (errand->action == SANDBOX_REMOVE)
		return may_remove(errand->sandbox, job, error) &&
		       sandbox_remove(errand->sandbox, error);
	if (errand->action == SANDBOX_STOP)
		return sandbox_stop(errand->sandbox, job, error);
	return sandbox_start(errand->sandbox, job, error);
}

static void on_end(void *view, void *data, const GError *error)
{
	const Errand *errand = data;
	g_hash_table_remove(errand->actions->states, errand->sandbox->id);
	app_notify(CHANGE_SANDBOXES, errand->sandbox->id, ((View *)view)->app);
}

static void on_done(void *view, void *data)
{
	const Errand *errand = data;
	const char *name = errand->sandbox->name;
	App *app = ((View *)view)->app;

	on_end(view, data, NULL);
	/* A user who has turned to something else is not pulled away from it. */
	if (enters(errand->action) && app_is_in_front(view))
		enter(app, errand->sandbox, errand->action);
	else if (errand->action == SANDBOX_REMOVE)
		app_say(app, ROLE_GOOD, _("Removed %s."), name);
	else if (errand->action == SANDBOX_STOP)
		app_say(app, ROLE_GOOD, _("Stopped %s."), name);
	else if (errand->action == SANDBOX_TOGGLE_ASKING)
		app_say(app, ROLE_GOOD,
			errand->mode.ask ? _("Ask mode is on for %s.")
					 : _("Ask mode is off for %s."),
			name);
	else
		app_say(app, ROLE_GOOD, _("Started %s."), name);
}

static void free_errand(void *data)
{
	g_clear_pointer(&((Errand *)data)->sandbox, sandbox_free);
	g_free(data);
}

/* Takes @sandbox. */
static void start(SandboxActions *actions, Sandbox *sandbox, SandboxAction action)
{
	static const TaskOps ops = { work, .done = on_done, .failed = on_end, .free = free_errand };
	static const char *const states[] = {
		[SANDBOX_START] = N_("starting"),  [SANDBOX_STOP] = N_("stopping"),
		[SANDBOX_ATTACH] = N_("starting"), [SANDBOX_SHELL] = N_("starting"),
		[SANDBOX_REMOVE] = N_("removing"), [SANDBOX_TOGGLE_ASKING] = N_("changing"),
	};
	static const char *const commands[] = {
		[SANDBOX_START] = "run --detach --name",
		[SANDBOX_STOP] = "stop",
		[SANDBOX_ATTACH] = "run --name",
		[SANDBOX_SHELL] = "run --detach --name",
		[SANDBOX_REMOVE] = "rm",
		[SANDBOX_TOGGLE_ASKING] = "policy ask on|off",
	};
	const Errand errand = { actions, sandbox, action };

	g_hash_table_insert(actions->states, g_strdup(sandbox->id), (char *)_(states[action]));
	task_start(actions->view, &ops, g_memdup2(&errand, sizeof errand), PACKAGE " %s %s",
		   commands[action], sandbox->name);
}

static void run_by_id(SandboxActions *actions, const char *id, SandboxAction action)
{
	App *app = actions->view->app;
	const char *state = g_hash_table_lookup(actions->states, id);
	g_autoptr(GError) error = NULL;
	g_autoptr(Sandbox) sandbox = sandbox_load(id, &error);

	if (!sandbox)
		app_fail(app, error);
	else if (state)
		app_say(app, ROLE_WARNING, _("%s is busy: %s."), sandbox->name, state);
	else if (enters(action) && sandbox_is_running(sandbox))
		enter(app, sandbox, action); /* at once, so that what is typed ahead gets there */
	else
		start(actions, g_steal_pointer(&sandbox), action);
}

static void on_answer(void *data, bool yes)
{
	const Removal *removal = data;

	for (size_t i = 0; yes && i < removal->ids->len; i++)
		run_by_id(removal->actions, removal->ids->pdata[i], SANDBOX_REMOVE);
}

static void free_removal(void *data)
{
	g_ptr_array_unref(((Removal *)data)->ids);
	g_free(data);
}

static void confirm_removal(SandboxActions *actions, const GPtrArray *sandboxes)
{
	const Removal removal = { actions, g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < sandboxes->len; i++) {
		const Sandbox *sandbox = sandboxes->pdata[i];
		g_ptr_array_add(removal.ids, g_strdup(sandbox->id));
		g_string_append_printf(names, "%s%s", i > 0 ? " " : "", sandbox->name);
	}
	g_autofree char *command = g_strconcat(PACKAGE " rm ", names->str, NULL);
	g_autofree char *text = g_strdup_printf(
		g_dngettext(GETTEXT_PACKAGE,
			    "Remove the sandbox %s?\n\nIts sessions end, and its disk and its log "
			    "are deleted. A direct workspace is not touched.",
			    "Remove the sandboxes %s?\n\nTheir sessions end, and their disks and "
			    "logs are deleted. Direct workspaces are not touched.",
			    sandboxes->len),
		names->str);
	dialog_confirm(actions->view->app,
		       &(Confirmation){ _("Remove"), text, command, on_answer,
					g_memdup2(&removal, sizeof removal), free_removal });
}

void sandbox_actions_run_all(SandboxActions *actions, const GPtrArray *sandboxes,
			     SandboxAction action)
{
	if (action == SANDBOX_REMOVE)
		confirm_removal(actions, sandboxes);
	for (size_t i = 0; action != SANDBOX_REMOVE && i < sandboxes->len; i++)
		run_by_id(actions, ((Sandbox *)sandboxes->pdata[i])->id, action);
}

void sandbox_actions_run(SandboxActions *actions, const Sandbox *sandbox, SandboxAction action)
{
	g_autoptr(GPtrArray) sandboxes = g_ptr_array_new();

	g_ptr_array_add(sandboxes, (Sandbox *)sandbox);
	sandbox_actions_run_all(actions, sandboxes, action);
}
