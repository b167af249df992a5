#include "tui/views/create_arguments.h"

/* The ids are "arg:REFERENCE:NAME", with no reference for a shared one, and "scope:NAME". */
#define ARGUMENT_ID "arg:"
#define SCOPE_ID "scope:"

/* An argument as one kit declares it. */
typedef struct {
	const char *reference;
	const Kit *kit;
	const KitArg *arg;
} Declaration;

/* The Declarations of the loaded kits with this @name, or with NULL all, in order. */
static GArray *declarations(const CreateFields *fields, const char *name)
{
	GArray *found = g_array_new(false, false, sizeof(Declaration));

	for (size_t i = 0; i < fields->references->len; i++) {
		const char *reference = fields->references->pdata[i];
		const ShelvedKit *shelved = kit_shelf_get(fields->shelf, reference);
		const Kit *kit = shelved ? shelved->kit : NULL;
		const KitArg *named = kit && name ? kit_find_arg(kit, name) : NULL;
		const size_t count = name ? named != NULL : kit ? kit->args.count : 0;
		for (size_t j = 0; j < count; j++) {
			const Declaration declaration = { reference, kit,
							  named ? named : &kit->args.items[j] };
			if (!declaration.arg->build_arg)
				g_array_append_val(found, declaration);
		}
	}
	return found;
}

static const Declaration *at(const GArray *list, size_t index)
{
	return &g_array_index(list, Declaration, index);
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

static FormField *shared_field(const CreateFields *fields, const KitArg *arg)
{
	g_autofree char *id = argument_id("", arg);
	return form_find(fields->form, id);
}

static void offer_choices(void *owner, const FormField *field, Menu *menu)
{
	const KitArg *arg = create_field_argument(field);

	for (const char *const *choice = arg->choices; *choice; choice++)
		menu_add(menu, *choice,
			 g_strcmp0(*choice, arg->default_value) ? NULL : _("default"));
	menu_select(menu, arg->default_value);
}

static void offer_scopes(void *owner, const FormField *field, Menu *menu)
{
	menu_add(menu, _("once"), _("one value for all these kits"));
	menu_add(menu, _("per kit"), _("a field under each kit"));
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

static const char *preset_of(const CreateFields *fields, const Declaration *declaration)
{
	return kit_values_get(fields->preset, declaration->kit->source.handle,
			      declaration->arg->name);
}

/* Adds one field for the @count Declarations at @first. */
static void declare_field(CreateFields *fields, const Declaration *first, size_t count)
{
	const KitArg *arg = first->arg;
	bool required = false;
	bool defaults_agree = true;

	for (const Declaration *each = first; each < first + count; each++) {
		arg = arg->choices ? arg : each->arg->choices ? each->arg : arg;
		required |= each->arg->required;
		defaults_agree &=
			g_strcmp0(each->arg->default_value, first->arg->default_value) == 0;
	}
	g_autofree char *id = argument_id(count > 1 ? "" : first->reference, arg);
	g_autofree char *help = describe_argument(arg);
	g_autofree char *fallback =
		arg->default_value
			? g_strchug(g_strdup_printf(_("%s (default)"), arg->default_value))
			: NULL;
	const char *preset = preset_of(fields, first);
	FormField *field =
		form_add(fields->form,
			 &(FormSpec){ arg->choices ? FORM_CHOICE : FORM_TEXT, id, arg->name, help,
				      defaults_agree || required ? required ? NULL : fallback
								 : _("each kit's default"),
				      .required = required, .offer = offer_choices, .data = arg });
	if (preset)
		form_field_set(field, preset);
}

static void declare_heading(Form *form, const char *reference, const char *label, const char *help)
{
	g_autofree char *id = g_strconcat("heading:", reference, NULL);

	if (!form_find(form, id))
		form_add(form, &(FormSpec){ FORM_HEADING, id, label, help });
}

static void declare_shared(CreateFields *fields, const GArray *sharers)
{
	const char *name = at(sharers, 0)->arg->name;
	g_autofree char *id = g_strconcat(SCOPE_ID, name, NULL);
	g_autofree char *label = g_strdup_printf(_("Set %s"), name);
	g_autofree char *help = g_strdup_printf(_("%u kits declare it."), sharers->len);

	declare_heading(fields->form, "", _("Shared"), _("arguments of several kits"));
	FormField *scope = form_add(fields->form, &(FormSpec){ FORM_CHOICE, id, label, help,
							       _("once"), .offer = offer_scopes,
							       .data = at(sharers, 0)->arg });
	for (size_t i = 1; i < sharers->len; i++)
		if (g_strcmp0(preset_of(fields, at(sharers, i)),
			      preset_of(fields, at(sharers, 0))) != 0)
			form_field_set(scope, _("per kit"));
	if (g_strcmp0(form_field_value(scope), _("per kit")) != 0)
		declare_field(fields, at(sharers, 0), sharers->len);
}

void create_arguments_declare(CreateFields *fields)
{
	g_autoptr(GArray) all = declarations(fields, NULL);

	for (size_t i = 0; i < all->len; i++) {
		g_autoptr(GArray) sharers = declarations(fields, at(all, i)->arg->name);
		if (sharers->len > 1 && at(sharers, 0)->arg == at(all, i)->arg)
			declare_shared(fields, sharers);
	}
	for (size_t i = 0; i < all->len; i++) {
		const Declaration *each = at(all, i);
		if (shared_field(fields, each->arg))
			continue;
		declare_heading(fields->form, each->reference, each->kit->source.handle,
				each->kit->description);
		declare_field(fields, each, 1);
	}
}

static FormField *field_of(const CreateFields *fields, const Declaration *declaration)
{
	g_autofree char *id = argument_id(declaration->reference, declaration->arg);
	FormField *own = form_find(fields->form, id);
	return own ? own : shared_field(fields, declaration->arg);
}

/*
 * The preset follows what is typed, kit by kit. So a value survives a change of scope, and one that
 * no field can show exactly, such as an empty one, stays as it came until it is edited.
 */
bool create_arguments_follow(CreateFields *fields, const FormField *field)
{
	const FormSpec *spec = form_field_spec(field);
	const bool is_scope = g_str_has_prefix(spec->id, SCOPE_ID);
	if (!is_scope && !create_field_argument(field))
		return false;

	const char *name = ((const KitArg *)spec->data)->name;
	const bool merges = is_scope && g_strcmp0(form_field_value(field), _("per kit")) != 0;
	g_autoptr(GArray) sharers = declarations(fields, name);
	g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < sharers->len; i++)
		g_ptr_array_add(values,
				g_strdup(field_of(fields, at(sharers, i)) == field
						 ? form_field_value(field)
						 : preset_of(fields, at(sharers, merges ? 0 : i))));
	kit_values_set(fields->preset, NULL, name, NULL);
	for (size_t i = 0; i < sharers->len; i++)
		kit_values_set(fields->preset, at(sharers, i)->kit->source.handle, name,
			       values->pdata[i]);
	return is_scope;
}

/* Returns whether @value is fine. */
static bool judge(FormField *field, const KitArg *arg, const char *value)
{
	g_autoptr(GError) error = NULL;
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
		form_field_judge(field, error ? FORM_WRONG : FORM_FINE,
				 error ? error->message : NULL, -1);
	}
	return state == KIT_ARG_VALID;
}

void create_arguments_read(CreateFields *fields, KitValues *values)
{
	g_autoptr(GArray) all = declarations(fields, NULL);
	g_autoptr(GHashTable) faulted = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < all->len; i++) {
		const Declaration *each = at(all, i);
		FormField *field = field_of(fields, each);
		g_autoptr(GArray) sharers = declarations(fields, each->arg->name);
		const bool own = sharers->len > 1 && field != shared_field(fields, each->arg);
		const char *value = preset_of(fields, each);

		if (!g_hash_table_contains(faulted, field) && !judge(field, each->arg, value))
			g_hash_table_add(faulted, field);
		kit_values_set(values, own ? each->kit->source.handle : NULL, each->arg->name,
			       value);
	}
}

static bool is_declared(const CreateFields *fields, const KitValue *value)
{
	g_autoptr(GArray) sharers = declarations(fields, value->name);

	for (size_t i = 0; i < sharers->len; i++)
		if (!value->handle ||
		    g_str_equal(value->handle, at(sharers, i)->kit->source.handle))
			return true;
	return false;
}

const KitValue *create_arguments_preset(CreateFields *fields, KitValues *values)
{
	FormField *field = NULL;

	kit_values_free(fields->preset);
	fields->preset = values;
	for (size_t i = 0; (field = form_at(fields->form, i)); i++)
		if (create_field_argument(field))
			form_field_set(field, NULL);
	for (size_t i = 0; i < kit_values_count(values); i++)
		if (!is_declared(fields, kit_values_at(values, i)))
			return kit_values_at(values, i);
	return NULL;
}

void create_arguments_add(Form *form, const Kit *kit)
{
	LIST_EACH(arg, kit->args)
		declare_field(&(CreateFields){ .form = form }, &(Declaration){ "", kit, arg }, 1);
}

bool create_arguments_take(Form *form, KitValues *values)
{
	FormField *field = NULL;
	bool fine = true;

	for (size_t i = 0; (field = form_at(form, i)); i++) {
		const KitArg *arg = create_field_argument(field);
		if (!arg)
			continue;
		fine &= judge(field, arg, form_field_value(field));
		kit_values_set(values, NULL, arg->name, form_field_value(field));
	}
	return fine;
}
