#include "tui/views/author_form.h"

#include <string.h>

#include "base/text.h"
#include "core/kit/edit/extract.h"
#include "core/kit/edit/span.h"
#include "tui/app.h"
#include "tui/views/author_patch.h"
#include "tui/widgets/form.h"

/* A field is one line, so these stand for what would break it. */
#define LINE_BREAK "¶"
#define TAB_STOP "¬"

enum {
	NARROWEST_FORM = 40,
	WIDEST_FORM = 60,
};

typedef struct {
	View view;
	Arena *arena;
	Kit *kit;
	const Entry *old; /* NULL for a new one */
	Entry first;	  /* what the fields start with */
	Entry new;
	char *typed[ENTRY_FIELDS];
	const char *value; /* that is being made an argument, or NULL */
	Occurrences places;
	Form *form;
	Pane *preview;
	Patch *patch; /* NULL while the entry is not valid */
	GError *problem;
	bool current;
	const Occurrence *shown; /* in the preview */
} EntryForm;

static char *one_line(const char *text)
{
	GString *out = g_string_new(text);
	g_string_replace(out, "\n", LINE_BREAK, 0);
	g_string_replace(out, "\t", TAB_STOP, 0);
	char *clean = text_clean(out->str);
	g_string_free(out, TRUE);
	return clean;
}

static void offer_choices(void *self, const FormField *field, Menu *menu)
{
	const EntryField *spec = form_field_spec(field)->data;

	for (const char *const *choice = spec->choices; choice && *choice; choice++)
		menu_add(menu, *choice, NULL);
	if (!spec->choices) {
		menu_add(menu, ENTRY_YES, NULL);
		menu_add(menu, "no", NULL);
	}
}

static void offer_services(void *self, const FormField *field, Menu *menu)
{
	const EntryForm *view = self;
	const Entries entries = entries_of(view->kit, view->arena);

	LIST_EACH(entry, entries)
		if (entry->kind == ENTRY_CREDENTIAL)
			menu_add(menu, entry->values[ENTRY_KEY], entry->values[ENTRY_PHASE]);
}

static void submit(void *self)
{
	const EntryForm *view = self;

	if (!view->patch)
		app_fail(view->view.app, view->problem);
	else if (author_patch_write(view->view.app, view->patch))
		app_close(self);
}

static void toggle_place(void *self)
{
	EntryForm *view = self;
	Occurrence *place = (Occurrence *)form_field_spec(form_focused(view->form))->data;

	place->chosen = !place->chosen;
	view->current = false;
}

static void declare_place(const EntryForm *view, const Occurrence *place)
{
	const char *text = view->kit->source.text;
	const size_t start = span_line_start(text, place->offset);
	const size_t after = place->offset + strlen(view->value);
	g_autofree char *lead = g_strchug(g_strndup(text + start, place->offset - start));
	g_autofree char *rest = g_strndup(text + after, span_line_end(text, after) - after);
	g_autofree char *label = g_strconcat(lead, view->value, rest, NULL);
	g_autofree char *id = g_strdup_printf("%zu", place->offset);
	g_autofree char *line = g_strdup_printf("%u:", place->line);

	form_add(view->form,
		 &(FormSpec){ FORM_TICK, id, label, NULL, line, .press = toggle_place,
			      .data = place, .ticked = place->chosen, .mark_start = strlen(lead),
			      .mark_end = strlen(lead) + strlen(view->value) });
}

static void declare_places(const EntryForm *view)
{
	form_add(view->form, &(FormSpec){ FORM_HEADING, "places", _("Replace it here") });
	LIST_EACH(place, view->places)
		declare_place(view, place);
}

static void declare(EntryForm *view)
{
	form_begin(view->form);
	for (const EntryField *field = entry_schemas[view->first.kind].fields; field->name;
	     field++) {
		const char *value = view->first.values[field->id];
		g_autofree char *initial = value ? one_line(value) : NULL;
		const bool chosen =
			field->choices || field->type == ENTRY_SWITCH || field->id == ENTRY_SERVICE;
		if (field->id == ENTRY_TOKEN_HOST)
			form_add(view->form,
				 &(FormSpec){ FORM_HEADING, "oauth", "OAuth", _("for a login") });
		if (entry_field_applies(view->kit, field))
			form_add(view->form,
				 &(FormSpec){ chosen ? FORM_CHOICE : FORM_TEXT, field->name,
					      _(field->label), _(field->help),
					      field->type == ENTRY_SWITCH ? "no" : NULL, initial,
					      field->id == ENTRY_KEY,
					      .offer = field->id == ENTRY_SERVICE ? offer_services
										  : offer_choices,
					      .data = field });
	}
	if (view->value)
		declare_places(view);
	form_end(view->form);
}

static bool has_lines(const EntryField *field)
{
	return field->type == ENTRY_LINES || field->type == ENTRY_COMMAND;
}

/* A field that shows what it started with keeps its exact value. */
static void read_field(EntryForm *view, const EntryField *field, const char *typed)
{
	const char *first = view->first.values[field->id];
	g_autofree char *initial = one_line(first ? first : "");
	g_autoptr(GString) text = g_string_new(typed);

	if (has_lines(field) || (first && strpbrk(first, "\n\t"))) {
		g_string_replace(text, LINE_BREAK, "\n", 0);
		g_string_replace(text, TAB_STOP, "\t", 0);
	}
	const bool empty =
		!typed || (field->type == ENTRY_SWITCH && !g_str_equal(typed, ENTRY_YES));
	g_free(view->typed[field->id]);
	view->typed[field->id] = empty ? NULL : g_strdup(text->str);
	view->new.values[field->id] =
		g_str_equal(initial, typed ? typed : "") ? first : view->typed[field->id];
}

static const Occurrence *focused_place(const EntryForm *view)
{
	const FormField *field = form_focused(view->form);
	return field && form_field_spec(field)->kind == FORM_TICK ? form_field_spec(field)->data
								  : NULL;
}

static void form_update(void *self)
{
	EntryForm *view = self;
	if (view->current && view->shown == focused_place(view))
		return;
	view->current = true;
	view->shown = focused_place(view);
	declare(view);
	view->new = view->first;
	for (const EntryField *field = entry_schemas[view->first.kind].fields; field->name; field++)
		if (form_find(view->form, field->name))
			read_field(view, field,
				   form_field_value(form_find(view->form, field->name)));

	g_clear_pointer(&view->patch, patch_free);
	g_clear_error(&view->problem);
	char *text = view->value ? extract_argument(view->kit, view->value, &view->places,
						    &view->new, &view->problem)
				 : entry_edit(view->kit, view->old, &view->new, &view->problem);
	view->patch = patch_new(view->kit, text, &view->problem);
	pane_reset(view->preview);
	if (view->patch)
		author_patch_show(view->preview, view->patch, view->shown ? view->shown->line : 0);
	else if (view->new.values[ENTRY_KEY])
		pane_printf(view->preview, ROLE_BAD, "✗ %s\n", view->problem->message);
	else
		pane_printf(view->preview, ROLE_MUTED, "%s\n",
			    _("The lines that change show here as you type."));
}

static void on_edit(void *self, FormField *field)
{
	EntryForm *view = self;
	const EntryField *spec = form_field_spec(field)->data;
	const char *value = form_field_value(field);

	view->current = false;
	if (spec->id == ENTRY_REQUIRED && g_strcmp0(value, ENTRY_YES) == 0)
		form_field_set(form_find(view->form, "default"), NULL);
	if (spec->id == ENTRY_DEFAULT)
		form_field_set(form_find(view->form, "required"), value ? NULL : ENTRY_YES);
}

static bool on_lines(const void *self)
{
	const FormField *field = form_focused(((const EntryForm *)self)->form);
	return field && form_field_spec(field)->kind == FORM_TEXT &&
	       has_lines(form_field_spec(field)->data);
}

static void break_line(void *self)
{
	g_autoptr(Keys) keys = app_keys_of(self);
	keys_paste(keys, LINE_BREAK);
}

static void form_view_keys(void *self, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "^S", "write", N_("write"), submit, NULL, FOOTER_ALWAYS },
		{ "^N", "new-line", N_("new line"), break_line, on_lines, FOOTER_ALWAYS },
		{ "Esc", "back", N_("back"), app_close, NULL, FOOTER_ALWAYS },
		{ 0 },
	};
	static const Keymap keymap = { "kit-form", N_("Change to a kit"), bindings };
	EntryForm *view = self;

	form_keys(view->form, keys);
	keys_add(keys, &keymap, view);
	pane_keys(view->preview, keys);
}

static void form_view_draw(void *self, Canvas canvas)
{
	EntryForm *view = self;
	const Canvas left =
		canvas_take_left(&canvas, CLAMP(canvas.width * 2 / 5, NARROWEST_FORM, WIDEST_FORM));
	g_autofree char *title =
		view->value ? g_strdup_printf(_("Make \"%s\" an argument"), view->value)
			    : g_strdup(_(entry_schemas[view->first.kind].one));

	form_draw(view->form, canvas_box(left, title, true));
	pane_draw(view->preview, canvas_box(canvas, _("Changes to the source"), false));
}

static char *form_command(void *self)
{
	const EntryForm *view = self;
	if (!view->patch)
		return NULL;
	if (!view->value)
		return patch_command(view->kit->source.reference, view->old, &view->new);

	GString *command = g_string_new("kitbox kit edit extract");
	const char *const words[] = { view->kit->source.reference, view->value,
				      view->new.values[ENTRY_KEY] };
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		g_autofree char *word = text_shell_word(words[i]);
		g_string_append_printf(command, " %s", word);
	}
	patch_add_options(command, NULL, &view->new);
	LIST_EACH(place, view->places)
		if (place->chosen)
			g_string_append_printf(command, " --line %u:%u", place->line,
					       place->column);
	return g_string_free(command, FALSE);
}

static void form_close(void *self)
{
	EntryForm *view = self;

	for (size_t i = 0; i < ENTRY_FIELDS; i++)
		g_free(view->typed[i]);
	g_clear_pointer(&view->patch, patch_free);
	g_clear_error(&view->problem);
	pane_free(view->preview);
	form_free(view->form);
	arena_free(view->arena);
	kit_free(view->kit);
}

static EntryForm *open_form(App *app, const Kit *kit, EntryKind kind)
{
	static const ViewOps ops = { .size = sizeof(EntryForm),
				     .keys = form_view_keys,
				     .draw = form_view_draw,
				     .update = form_update,
				     .command = form_command,
				     .close = form_close };
	EntryForm *view = app_push(app, &ops);

	view->arena = arena_new();
	view->kit = kit_ref(kit);
	view->first = entry_new(kit, kind);
	view->form = form_new(&view->view, on_edit);
	view->preview = pane_new();
	return view;
}

void author_form_open(App *app, const Kit *kit, EntryKind kind, unsigned number)
{
	EntryForm *view = open_form(app, kit, kind);
	const Entries entries = entries_of(kit, view->arena);

	LIST_EACH(entry, entries)
		if (entry->kind == kind && entry->number == number)
			view->first = *(view->old = entry);
}

void author_form_extract(App *app, const Kit *kit, const char *value)
{
	EntryForm *view = open_form(app, kit, ENTRY_ARG);

	view->value = view->first.values[ENTRY_DEFAULT] = arena_strdup(view->arena, value);
	view->places = extract_find(kit, value, view->arena);
}
