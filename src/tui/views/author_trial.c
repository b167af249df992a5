#include "tui/views/author_trial.h"

#include "base/text.h"
#include "core/author/replay.h"
#include "core/author/trial.h"
#include "core/policy/questions.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/author_patch.h"
#include "tui/views/create_fields.h"

enum {
	NARROWEST_FORM = 40,
	WIDEST_FORM = 68,
};

static const char *const verbs[] = { "learn", "test", "replay" };
static const char *const titles[] = { N_("Learn"), N_("Test"), N_("Replay") };

/* All that the worker touches. */
typedef struct {
	AuthorTrial kind;
	CreateAnswers *answers; /* the run lives in their arena */
	const char *argv[4];
	TrialOptions options;
	Report *report;
} Run;

typedef struct {
	CreateFields fields;
	AuthorTrial kind;
	Kit *kit;
	char *usual; /* the workload that needs no naming */
	Pane *log;
	char *name;	    /* of the sandbox, while there is one */
	Question *question; /* its oldest; it stays until it is answered, so no key hits another */
	bool stale;
	Patch *patch;
} TrialView;

static const FormSpec command_field = { FORM_TEXT, "command", N_("Command"),
					N_("Run after the hooks, by sh -c") };

static const char *typed_command(const TrialView *view)
{
	return form_field_value(form_find(view->fields.form, command_field.id));
}

/* What the form asks for, less what a trial adds by itself. */
static SandboxRequest request_of(const TrialView *view, const CreateAnswers *answers, Arena *arena)
{
	SandboxRequest request = answers->request;
	ARENA_LIST(const char *) others = { 0 };

	for (const char *const *kit = request.kits; *kit; kit++)
		if (!g_str_equal(*kit, view->kit->source.reference))
			*arena_append(arena, &others) = *kit;
	*arena_append(arena, &others) = NULL;
	request.kits = others.items;
	if (g_str_equal(request.workload, view->usual))
		request.workload = NULL;
	return request;
}

static bool work(void *data, Job *job, GError **error)
{
	Run *run = data;

	if (run->kind == AUTHOR_REPLAY) {
		run->report = replay_kit(run->options.kit, NULL, NULL, job, error);
	} else if (create_answers_load(run->answers, error)) {
		run->options.request.env = run->answers->request.env;
		run->report = (run->kind == AUTHOR_LEARN ? trial_learn : trial_test)(&run->options,
										     job, error);
	}
	return run->report != NULL;
}

static void on_progress(void *self, JobEvent event, const char *text)
{
	if (event != JOB_DETAIL)
		pane_note(((TrialView *)self)->log, event == JOB_STEP ? ROLE_MUTED : ROLE_WARNING,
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
		pane_note(view->log, roles[finding->level], finding_mark(finding), finding->text);
		if (finding->detail)
			pane_note(view->log, ROLE_MUTED, " ", finding->detail);
	}
	view->patch = g_steal_pointer(&report->patch);
	if (view->patch) {
		pane_reveal_start(view->log);
		pane_heading(view->log, _("The rules to add"));
		author_patch_show(view->log, view->patch, 0);
		pane_reveal_end(view->log);
	}
	app_say(view->fields.view.app, report->failures ? ROLE_BAD : ROLE_GOOD, "%s",
		report->failures ? _("Done, with failures.") : _("Done, with no failure."));
}

static void on_failure(void *self, void *data, const GError *error)
{
	end_run(self);
	pane_note(((TrialView *)self)->log, ROLE_BAD, "✗", error->message);
}

static void free_run(void *data)
{
	Run *run = data;
	g_clear_pointer(&run->report, report_free);
	create_answers_free(run->answers);
}

static void start(void *self)
{
	static const TaskOps ops = { work, on_progress, on_done, on_failure, free_run };
	TrialView *view = self;
	CreateAnswers *answers = view->kind == AUTHOR_REPLAY
					 ? g_steal_pointer(&view->fields.answers)
					 : create_fields_accept(&view->fields, start);
	if (!answers)
		return;

	Arena *arena = answers->arena;
	Run *run = arena_make(arena, Run);
	view->name = answers->request.name ? g_strdup(answers->request.name) : trial_name();
	*run = (Run){ view->kind,
		      answers,
		      { "sh", "-c", arena_strdup(arena, typed_command(view)) } };
	run->options = (TrialOptions){ arena_strdup(arena, view->kit->source.reference),
				       request_of(view, answers, arena),
				       run->argv[2] ? run->argv : NULL, .leaves_questions = true };
	run->options.request.name = arena_strdup(arena, view->name);
	g_clear_pointer(&view->patch, patch_free);
	pane_reset(view->log);
	task_start(view, &ops, run, "%s", _(titles[view->kind]));
}

static void trial_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	((TrialView *)self)->stale |= kind == CHANGE_QUESTIONS;
}

/* The required agent may come from an argument. True if the fields must follow it. */
static bool follow_workload(TrialView *view)
{
	GPtrArray *references = view->fields.references;
	g_autoptr(Arena) arena = arena_new();
	const char *usual = view->kit->kind == KIT_MIXIN
				    ? trial_workload(view->kit, view->fields.preset, arena)
				    : view->usual;
	if (g_str_equal(usual, view->usual) || !g_str_equal(references->pdata[0], view->usual))
		return false;

	g_free(view->usual);
	view->usual = g_strdup(usual);
	g_ptr_array_remove_index(references, 0);
	g_ptr_array_insert(references, 0, g_strdup(usual));
	create_fields_outdate(view);
	return true;
}

static void trial_update(void *self)
{
	TrialView *view = self;

	if (create_fields_update(&view->fields) && follow_workload(view))
		create_fields_update(&view->fields);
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

	pane_note(view->log, yes ? ROLE_GOOD : ROLE_BAD, yes ? "✓" : "✗", view->question->pattern);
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
		form_keys(view->fields.form, keys);
	keys_add(keys, &keymap, view);
	pane_keys(view->log, keys);
}

static void trial_draw(void *self, Canvas canvas)
{
	TrialView *view = self;
	const Question *question = view->question;

	if (shows_form(view))
		form_draw(view->fields.form,
			  canvas_box(canvas_take_left(&canvas, CLAMP(canvas.width * 2 / 5,
								     NARROWEST_FORM, WIDEST_FORM)),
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

static char *trial_command(void *self)
{
	const TrialView *view = self;
	GString *command = g_string_append(g_string_new("kitbox kit "), verbs[view->kind]);

	text_add_shell_word(command, NULL, view->kit->source.reference);
	if (view->kind != AUTHOR_REPLAY) {
		g_autoptr(Arena) arena = arena_new();
		const SandboxRequest request = request_of(view, view->fields.answers, arena);
		request_add_options(command, &request);
		create_answers_add_options(view->fields.answers, command);
		text_add_shell_word(command, "--on", request.workload);
		g_autofree char *script =
			typed_command(view) ? text_shell_word(typed_command(view)) : NULL;
		if (script)
			g_string_append_printf(command, " -- sh -c %s", script);
	}
	return g_string_free(command, FALSE);
}

static void trial_close(void *self)
{
	TrialView *view = self;

	end_run(view);
	g_clear_pointer(&view->patch, patch_free);
	create_fields_clear(&view->fields);
	g_free(view->usual);
	pane_free(view->log);
	kit_free(view->kit);
}

/* The kit that is tried is always among the references, and only once. */
static void hold_kit(TrialView *view)
{
	GPtrArray *references = view->fields.references;
	const char *own = view->kit->source.reference;
	bool held = false;

	for (unsigned i = 0; i < references->len; i++) {
		if (!g_str_equal(references->pdata[i], own))
			continue;
		if (held)
			g_ptr_array_remove_index(references, i);
		held = true;
	}
	if (!held)
		g_ptr_array_add(references, g_strdup(own));
}

static void on_edit(void *self, FormField *field)
{
	create_fields_follow(self, field);
	hold_kit(self);
}

static void fill_form(TrialView *view)
{
	CreateFields *fields = &view->fields;
	g_autoptr(Arena) arena = arena_new();

	create_fields_init(fields, on_edit);
	fields->own = &command_field;
	fields->button = _("Run");
	fields->submit = start;
	fields->seeking_argument = true;
	view->usual = g_strdup(view->kit->kind == KIT_MIXIN ? trial_workload(view->kit, NULL, arena)
							    : view->kit->source.reference);
	g_ptr_array_add(fields->references, g_strdup(view->usual));
	hold_kit(view);
	create_fields_update(fields);
	form_focus(fields->form, form_find(fields->form, command_field.id));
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
	fill_form(view);
	if (kind == AUTHOR_REPLAY)
		start(view);
	else
		pane_printf(view->log, ROLE_MUTED, "%s\n",
			    kind == AUTHOR_LEARN ? _("Runs the kit in a throwaway sandbox, asks "
						     "about each new host, and offers the rules.")
						 : _("Boots the kit under deny-all, and checks its "
						     "hooks, variables, files and traffic."));
}
