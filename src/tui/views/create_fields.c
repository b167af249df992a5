#include "tui/views/create_fields.h"

#include <string.h>

#include "base/text.h"
#include "core/sandbox/workspace.h"
#include "tui/views/format.h"

/* A kit's field is "kit:REFERENCE", and one of its arguments "arg:REFERENCE:NAME". */
#define KIT_ID "kit:"
#define ARGUMENT_ID "arg:"

static const char *const *references(const CreateFields *fields)
{
	return (const char *const *)fields->references->pdata;
}

static char *argument_id(const char *reference, const KitArg *arg)
{
	return g_strconcat(ARGUMENT_ID, reference, ":", arg->name, NULL);
}

const KitArg *create_field_argument(const FormField *field)
{
	const FormSpec *spec = form_field_spec(field);
	return g_str_has_prefix(spec->id, ARGUMENT_ID) ? spec->data : NULL;
}

static void offer_workloads(void *owner, const FormField *field, Menu *menu)
{
	kit_shelf_offer(((CreateFields *)owner)->shelf, menu, true, NULL);
}

static void offer_mixins(void *owner, const FormField *field, Menu *menu)
{
	kit_shelf_offer(((CreateFields *)owner)->shelf, menu, false, references(owner));
}

static void offer_choices(void *owner, const FormField *field, Menu *menu)
{
	const KitArg *arg = create_field_argument(field);

	for (const char *const *choice = arg->choices; *choice; choice++)
		menu_add(menu, *choice,
			 g_strcmp0(*choice, arg->default_value) ? NULL : _("default"));
	menu_select(menu, arg->default_value);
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

	for (size_t i = 0; i < G_N_ELEMENTS(specs); i++)
		form_add(fields->form, &specs[i]);
}

static char *describe_argument(const KitArg *arg)
{
	GString *help = g_string_new(arg->description);

	if (arg->pattern_text && !arg->choices)
		g_string_append_printf(g_string_append_c(help, '\n'), _("Pattern: %s"),
				       arg->pattern_text);
	if (arg->env)
		g_string_append_printf(g_string_append_c(help, '\n'), _("Sets $%s."), arg->env);
	return g_strstrip(g_string_free(help, false));
}

static void declare_argument(Form *form, const char *reference, const KitArg *arg)
{
	g_autofree char *id = argument_id(reference, arg);
	g_autofree char *help = describe_argument(arg);
	g_autofree char *fallback =
		arg->default_value ? g_strdup_printf(_("%s (default)"), arg->default_value) : NULL;

	form_add(form,
		 &(FormSpec){ arg->choices ? FORM_CHOICE : FORM_TEXT, id, arg->name, help,
			      fallback ? g_strchug(fallback) : NULL, .required = arg->required,
			      .offer = offer_choices, .data = arg });
}

static const Kit *loaded_kit(const CreateFields *fields, const char *reference)
{
	const ShelvedKit *shelved = kit_shelf_get(fields->shelf, reference);
	return shelved ? shelved->kit : NULL;
}

static void declare_arguments(CreateFields *fields, const char *reference)
{
	const Kit *kit = loaded_kit(fields, reference);
	g_autofree char *heading_id = g_strconcat("heading:", reference, NULL);

	for (size_t i = 0; kit && i < kit->args.count; i++) {
		if (kit->args.items[i].build_arg)
			continue;
		if (!form_find(fields->form, heading_id))
			form_add(fields->form, &(FormSpec){ FORM_HEADING, heading_id,
							    kit->source.handle, kit->description });
		declare_argument(fields->form, reference, &kit->args.items[i]);
	}
}

void create_fields_declare(CreateFields *fields)
{
	form_begin(fields->form);
	declare_kits(fields);
	declare_machine(fields);
	for (const char *const *reference = references(fields); *reference; reference++)
		declare_arguments(fields, *reference);
	form_add(fields->form,
		 &(FormSpec){ FORM_BUTTON, "create", _("Create"), .press = fields->submit });
	form_end(fields->form);
}

/* As a shell would read it. */
static char *expand_home(const char *path)
{
	const bool at_home = path[0] == '~' && (!path[1] || strchr("/:", path[1]));
	return at_home ? g_strconcat(g_get_home_dir(), path + 1, NULL) : g_strdup(path);
}

bool create_fields_follow(CreateFields *fields, FormField *field)
{
	const char *id = form_field_spec(field)->id;
	const char *value = form_field_value(field);
	const bool workload = g_str_equal(id, "workload");
	unsigned index = 0;

	if (!workload && !g_str_has_prefix(id, KIT_ID))
		return false;
	if (workload || g_ptr_array_find_with_equal_func(fields->references, id + strlen(KIT_ID),
							 g_str_equal, &index))
		g_ptr_array_remove_index(fields->references, index);
	else
		index = fields->references->len;

	g_autofree char *reference = value ? expand_home(value) : g_strdup(KIT_SHELL);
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
		g_autofree char *path = expand_home(form_field_value(field));
		answers->request.workspaces =
			arena_strdupv(answers->arena, (const char *const[]){ path, NULL });
		G_GNUC_UNUSED g_autoptr(GArray) shares =
			workspace_parse_all(answers->request.workspaces, &error);
	}
	judge(field, error_is(error, ERROR_NOT_FOUND) ? FORM_UNFINISHED : FORM_WRONG, error);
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

static void judge_argument(FormField *field, const KitArg *arg)
{
	const char *value = form_field_value(field);
	GError *error = NULL;
	size_t offset = 0;
	const KitArgState state = kit_arg_check(arg, value, &offset, &error);

	if (state == KIT_ARG_MISSING) {
		form_field_judge(field, FORM_UNFINISHED, _("a value is required"), -1);
	} else if (state == KIT_ARG_INCOMPLETE) {
		form_field_judge(field, FORM_UNFINISHED, _("not complete yet"), -1);
	} else if (state == KIT_ARG_INVALID && value && arg->pattern && !arg->choices &&
		   pattern_match(arg->pattern, value, NULL) == PATTERN_MISMATCH) {
		g_autofree char *character = g_utf8_substring(value + offset, 0, 1);
		g_autofree char *complaint =
			g_strdup_printf(_("cannot match from \"%s\", character %ld"), character,
					g_utf8_strlen(value, (gssize)offset) + 1);
		form_field_judge(field, FORM_WRONG, complaint, (gssize)offset);
	} else {
		judge(field, FORM_WRONG, g_steal_pointer(&error));
	}
	g_clear_error(&error);
}

static bool is_declared_twice(const CreateFields *fields, const char *name)
{
	unsigned count = 0;
	for (const char *const *reference = references(fields); *reference; reference++) {
		const Kit *kit = loaded_kit(fields, *reference);
		count += kit && kit_find_arg(kit, name);
	}
	return count > 1;
}

static void read_kit(CreateFields *fields, size_t index, KitValues *values)
{
	const char *reference = references(fields)[index];
	const Kit *kit = loaded_kit(fields, reference);

	judge_kit(form_at(fields->form, index), kit_shelf_get(fields->shelf, reference));
	for (size_t i = 0; kit && i < kit->args.count; i++) {
		const KitArg *arg = &kit->args.items[i];
		g_autofree char *id = argument_id(reference, arg);
		FormField *field = form_find(fields->form, id);
		if (!field)
			continue;
		judge_argument(field, arg);
		kit_values_set(values,
			       is_declared_twice(fields, arg->name) ? kit->source.handle : NULL,
			       arg->name, form_field_value(field));
	}
}

CreateAnswers *create_fields_read(CreateFields *fields)
{
	Arena *arena = arena_new();
	CreateAnswers *answers = arena_make(arena, CreateAnswers);
	const char *const *kits = arena_strdupv(arena, references(fields));
	KitValues *values = kit_values_new();

	arena_defer(arena, (GDestroyNotify)kit_values_free, values);
	*answers = (CreateAnswers){ arena, { kits[0], kits + 1, values } };
	for (size_t i = 0; kits[i]; i++)
		read_kit(fields, i, values);
	read_name(form_find(fields->form, "name"), answers);
	read_workspace(form_find(fields->form, "workspace"), answers);
	read_cpus(form_find(fields->form, "cpus"), answers);
	read_memory(form_find(fields->form, "memory"), answers);
	return answers;
}

void create_answers_free(CreateAnswers *answers)
{
	arena_free(answers->arena);
}
