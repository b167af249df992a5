#include "tui/views/sandbox_actions.h"

#include <stdio.h>

#include "core/sandbox/lifecycle.h"
#include "core/supervisor/session.h"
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
} Errand;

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

static bool work(void *data, Job *job, GError **error)
{
	const Errand *errand = data;

	if (errand->action == SANDBOX_REMOVE)
		return sandbox_remove(errand->sandbox, error);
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
	else
		app_say(app, ROLE_GOOD, _("Started %s."), name);
}

static void free_errand(void *data)
{
	g_clear_pointer(&((Errand *)data)->sandbox, sandbox_free);
	g_free(data);
}

/* Takes @errand's sandbox. */
static void start(Errand *errand)
{
	static const TaskOps ops = { work, .done = on_done, .failed = on_end, .free = free_errand };
	const SandboxAction action = errand->action;
	const char *state = action == SANDBOX_REMOVE ? _("removing")
			    : action == SANDBOX_STOP ? _("stopping")
						     : _("starting");
	Errand *own = g_memdup2(errand, sizeof *errand);

	errand->sandbox = NULL;
	g_hash_table_insert(own->actions->states, g_strdup(own->sandbox->id), (char *)state);
	task_start(own->actions->view, &ops, own, "%s: %s", own->sandbox->name, state);
}

static void on_answer(void *data, bool yes)
{
	if (yes)
		start(data);
}

static void confirm_removal(Errand *errand)
{
	const char *name = errand->sandbox->name;
	g_autofree char *command = g_strconcat(PACKAGE " rm ", name, NULL);
	g_autofree char *text = g_strdup_printf(_("Remove the sandbox %s?\n\nIts sessions end, and "
						  "its disk and its log are deleted. "
						  "Its workspace is not touched."),
						name);

	dialog_confirm(errand->actions->view->app,
		       &(Confirmation){ _("Remove"), text, command, on_answer,
					g_memdup2(errand, sizeof *errand), free_errand });
	errand->sandbox = NULL;
}

void sandbox_actions_run(SandboxActions *actions, const Sandbox *sandbox, SandboxAction action)
{
	App *app = actions->view->app;
	const char *state = sandbox_actions_state(actions, sandbox);
	if (state) {
		app_say(app, ROLE_WARNING, _("%s is busy: %s."), sandbox->name, state);
		return;
	}

	g_autoptr(GError) error = NULL;
	Errand errand = { actions, sandbox_load(sandbox->id, &error), action };
	if (!errand.sandbox)
		app_fail(app, error);
	else if (action == SANDBOX_REMOVE)
		confirm_removal(&errand);
	else if (enters(action) && sandbox_is_running(errand.sandbox))
		enter(app, errand.sandbox,
		      action); /* at once, so that what is typed ahead gets there */
	else
		start(&errand);
	g_clear_pointer(&errand.sandbox, sandbox_free);
}
