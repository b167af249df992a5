#include "tui/views/create_fields.h"

#include <string.h>

#include "base/text.h"
#include "core/sandbox/variables.h"
#include "core/sandbox/workspace.h"
#include "tui/app.h"
#include "tui/views/create_arguments.h"
#include "tui/views/create_options.h"
#include "tui/views/format.h"

/* A kit's field is "kit:REFERENCE". */
#define KIT_ID "kit:"

/* With their spaces, no branch can have these names. */
#define AS_IT_IS _("the directory itself")
#define AS_CLONE _("a private clone")
#define AS_BRANCH _("a new branch")

static const char *const *references(const CreateFields *fields)
{
	return (const char *const *)fields->references->pdata;
}

static void offer_workloads(void *owner, const FormField *field, Menu *menu)
{
	kit_shelf_offer(((CreateFields *)owner)->shelf, menu, true, NULL);
}

static void offer_mixins(void *owner, const FormField *field, Menu *menu)
{
	kit_shelf_offer(((CreateFields *)owner)->shelf, menu, false, references(owner));
}

static void declare_kits(CreateFields *fields)
{
	FormSpec spec = { FORM_CHOICE,
			  "workload",
			  _("Workload"),
			  _("The agent and its image."),
			  .invitation = _("type a name or a path"),
			  .offer = offer_workloads };

	form_field_set(form_add(fields->form, &spec), references(fields)[0]);
	spec.label = _("Mixins");
	spec.help = NULL;
	spec.offer = offer_mixins;
	for (const char *const *mixin = references(fields) + 1; *mixin; mixin++) {
		g_autofree char *id = g_strconcat(KIT_ID, *mixin, NULL);
		spec.id = id;
		form_field_set(form_add(fields->form, &spec), *mixin);
		spec.label = "";
	}
	spec.id = KIT_ID;
	spec.placeholder = _("+ add a kit");
	spec.help = _("A mixin adds hosts, files and hooks.");
	form_field_set(form_add(fields->form, &spec), NULL);
}

static void offer_modes(void *owner, const FormField *field, Menu *menu)
{
	menu_add(menu, AS_IT_IS, NULL);
	menu_add(menu, AS_CLONE, NULL);
	menu_add(menu, AS_BRANCH, NULL);
}

static void declare_mode(Form *form)
{
	form_add(form,
		 &(FormSpec){ FORM_CHOICE, "mode", _("Work in"), NULL, AS_IT_IS,
			      .invitation = _("type a branch's name"), .offer = offer_modes });
}

void create_fields_copy_mode(CreateFields *fields, const WorkspaceSetup *setup)
{
	create_fields_declare(fields);
	if (setup->mode != WORKSPACE_DIRECT)
		form_field_set(form_find(fields->form, "mode"),
			       setup->mode == WORKSPACE_CLONE ? AS_CLONE : AS_BRANCH);
}

static void declare_machine(CreateFields *fields)
{
	g_autofree char *cpus = g_strdup_printf("%u", request_default_cpus());
	g_autofree char *memory = format_size(request_default_memory());
	const FormSpec specs[] = {
		{ FORM_TEXT, "name", _("Name"), NULL, _("chosen for you") },
		{ FORM_TEXT, "workspace", _("Workspace"),
		  _("A directory that the sandbox may read and write, such as \".\". End it with "
		    ":ro "
		    "for reading only."),
		  _("none") },
		{ FORM_TEXT, "cpus", _("CPUs"), NULL, cpus },
		{ FORM_TEXT, "memory", _("Memory"), _("Such as 512m or 8g."), memory },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
		const FormField *field = form_add(fields->form, &specs[i]);
		if (g_str_equal(specs[i].id, "workspace") && form_field_value(field))
			declare_mode(fields->form);
	}
}

void create_fields_declare(CreateFields *fields)
{
	form_begin(fields->form);
	declare_kits(fields);
	declare_machine(fields);
	create_arguments_declare(fields);
	if (fields->own) {
		FormSpec own = *fields->own;
		own.label = _(own.label);
		own.help = _(own.help);
		form_add(fields->form, &own);
	}
	create_options_declare(fields);
	form_add(fields->form,
		 &(FormSpec){ FORM_BUTTON, "submit", fields->button, .press = fields->submit });
	form_end(fields->form);
}

/* Takes an edit of @field into the references. True if the fields must be declared again. */
static bool follow(CreateFields *fields, FormField *field)
{
	const char *id = form_field_spec(field)->id;
	const char *value = form_field_value(field);
	const bool workload = g_str_equal(id, "workload");
	unsigned index = 0;

	if (g_str_equal(id, "workspace"))
		return !value != !form_find(fields->form, "mode");
	if (!workload && !g_str_has_prefix(id, KIT_ID))
		return create_arguments_follow(fields, field);
	if (workload || g_ptr_array_find_with_equal_func(fields->references, id + strlen(KIT_ID),
							 g_str_equal, &index))
		g_ptr_array_remove_index(fields->references, index);
	else
		index = fields->references->len;

	g_autofree char *reference = value ? format_expand_home(value) : g_strdup(KIT_SHELL);
	if (workload || (value && !g_strv_contains(references(fields), reference)))
		g_ptr_array_insert(fields->references, (int)index, g_steal_pointer(&reference));
	return true;
}

/* Takes @error, which is NULL if the field is fine. */
static void judge(FormField *field, FormVerdict otherwise, GError *error)
{
	form_field_judge(field, error ? otherwise : FORM_FINE, error ? error->message : NULL, -1);
	g_clear_error(&error);
}

static void read_name(FormField *field, CreateAnswers *answers)
{
	const char *name = form_field_value(field);
	GError *error = NULL;

	if (name && request_check_name(name, &error))
		sandbox_check_name_free(name, &error);
	answers->request.name = arena_strdup(answers->arena, name);
	g_autofree char *longer = g_strconcat(name ? name : "", "0", NULL);
	judge(field, request_check_name(longer, NULL) ? FORM_UNFINISHED : FORM_WRONG, error);
}

static void read_workspace(FormField *field, CreateAnswers *answers)
{
	GError *error = NULL;

	if (form_field_value(field)) {
		g_autofree char *path = format_expand_home(form_field_value(field));
		answers->request.workspaces =
			arena_strdupv(answers->arena, (const char *const[]){ path, NULL });
		G_GNUC_UNUSED g_autoptr(GArray) shares =
			workspace_parse_all(answers->request.workspaces, &error);
	}
	judge(field, error_is(error, ERROR_NOT_FOUND) ? FORM_UNFINISHED : FORM_WRONG, error);
}

static void read_mode(const FormField *field, CreateAnswers *answers)
{
	const char *mode = field ? form_field_value(field) : NULL;
	if (!mode || g_str_equal(mode, AS_IT_IS))
		return;
	answers->request.clone = g_str_equal(mode, AS_CLONE);
	if (!answers->request.clone)
		answers->request.branch =
			g_str_equal(mode, AS_BRANCH) ? "auto" : arena_strdup(answers->arena, mode);
}

static void read_cpus(FormField *field, CreateAnswers *answers)
{
	const char *text = form_field_value(field);
	GError *error = NULL;
	guint64 cpus = 0;

	if (text && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT, &cpus, NULL))
		error_set(&error, ERROR_INVALID, _("not a whole number"));
	else if (text)
		request_check_resources((unsigned)cpus, request_default_memory(), &error);
	answers->request.cpus = (unsigned)cpus;
	judge(field, FORM_WRONG, error);
}

static void read_memory(FormField *field, CreateAnswers *answers)
{
	GError *error = NULL;
	const char *text = form_field_value(field);

	if (text && text_parse_size(text, &answers->request.memory, &error))
		request_check_resources(1, answers->request.memory, &error);
	/* A number with no unit yet is too small, but on its way. */
	judge(field, text && !text[strspn(text, "0123456789.")] ? FORM_UNFINISHED : FORM_WRONG,
	      error);
}

static void judge_kit(FormField *field, const ShelvedKit *shelved)
{
	if (!shelved)
		form_field_judge(field, FORM_UNFINISHED, _("loading"), -1);
	else if (shelved->kit)
		form_field_judge(field, FORM_FINE, NULL, -1);
	else
		form_field_judge(field, FORM_WRONG, _("this kit cannot be used"), -1);
}

static CreateAnswers *read_fields(CreateFields *fields)
{
	Arena *arena = arena_new();
	CreateAnswers *answers = arena_make(arena, CreateAnswers);
	const char *const *kits = arena_strdupv(arena, references(fields));
	KitValues *values = kit_values_new();

	arena_defer(arena, (GDestroyNotify)kit_values_free, values);
	*answers = (CreateAnswers){ arena, { kits[0], kits + 1, values } };
	for (size_t i = 0; kits[i]; i++)
		judge_kit(form_at(fields->form, i), kit_shelf_get(fields->shelf, kits[i]));
	create_arguments_read(fields, values);
	read_name(form_find(fields->form, "name"), answers);
	read_workspace(form_find(fields->form, "workspace"), answers);
	read_mode(form_find(fields->form, "mode"), answers);
	read_cpus(form_find(fields->form, "cpus"), answers);
	read_memory(form_find(fields->form, "memory"), answers);
	create_options_read(fields, answers);
	return answers;
}

void create_answers_free(CreateAnswers *answers)
{
	arena_free(answers->arena);
}

bool create_answers_load(CreateAnswers *answers, GError **error)
{
	if (!answers->request.env)
		return true;
	g_auto(GStrv) env = variables_load(answers->env_files, answers->request.env, error);
	if (env)
		answers->request.env = arena_strdupv(answers->arena, (const char *const *)env);
	return env != NULL;
}

void create_answers_add_options(const CreateAnswers *answers, GString *command)
{
	for (const char *const *file = answers->env_files; file && *file; file++)
		text_add_shell_word(command, "--env-file", *file);
}

void create_fields_outdate(void *self)
{
	CreateFields *fields = self;
	fields->declared = false;
}

void create_fields_follow(CreateFields *fields, FormField *field)
{
	fields->declared &= !follow(fields, field);
	fields->seeking_argument = false;
	fields->waiting = NULL;
	g_clear_pointer(&fields->answers, create_answers_free);
}

static void seek_argument(CreateFields *fields)
{
	const FormField *field = NULL;

	for (size_t i = 0; fields->seeking_argument && (field = form_at(fields->form, i)); i++) {
		if (create_field_argument(field)) {
			form_focus(fields->form, field);
			fields->seeking_argument = false;
		}
	}
}

bool create_fields_update(CreateFields *fields)
{
	if (!fields->declared) {
		create_fields_declare(fields);
		seek_argument(fields);
		fields->declared = true;
		g_clear_pointer(&fields->answers, create_answers_free);
	}
	if (fields->answers)
		return false;
	fields->answers = read_fields(fields);
	return true;
}

CreateAnswers *create_fields_accept(CreateFields *fields, void (*again)(void *view))
{
	fields->waiting = NULL;
	for (const char *const *kit = references(fields); *kit; kit++)
		if (!kit_shelf_get(fields->shelf, *kit))
			fields->waiting = again;
	if (fields->waiting)
		return NULL;

	const char *complaint = form_focus_fault(fields->form);
	if (!complaint)
		return read_fields(fields);

	const FormSpec *spec = form_field_spec(form_focused(fields->form));
	app_say(fields->view.app, ROLE_WARNING, "%s: %s", *spec->label ? spec->label : _("Mixins"),
		complaint);
	return NULL;
}

static void on_kits_loaded(void *self)
{
	CreateFields *fields = self;

	create_fields_outdate(fields);
	if (!fields->waiting)
		return;
	create_fields_update(fields);
	fields->waiting(fields);
	create_fields_outdate(fields);
}

void create_fields_init(CreateFields *fields, void (*changed)(void *view, FormField *field))
{
	fields->form = form_new(&fields->view, changed);
	fields->shelf = kit_shelf_new(&fields->view, on_kits_loaded);
	fields->references = g_ptr_array_new_null_terminated(2, g_free, true);
	fields->preset = kit_values_new();
}

void create_fields_clear(CreateFields *fields)
{
	g_clear_pointer(&fields->answers, create_answers_free);
	form_free(fields->form);
	kit_values_free(fields->preset);
	kit_shelf_free(fields->shelf);
	g_ptr_array_unref(fields->references);
}
