#include "tui/widgets/form_private.h"

static void free_field(void *data)
{
	FormField *field = data;
	input_clear(&field->input);
	g_free(field->choice);
	g_free(field->complaint);
	g_free(field);
}

Form *form_new(View *owner, void (*changed)(void *owner, FormField *field))
{
	Form *form = g_new0(Form, 1);
	form->owner = owner;
	form->changed = changed;
	form->arena = arena_new();
	form->fields = g_ptr_array_new_with_free_func(free_field);
	return form;
}

void form_free(Form *form)
{
	g_ptr_array_unref(form->fields);
	arena_free(form->arena);
	g_free(form->before_menu);
	g_free(form);
}

FormField *form_at(const Form *form, size_t index)
{
	return index < form->fields->len ? form->fields->pdata[index] : NULL;
}

FormField *form_find(const Form *form, const char *id)
{
	FormField *field = NULL;
	for (size_t i = 0; (field = form_at(form, i)); i++)
		if (g_str_equal(field->spec.id, id))
			break;
	return field;
}

FormField *form_focused(const Form *form)
{
	return form_at(form, form->focus);
}

void form_focus(Form *form, const FormField *field)
{
	unsigned index = 0;
	if (g_ptr_array_find(form->fields, field, &index))
		form->focus = index;
}

const char *form_focus_fault(Form *form)
{
	const FormField *field = NULL;
	for (size_t i = 0; (field = form_at(form, i)); i++) {
		if (field->verdict != FORM_FINE) {
			form->focus = i;
			return field->complaint;
		}
	}
	return NULL;
}

/* Goes round the form in this direction to the next field that is not a heading. */
static void step(Form *form, int direction)
{
	const size_t count = form->fields->len;
	for (size_t tried = 0; tried < count; tried++) {
		form->focus = (form->focus + count + direction) % count;
		if (form_focused(form)->spec.kind != FORM_HEADING)
			break;
	}
}

void form_begin(Form *form)
{
	size_t count = 0;

	form->old_focus = form_focused(form) ? form_focused(form)->spec.id : "";
	form->old_arena = form->arena;
	form->arena = arena_new();
	form->old_fields = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_field);
	g_autofree FormField **fields = (FormField **)g_ptr_array_steal(form->fields, &count);
	for (size_t i = 0; i < count; i++)
		g_hash_table_replace(form->old_fields, (char *)fields[i]->spec.id, fields[i]);
}

static void on_edit(void *data)
{
	FormField *field = data;
	field->form->changed(field->form->owner, field);
}

FormField *form_add(Form *form, const FormSpec *spec)
{
	FormField *field = NULL;
	const bool kept =
		g_hash_table_steal_extended(form->old_fields, spec->id, NULL, (void **)&field);

	if (!kept) {
		field = g_new0(FormField, 1);
		field->form = form;
		input_init(&field->input, on_edit, field);
	}
	field->spec = *spec;
	const char **texts[] = { &field->spec.id,      &field->spec.label,
				 &field->spec.help,    &field->spec.placeholder,
				 &field->spec.initial, &field->spec.invitation };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		*texts[i] = arena_strdup(form->arena, *texts[i]);
	if (!kept)
		form_field_set(field, spec->initial);
	g_ptr_array_add(form->fields, field);
	return field;
}

void form_end(Form *form)
{
	form_focus(form, form_find(form, form->old_focus));
	if (!form_focused(form) || form_focused(form)->spec.kind == FORM_HEADING)
		step(form, 1);
	g_clear_pointer(&form->old_fields, g_hash_table_unref);
	g_clear_pointer(&form->old_arena, arena_free);
}

const FormSpec *form_field_spec(const FormField *field)
{
	return &field->spec;
}

const char *form_field_value(const FormField *field)
{
	return field->input.text->len > 0 ? field->input.text->str : field->choice;
}

void form_field_set(FormField *field, const char *value)
{
	if (field->spec.kind == FORM_TEXT) {
		input_set(&field->input, value ? value : "");
		return;
	}
	g_free(field->choice);
	field->choice = g_strdup(value);
}

void form_field_judge(FormField *field, FormVerdict verdict, const char *complaint, gssize offset)
{
	g_free(field->complaint);
	field->complaint = g_strdup(complaint);
	field->verdict = verdict;
	field->offset = offset;
}

static bool is_on(const Form *form, FormKind kind)
{
	return form_focused(form) && form_focused(form)->spec.kind == kind;
}

static bool on_text(const void *self)
{
	return is_on(self, FORM_TEXT);
}

static bool on_choice(const void *self)
{
	return is_on(self, FORM_CHOICE);
}

static bool on_button(const void *self)
{
	return is_on(self, FORM_BUTTON);
}

static bool on_tick(const void *self)
{
	return is_on(self, FORM_TICK);
}

static bool on_made_choice(const void *self)
{
	return on_choice(self) && form_focused(self)->choice;
}

static void next(void *self)
{
	step(self, 1);
}

static void previous(void *self)
{
	step(self, -1);
}

static void set_choice(void *self, const char *value)
{
	if (!on_choice(self))
		return;
	form_field_set(form_focused(self), value);
	on_edit(form_focused(self));
}

static void unset_choice(void *self)
{
	set_choice(self, NULL);
}

static void try_choice(void *self, const char *value)
{
	set_choice(self, value ? value : ((Form *)self)->before_menu);
}

static void offer_choices(void *self, Menu *menu)
{
	Form *form = self;
	if (on_choice(form))
		form_focused(form)->spec.offer(form->owner, form_focused(form), menu);
}

static Menu *open_menu(Form *form)
{
	const FormField *field = form_focused(form);
	/* The effect of a fixed choice shows while the user browses; half-typed text has none. */
	const MenuSpec spec = { *field->spec.label ? field->spec.label : NULL,
				field->spec.invitation,
				&form->anchor,
				set_choice,
				form,
				field->spec.invitation ? NULL : try_choice,
				.refill = field->spec.invitation ? offer_choices : NULL };
	Menu *menu = menu_open(form->owner->app, &spec);

	g_free(form->before_menu);
	form->before_menu = g_strdup(field->choice);
	offer_choices(form, menu);
	if (field->choice)
		menu_select(menu, field->choice);
	return menu;
}

static void activate(void *self)
{
	Form *form = self;
	if (on_choice(form))
		open_menu(form);
	else if (on_button(form) || on_tick(form))
		form_focused(form)->spec.press(form->owner);
}

void form_click(void *form, size_t index)
{
	((Form *)form)->focus = index;
	activate(form);
}

static void type_ahead(void *self, const char *text)
{
	if (on_choice(self))
		menu_type(open_menu(self), text);
}

static const KeyBinding bindings[] = {
	{ "Tab Down", "next-field", N_("next"), next, NULL, FOOTER_USUAL },
	{ "S-Tab Up", "previous-field", N_("previous"), previous },
	{ "Enter", "accept-field", N_("accept and go on"), next, on_text },
	{ "Enter Space", "open-choices", N_("choose"), activate, on_choice, FOOTER_USUAL },
	{ "Delete Backspace", "clear-choice", N_("clear"), unset_choice, on_made_choice,
	  FOOTER_SPARE },
	{ "Enter Space", "press", N_("press"), activate, on_button, FOOTER_USUAL },
	{ "Space Enter", "tick", N_("tick"), activate, on_tick, FOOTER_ALWAYS },
	{ 0 },
};

void form_keys(Form *form, Keys *keys)
{
	static const Keymap keymap = { "form", N_("Form"), bindings, type_ahead };

	if (on_text(form))
		input_keys(&form_focused(form)->input, keys);
	keys_add(keys, &keymap, form);
}
