#include "tui/views/environment.h"

#include <unistd.h>

#include "base/text.h"
#include "core/environment/apply.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/create_arguments.h"
#include "tui/views/sandboxes.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/diff_text.h"
#include "tui/widgets/kit_text.h"

enum {
	NARROWEST_FORM = 30,
	WIDEST_FORM = 56,
	PAUSE_MS = 250, /* in typing, before a plan is made: it may ask a registry */
};

static const char *const usual_files[] = { NULL };

/* One reading of the files, and its plan. What the user approves is this, and no later reading. */
typedef struct {
	KitValues *values;
	Diagnostics *diagnostics;
	Env *env;
	EnvPlan *plan;
	GError *error;
	Sandbox *sandbox; /* once it is applied */
} Reading;

typedef struct {
	View view;
	Form *form;
	Pane *pane;
	const char *title; /* of the pane */
	Reading *declared; /* what the fields stand for; it is not planned */
	Reading *latest; /* of the fields' values; NULL while they are not fine, or have changed */
	bool ready;	 /* @latest has a plan, which the pane shows */
	bool applying;
	guint pause;
} EnvView;

static void reading_clear(void *data)
{
	Reading *reading = data;

	g_clear_pointer(&reading->sandbox, sandbox_free);
	g_clear_pointer(&reading->plan, env_plan_free);
	g_clear_pointer(&reading->env, env_free);
	g_clear_error(&reading->error);
	diagnostics_free(reading->diagnostics);
	kit_values_free(reading->values);
}

static void release(void *data)
{
	g_atomic_rc_box_release_full(data, reading_clear);
}

static Reading *reading_new(void)
{
	Reading *reading = g_atomic_rc_box_new0(Reading);
	reading->values = kit_values_new();
	reading->diagnostics = diagnostics_new();
	return reading;
}

static Pane *begin_pane(EnvView *view, const char *title)
{
	view->title = title;
	pane_reset(view->pane);
	pane_rewind(view->pane);
	return view->pane;
}

static void write_problems(EnvView *view, const Reading *reading)
{
	Pane *pane = begin_pane(view, _("Problems"));

	kit_text_diagnostics(pane, reading->diagnostics);
	if (reading->diagnostics->error_count == 0)
		pane_failure(pane, reading->error);
}

static void write_plan(EnvView *view, const Reading *reading)
{
	const EnvPlan *plan = reading->plan;
	Pane *pane = begin_pane(view, _("Plan"));
	g_auto(GStrv) notes = env_plan_notes(plan);

	pane_printf(pane, ROLE_TEXT,
		    env_plan_is_empty(plan) ? _("Sandbox %s is up to date.")
		    : plan->sandbox	    ? _("This changes sandbox %s in place.")
					    : _("This creates sandbox %s."),
		    plan->env->name);
	pane_write(pane, ROLE_TEXT, "\n");
	for (char **note = notes; *note; note++)
		pane_printf(pane, ROLE_WARNING, "%s\n", *note);
	kit_text_diagnostics(pane, reading->diagnostics);
	pane_heading(pane, _("Access"));
	kit_text_access(pane, plan->diff, plan->after);
	pane_heading(pane, _("Effective descriptor"));
	diff_text_write(pane, plan->diff, &(DiffLook){ 0 });
}

static bool make_plan(void *data, Job *job, GError **error)
{
	Reading *reading = data;

	reading->env = env_read(usual_files, reading->diagnostics, &reading->error);
	if (reading->env &&
	    env_resolve(reading->env, &(EnvChoices){ reading->values }, &reading->error))
		reading->plan = env_plan_new(reading->env, false, job, &reading->error);
	return true;
}

static void on_planned(void *self, void *data)
{
	EnvView *view = self;
	const Reading *reading = data;

	if (reading != view->latest)
		return;
	view->ready = reading->plan != NULL;
	if (view->ready)
		write_plan(view, reading);
	else
		write_problems(view, reading);
}

static const TaskOps planning = { make_plan, .done = on_planned, .free = release };

static gboolean start_planning(void *self)
{
	EnvView *view = self;

	view->pause = 0;
	task_start_quietly(view, &planning, g_atomic_rc_box_acquire(view->latest));
	return G_SOURCE_REMOVE;
}

static void forget_plan(EnvView *view)
{
	task_cancel_all(view, &planning);
	g_clear_handle_id(&view->pause, g_source_remove);
	g_clear_pointer(&view->latest, release);
	view->ready = false;
}

static void follow_fields(EnvView *view, unsigned delay)
{
	forget_plan(view);
	view->latest = reading_new();
	if (!create_arguments_take(view->form, view->latest->values)) {
		g_clear_pointer(&view->latest, release);
		pane_printf(begin_pane(view, _("Plan")), ROLE_MUTED, "%s\n",
			    _("The plan shows once each argument has a value that fits."));
		return;
	}
	pane_printf(begin_pane(view, _("Plan")), ROLE_MUTED, "%s\n", _("Planning…"));
	view->pause = g_timeout_add(delay, start_planning, view);
}

static void on_edit(void *self, FormField *field)
{
	follow_fields(self, PAUSE_MS);
}

static bool apply(void *data, Job *job, GError **error)
{
	Reading *reading = data;
	reading->sandbox = env_apply(reading->plan, &(EnvOptions){ 0 }, job, error);
	return reading->sandbox != NULL;
}

static void write_step(EnvView *view, Role role, const char *text)
{
	pane_reveal_start(view->pane);
	pane_printf(view->pane, role, "%s\n", text);
	pane_reveal_end(view->pane);
}

static void on_progress(void *self, JobEvent event, const char *text)
{
	if (event != JOB_DETAIL)
		write_step(self, event == JOB_WARNING ? ROLE_WARNING : ROLE_TEXT, text);
}

static void on_applied(void *self, void *data)
{
	App *app = ((EnvView *)self)->view.app;
	const Reading *reading = data;

	if (app_is_in_front(self))
		sandboxes_reveal(app, reading->sandbox->id);
	app_close(self);
	app_say(app, ROLE_GOOD,
		reading->plan->sandbox ? _("Sandbox %s is up to date.") : _("Created %s."),
		reading->sandbox->name);
}

static void on_failure(void *self, void *data, const GError *error)
{
	EnvView *view = self;

	view->applying = false;
	view->title = _("Not applied");
	write_step(view, ROLE_BAD, error->message);
	forget_plan(view);
}

static void on_approval(void *self, bool yes)
{
	static const TaskOps ops = { apply, on_progress, on_applied, on_failure, release };
	EnvView *view = self;

	if (!yes)
		return;
	view->applying = true;
	begin_pane(view, _("Applying"));
	task_start(view, &ops, g_atomic_rc_box_acquire(view->latest), _("Applying %s"),
		   ENV_FILE_NAME);
}

static void ask_for_approval(EnvView *view, const EnvPlan *plan)
{
	g_autofree char *opened = env_plan_list_opened(plan, NULL);
	g_autofree char *text =
		g_strdup_printf(_("Approve this for %s?\n\n%s"), plan->env->name, opened);

	dialog_confirm(view->view.app,
		       &(Confirmation){ ENV_FILE_NAME, text, NULL, on_approval, view });
}

static void submit(void *self)
{
	EnvView *view = self;
	const char *complaint = form_focus_fault(view->form);

	if (complaint)
		app_say(view->view.app, ROLE_WARNING, "%s: %s",
			form_field_spec(form_focused(view->form))->label, complaint);
	else if (!view->ready)
		app_say(view->view.app, ROLE_WARNING, "%s", _("There is no plan to apply yet."));
	else if (view->latest->plan->needs_approval)
		ask_for_approval(view, view->latest->plan);
	else
		on_approval(view, true);
	if (!complaint && !view->latest && view->declared->env)
		follow_fields(view, 0);
}

static void reload(void *self)
{
	EnvView *view = self;
	Reading *reading = reading_new();

	reading->env = env_read(usual_files, reading->diagnostics, &reading->error);
	form_begin(view->form);
	if (reading->env)
		create_arguments_add(view->form, &reading->env->declared);
	form_add(view->form, &(FormSpec){ FORM_BUTTON, "apply", _("Apply"), .press = submit });
	form_end(view->form);
	g_clear_pointer(&view->declared, release);
	view->declared = reading;

	forget_plan(view);
	if (reading->env)
		follow_fields(view, 0);
	else
		write_problems(view, reading);
}

static const KeyBinding bindings[] = {
	{ "^S", "apply", N_("apply"), submit, NULL, FOOTER_ALWAYS },
	{ "^R", "reload", N_("reload"), reload, NULL, FOOTER_USUAL },
	{ "Esc", "back", N_("back"), app_close, NULL, FOOTER_ALWAYS },
	{ 0 },
};

static void environment_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "environment", N_("Environment file"), bindings };
	EnvView *view = self;

	if (!view->applying) {
		form_keys(view->form, keys);
		keys_add(keys, &keymap, view);
	}
	pane_keys(view->pane, keys);
}

static void environment_draw(void *self, Canvas canvas)
{
	EnvView *view = self;
	const Canvas left =
		canvas_take_left(&canvas, CLAMP(canvas.width / 3, NARROWEST_FORM, WIDEST_FORM));

	form_draw(view->form, canvas_box(left, ENV_FILE_NAME, !view->applying));
	if (view->applying)
		canvas_recede(left);
	pane_draw(view->pane, canvas_box(canvas, view->title, view->applying));
}

static char *environment_command(void *self)
{
	const Reading *latest = ((const EnvView *)self)->latest;
	GString *command = g_string_new(PACKAGE " env create");

	for (size_t i = 0; latest && i < kit_values_count(latest->values); i++) {
		const KitValue *each = kit_values_at(latest->values, i);
		g_autofree char *pair = g_strconcat(each->name, "=", each->value, NULL);
		text_add_shell_word(command, "--env-arg", pair);
	}
	return g_string_free(command, FALSE);
}

static void environment_close(void *self)
{
	EnvView *view = self;

	g_clear_handle_id(&view->pause, g_source_remove);
	g_clear_pointer(&view->latest, release);
	form_free(view->form);
	release(view->declared);
	pane_free(view->pane);
}

bool environment_is_here(const void *view)
{
	return access(ENV_FILE_NAME, F_OK) == 0;
}

void environment_open(void *view)
{
	static const ViewOps ops = {
		.size = sizeof(EnvView),
		.keys = environment_keys,
		.draw = environment_draw,
		.command = environment_command,
		.close = environment_close,
	};
	EnvView *opened = app_push(((View *)view)->app, &ops);

	opened->form = form_new(&opened->view, on_edit);
	opened->pane = pane_new();
	reload(opened);
}
