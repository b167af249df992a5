#include "tui/views/create.h"

#include "core/sandbox/create.h"
#include "core/sandbox/workspace.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/create_arguments.h"
#include "tui/views/create_preview.h"
#include "tui/views/environment.h"
#include "tui/views/format.h"
#include "tui/views/sandboxes.h"
#include "tui/views/values_file.h"
#include "tui/widgets/dialog.h"

enum {
	NARROWEST_FORM = 37,
	WIDEST_FORM = 68,
};

typedef enum {
	STAGE_EDITING,
	STAGE_CREATING,
	STAGE_FAILED, /* editing again, with the failure in place of the preview */
} Stage;

typedef struct {
	CreateFields fields;
	CreatePreview *preview;
	bool edited;
	Stage stage;
	Pane *progress;
	char *detail; /* of the present step */
} Create;

typedef struct {
	CreateAnswers *answers;
	Sandbox *sandbox;
} Making;

static App *app_of(const Create *view)
{
	return view->fields.view.app;
}

static void create_update(void *self)
{
	Create *view = self;
	CreateFields *fields = &view->fields;
	if (!create_fields_update(fields))
		return;

	const KitArg *arg = create_field_argument(form_focused(fields->form));
	create_preview_update(view->preview, fields->shelf,
			      (const char *const *)fields->references->pdata,
			      fields->answers->request.values, arg ? arg->name : NULL);
}

static void on_edit(void *self, FormField *field)
{
	Create *view = self;

	create_fields_follow(&view->fields, field);
	view->edited = true;
	view->stage = STAGE_EDITING;
}

static bool make(void *data, Job *job, GError **error)
{
	Making *making = data;
	g_autoptr(SandboxDraft) draft =
		create_answers_load(making->answers, error)
			? sandbox_draft_new(&making->answers->request, job, error)
			: NULL;

	making->sandbox = draft ? sandbox_create(draft, job, error) : NULL;
	return making->sandbox != NULL;
}

static void on_progress(void *self, JobEvent event, const char *text)
{
	Create *view = self;

	g_clear_pointer(&view->detail, g_free);
	if (event == JOB_DETAIL)
		view->detail = g_strdup(text);
	else if (event == JOB_WARNING)
		pane_note(view->progress, ROLE_WARNING, "!", text);
	else
		pane_note(view->progress, ROLE_TEXT, "·", text);
}

static void on_made(void *self, void *data)
{
	Create *view = self;
	const Sandbox *sandbox = ((Making *)data)->sandbox;

	/* A user who has turned to something else is not pulled away from it. */
	if (app_is_in_front(view))
		sandboxes_reveal(app_of(view), sandbox->id);
	app_close(view);
	app_say(app_of(view), ROLE_GOOD, _("Created %s."), sandbox->name);
}

static void on_failure(void *self, void *data, const GError *error)
{
	Create *view = self;
	view->stage = error_is(error, ERROR_CANCELLED) ? STAGE_EDITING : STAGE_FAILED;
	pane_note(view->progress, ROLE_BAD, "✗", error->message);
}

static void free_making(void *data)
{
	Making *making = data;
	create_answers_free(making->answers);
	g_clear_pointer(&making->sandbox, sandbox_free);
	g_free(making);
}

static void submit(void *self)
{
	static const TaskOps ops = { make, on_progress, on_made, on_failure, free_making };
	Create *view = self;
	CreateAnswers *answers = create_fields_accept(&view->fields, submit);
	if (!answers)
		return;

	Making *making = g_new0(Making, 1);
	making->answers = answers;
	view->stage = STAGE_CREATING;
	pane_reset(view->progress);
	g_clear_pointer(&view->detail, g_free);
	task_start(view, &ops, making, _("Creating the sandbox"));
}

static void on_leave_answer(void *self, bool yes)
{
	if (yes)
		app_close(self);
}

static void leave(void *self)
{
	Create *view = self;

	if (view->edited)
		dialog_confirm(app_of(view),
			       &(Confirmation){ _("Leave the form"),
						_("Discard what you have filled in?"),
						.answered = on_leave_answer, .data = view });
	else
		app_close(view);
}

static void reload_kits(void *self)
{
	Create *view = self;
	kit_shelf_reload(view->fields.shelf);
	view->stage = STAGE_EDITING;
}

static void on_values(void *self, KitValues *values)
{
	Create *view = self;
	const KitValue *stray = create_arguments_preset(&view->fields, values);

	if (stray)
		app_say(app_of(view), ROLE_WARNING,
			_("Loaded, but none of these kits has the argument %s%s%s."),
			stray->handle ? stray->handle : "", stray->handle ? "." : "", stray->name);
	create_fields_outdate(view);
	view->edited = true;
}

static void load_values(void *self)
{
	values_file_load(self, on_values);
}

static void save_values(void *self)
{
	values_file_save(self, ((Create *)self)->fields.answers->request.values);
}

static void save_environment(void *self)
{
	Create *view = self;
	CreateAnswers *answers = create_fields_accept(&view->fields, save_environment);

	if (answers && answers->env_files && *answers->env_files)
		app_say(app_of(view), ROLE_WARNING, _("an environment file has nothing like %s"),
			"--env-file");
	else if (answers)
		environment_save(app_of(view), &answers->request, view->fields.shelf);
	g_clear_pointer(&answers, create_answers_free);
}

static const KeyBinding bindings[] = {
	{ "^S", "create", N_("create"), submit, NULL, FOOTER_ALWAYS },
	{ "F3", "load-values", N_("load values"), load_values, NULL, FOOTER_SPARE },
	{ "F4", "save-values", N_("save values"), save_values, NULL, FOOTER_SPARE },
	{ "F5", "save-environment", N_("save as sbxenv.yaml"), save_environment, NULL,
	  FOOTER_SPARE },
	{ "^R", "reload", N_("reload kits"), reload_kits, NULL, FOOTER_SPARE },
	{ "Esc", "back", N_("back"), leave, NULL, FOOTER_ALWAYS },
	{ 0 },
};

static void create_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "create", N_("New sandbox"), bindings };
	Create *view = self;

	if (view->stage != STAGE_CREATING) {
		form_keys(view->fields.form, keys);
		keys_add(keys, &keymap, view);
	}
	if (view->stage == STAGE_EDITING)
		create_preview_keys(view->preview, keys);
	else
		pane_keys(view->progress, keys);
}

static void draw_progress(Create *view, Canvas canvas)
{
	const bool creating = view->stage == STAGE_CREATING;
	Canvas inside = canvas_box(canvas, creating ? _("Creating") : _("Not created"), creating);

	if (creating) {
		const int rows = MIN(pane_height(view->progress, inside.width), inside.height - 1);
		Canvas line = canvas_row(inside, rows);
		canvas_printf(&line, ROLE_ACCENT, "%s ", task_spinner(app_of(view)));
		canvas_write(&line, ROLE_MUTED, view->detail ? view->detail : "");
		canvas_take_bottom(&inside, 1);
	}
	pane_draw(view->progress, inside);
}

static void create_draw(void *self, Canvas canvas)
{
	Create *view = self;
	const bool creating = view->stage == STAGE_CREATING;
	const Canvas left =
		canvas_take_left(&canvas, CLAMP(canvas.width * 2 / 5, NARROWEST_FORM, WIDEST_FORM));

	form_draw(view->fields.form, canvas_box(left, _("New sandbox"), !creating));
	if (creating)
		canvas_recede(left);
	if (view->stage == STAGE_EDITING)
		create_preview_draw(view->preview, canvas);
	else
		draw_progress(view, canvas);
}

static char *create_command(void *self)
{
	const CreateAnswers *answers = ((Create *)self)->fields.answers;
	g_autofree char *start = request_command(&answers->request);
	GString *command = g_string_new(start);

	create_answers_add_options(answers, command);
	return g_string_free(command, FALSE);
}

static void create_close(void *self)
{
	Create *view = self;

	create_fields_clear(&view->fields);
	create_preview_free(view->preview);
	pane_free(view->progress);
	g_free(view->detail);
}

static const char *create_loss(void *self)
{
	return ((Create *)self)->edited ? _("Discard the form that you have filled in, and quit?")
					: NULL;
}

static Create *open_form(App *app)
{
	static const ViewOps ops = {
		.size = sizeof(Create),
		.keys = create_keys,
		.draw = create_draw,
		.update = create_update,
		.command = create_command,
		.loss = create_loss,
		.close = create_close,
	};
	Create *view = app_push(app, &ops);

	create_fields_init(&view->fields, on_edit);
	view->fields.button = _("Create");
	view->fields.submit = submit;
	view->preview = create_preview_new(app);
	view->progress = pane_new();
	return view;
}

void create_open(App *app, const char *workload, const char *mixin)
{
	Create *view = open_form(app);

	g_ptr_array_add(view->fields.references, g_strdup(workload ? workload : KIT_SHELL));
	if (mixin)
		g_ptr_array_add(view->fields.references, g_strdup(mixin));
	view->fields.seeking_argument = workload || mixin;
}

static void copy_machine(Form *form, const Sandbox *sandbox)
{
	g_autofree char *spec = sandbox->workspace_count == 0 ? NULL
				: sandbox->setup.branch ? g_strdup(sandbox->workspaces->source)
							: workspace_format(sandbox->workspaces);
	g_autofree char *workspace = spec ? format_path(spec) : NULL;
	g_autofree char *cpus = g_strdup_printf("%u", sandbox->cpus);
	g_autofree char *memory = g_strdup_printf("%" G_GUINT64_FORMAT "m", sandbox->memory >> 20);

	form_field_set(form_find(form, "workspace"), workspace);
	form_field_set(form_find(form, "cpus"),
		       sandbox->cpus == request_default_cpus() ? NULL : cpus);
	form_field_set(form_find(form, "memory"),
		       sandbox->memory == request_default_memory() ? NULL : memory);
}

void create_open_again(App *app, const Sandbox *sandbox)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, &error);
	if (!plan) {
		app_fail(app, error);
		return;
	}

	Create *view = open_form(app);
	LIST_EACH(kit, plan->kits)
		g_ptr_array_add(view->fields.references, kit_shelf_reference(kit));
	create_fields_declare(&view->fields);
	create_arguments_preset(&view->fields, plan_values(plan));
	copy_machine(view->fields.form, sandbox);
	create_fields_copy_mode(&view->fields, &sandbox->setup);
	view->fields.seeking_argument = true;
}
