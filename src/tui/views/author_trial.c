#include "tui/views/author_trial.h"

#include "base/text.h"
#include "core/author/replay.h"
#include "core/author/trial.h"
#include "core/policy/questions.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/author_patch.h"
#include "tui/widgets/form.h"

enum {
	FORM_WIDTH = 36,
};

static const char *const verbs[] = { "learn", "test", "replay" };
static const char *const titles[] = { N_("Learn"), N_("Test"), N_("Replay") };

/* All that the worker touches. */
typedef struct {
	AuthorTrial kind;
	Arena *arena;
	const char *argv[4];
	TrialOptions options;
	Report *report;
} Run;

typedef struct {
	View view;
	AuthorTrial kind;
	Kit *kit;
	Form *form;
	Pane *log;
	char *name;	    /* of the sandbox, while there is one */
	Question *question; /* its oldest; it stays until it is answered, so no key hits another */
	bool stale;
	Patch *patch;
} TrialView;

static const char *typed(const TrialView *view, const char *id)
{
	return form_field_value(form_find(view->form, id));
}

static bool work(void *data, Job *job, GError **error)
{
	Run *run = data;
	run->report = run->kind == AUTHOR_REPLAY
			      ? replay_kit(run->options.kit, NULL, NULL, job, error)
			      : (run->kind == AUTHOR_LEARN ? trial_learn
							   : trial_test)(&run->options, job, error);
	return run->report != NULL;
}

static void write_line(const TrialView *view, Role role, const char *mark, const char *text)
{
	pane_reveal_start(view->log);
	pane_printf(view->log, role, "%s ", mark);
	pane_hang(view->log);
	pane_printf(view->log, role, "%s\n", text);
	pane_reveal_end(view->log);
}

static void on_progress(void *self, JobEvent event, const char *text)
{
	if (event != JOB_DETAIL)
		write_line(self, event == JOB_STEP ? ROLE_MUTED : ROLE_WARNING,
			   event == JOB_STEP ? "·" : "!", text);
}

static void end_run(TrialView *view)
{
	g_clear_pointer(&view->name, g_free);
	g_clear_pointer(&view->question, question_free);
}

static void on_done(void *self, void *data)
{
	static const Role roles[] = { ROLE_GOOD, ROLE_BAD, ROLE_WARNING };
	TrialView *view = self;
	Report *report = ((Run *)data)->report;

	end_run(view);
	pane_reset(view->log);
	LIST_EACH(finding, report->findings) {
		write_line(view, roles[finding->level], finding_mark(finding), finding->text);
		if (finding->detail)
			write_line(view, ROLE_MUTED, " ", finding->detail);
	}
	view->patch = g_steal_pointer(&report->patch);
	if (view->patch) {
		pane_reveal_start(view->log);
		pane_heading(view->log, _("The rules to add"));
		author_patch_show(view->log, view->patch);
		pane_reveal_end(view->log);
	}
	app_say(view->view.app, report->failures ? ROLE_BAD : ROLE_GOOD, "%s",
		report->failures ? _("Done, with failures.") : _("Done, with no failure."));
}

static void on_failure(void *self, void *data, const GError *error)
{
	end_run(self);
	write_line(self, ROLE_BAD, "✗", error->message);
}

static void free_run(void *data)
{
	Run *run = data;
	g_clear_pointer(&run->report, report_free);
	arena_free(run->arena);
}

static void start(void *self)
{
	static const TaskOps ops = { work, on_progress, on_done, on_failure, free_run };
	TrialView *view = self;
	Arena *arena = arena_new();
	Run *run = arena_make(arena, Run);
	KitValues *values = kit_values_new();

	arena_defer(arena, (GDestroyNotify)kit_values_free, values);
	LIST_EACH(arg, view->kit->args)
		kit_values_set(values, view->kit->source.handle, arg->name, typed(view, arg->name));
	view->name = trial_name();
	*run = (Run){ view->kind,
		      arena,
		      { "sh", "-c", arena_strdup(arena, typed(view, "-command")) } };
	run->options = (TrialOptions){ arena_strdup(arena, view->kit->source.reference),
				       { .workload = arena_strdup(arena, typed(view, "-on")),
					 .values = values,
					 .name = arena_strdup(arena, view->name) },
				       run->argv[2] ? run->argv : NULL,
				       .leaves_questions = true };
	g_clear_pointer(&view->patch, patch_free);
	pane_reset(view->log);
	task_start(view, &ops, run, "%s", _(titles[view->kind]));
}

static void trial_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	((TrialView *)self)->stale |= kind == CHANGE_QUESTIONS;
}

static void trial_update(void *self)
{
	TrialView *view = self;
	if (!view->stale || !view->name || view->question)
		return;
	g_autoptr(GPtrArray) questions = questions_list(NULL, NULL);

	view->stale = false;
	for (unsigned i = 0; questions && i < questions->len && !view->question; i++)
		if (g_strcmp0(((Question *)questions->pdata[i])->sandbox, view->name) == 0)
			view->question = g_ptr_array_steal_index(questions, i);
}

static bool send_allow(void *question, Job *job, GError **error)
{
	return question_answer(question, ANSWER_ALLOW, error);
}

static bool send_refusal(void *question, Job *job, GError **error)
{
	return question_answer(question, ANSWER_DISMISS, error);
}

static void on_answered(void *self, void *data)
{
	((TrialView *)self)->stale = true;
}

static void answer(TrialView *view, bool yes)
{
	static const TaskOps ops[] = {
		{ send_refusal, .done = on_answered, .free = (GDestroyNotify)question_free },
		{ send_allow, .done = on_answered, .free = (GDestroyNotify)question_free }
	};

	write_line(view, yes ? ROLE_GOOD : ROLE_BAD, yes ? "✓" : "✗", view->question->pattern);
	view->stale = false;
	task_start_quietly(view, &ops[yes], g_steal_pointer(&view->question));
}

static void allow(void *self)
{
	answer(self, true);
}

static void refuse(void *self)
{
	answer(self, false);
}

static void write_patch(void *self)
{
	if (author_patch_write(((View *)self)->app, ((TrialView *)self)->patch))
		app_close(self);
}

static bool is_asked(const void *self)
{
	return ((const TrialView *)self)->question != NULL;
}

static bool has_patch(const void *self)
{
	return ((const TrialView *)self)->patch != NULL;
}

static bool is_idle(const void *self)
{
	return !((const TrialView *)self)->name;
}

static bool shows_form(const TrialView *view)
{
	return is_idle(view) && !view->patch && view->kind != AUTHOR_REPLAY;
}

static void trial_keys(void *self, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "a", "allow", N_("allow"), allow, is_asked, FOOTER_ALWAYS },
		{ "d", "refuse", N_("refuse"), refuse, is_asked, FOOTER_ALWAYS },
		{ "w", "write", N_("write to the kit"), write_patch, has_patch, FOOTER_ALWAYS },
		{ "^S", "run", N_("run"), start, is_idle, FOOTER_ALWAYS },
		{ "Esc", "back", N_("back"), app_close, is_idle, FOOTER_ALWAYS },
		{ 0 },
	};
	static const Keymap keymap = { "kit-trial", N_("Learn, test and replay"), bindings };
	TrialView *view = self;

	if (shows_form(view))
		form_keys(view->form, keys);
	keys_add(keys, &keymap, view);
	pane_keys(view->log, keys);
}

static void trial_draw(void *self, Canvas canvas)
{
	TrialView *view = self;
	const Question *question = view->question;

	if (shows_form(view))
		form_draw(view->form, canvas_box(canvas_take_left(&canvas, FORM_WIDTH),
						 view->kit->source.handle, true));
	if (question) {
		g_autofree char *request =
			rule_format(question->pattern, question->method, question->path);
		Canvas line = canvas_box(canvas_take_bottom(&canvas, 3), _("Allow this?"), true);
		canvas_write_right(&line, ROLE_MUTED, policy_phase_names[question->phase]);
		canvas_write_tail(&line, ROLE_WARNING, request);
	}
	pane_draw(view->log,
		  canvas_box(canvas, _(titles[view->kind]), !question && !shows_form(view)));
}

static void add_option(GString *command, const char *before, const char *name, const char *value)
{
	g_autofree char *word = value ? text_shell_word(value) : NULL;
	if (word)
		g_string_append_printf(command, " %s%s%s%s", before, name, *name ? "=" : "", word);
}

static char *trial_command(void *self)
{
	const TrialView *view = self;
	GString *command = g_string_new("kitbox kit ");

	add_option(g_string_append(command, verbs[view->kind]), "", "",
		   view->kit->source.reference);
	add_option(command, "--on ", "", typed(view, "-on"));
	LIST_EACH(arg, view->kit->args)
		add_option(command, "--kit-arg ", arg->name, typed(view, arg->name));
	add_option(command, "-- sh -c ", "", typed(view, "-command"));
	return g_string_free(command, FALSE);
}

static void trial_close(void *self)
{
	TrialView *view = self;

	end_run(view);
	g_clear_pointer(&view->patch, patch_free);
	form_free(view->form);
	pane_free(view->log);
	kit_free(view->kit);
}

static void judge(void *self, FormField *field)
{
	const KitArg *arg = form_field_spec(field)->data;
	g_autoptr(GError) error = NULL;
	const KitArgState state =
		arg ? kit_arg_check(arg, form_field_value(field), NULL, &error) : KIT_ARG_VALID;

	form_field_judge(field,
			 !error			    ? FORM_FINE
			 : state == KIT_ARG_INVALID ? FORM_WRONG
						    : FORM_UNFINISHED,
			 error ? error->message : NULL, -1);
}

static void offer_choices(void *self, const FormField *field, Menu *menu)
{
	for (const char *const *choice = ((const KitArg *)form_field_spec(field)->data)->choices;
	     *choice; choice++)
		menu_add(menu, *choice, NULL);
}

void author_trial_open(App *app, const Kit *kit, AuthorTrial kind)
{
	static const ViewOps ops = { .size = sizeof(TrialView),
				     .keys = trial_keys,
				     .draw = trial_draw,
				     .changed = trial_changed,
				     .update = trial_update,
				     .command = trial_command,
				     .close = trial_close };
	TrialView *view = app_push(app, &ops);

	view->kind = kind;
	view->kit = kit_ref(kit);
	view->log = pane_new();
	view->form = form_new(&view->view, judge);
	form_begin(view->form);
	LIST_EACH(arg, kit->args)
		form_add(view->form, &(FormSpec){ arg->choices ? FORM_CHOICE : FORM_TEXT, arg->name,
						  arg->name, arg->description, arg->default_value,
						  .required = arg->required, .offer = offer_choices,
						  .data = arg });
	form_add(view->form, &(FormSpec){ FORM_TEXT, "-command", _("Command"),
					  _("Run after the hooks, by sh -c") });
	form_add(view->form,
		 &(FormSpec){ FORM_TEXT, "-on", _("Workload"),
			      _("By default the kit's required agent, or else shell") });
	form_add(view->form, &(FormSpec){ FORM_BUTTON, "-run", _("Run"), .press = start });
	form_end(view->form);
	if (kind == AUTHOR_REPLAY)
		start(view);
	else
		pane_printf(view->log, ROLE_MUTED, "%s\n",
			    kind == AUTHOR_LEARN ? _("Runs the kit in a throwaway sandbox, asks "
						     "about each new host, and offers the rules.")
						 : _("Boots the kit under deny-all, and checks its "
						     "hooks, variables, files and traffic."));
}
