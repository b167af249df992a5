#include "base/text.h"
#include "tui/widgets/form_private.h"
#include "tui/widgets/pane.h"

enum {
	MARKER_WIDTH = 2,
	LABEL_EXTRA = 3, /* the required mark and a gap */
	TICK_WIDTH = 10, /* about, of what comes before its label */
	MOST_NOTE_ROWS = 6,
	ROOMY_NOTE = 36, /* with less room than this under the value, notes start under the label */
};

typedef struct {
	Form *form;
	Canvas inside;
	int label_width;
	int note_indent;
	Pane *note; /* scratch */
} Layout;

static int label_width(const Form *form, int width)
{
	int widest = 0;
	const FormField *field = NULL;

	for (size_t i = 0; (field = form_at(form, i)); i++) {
		if (field->spec.kind != FORM_TEXT && field->spec.kind != FORM_CHOICE)
			continue;
		g_autofree char *label = text_clean(field->spec.label);
		widest = MAX(widest, text_width(label));
	}
	return MIN(widest + LABEL_EXTRA, width * 2 / 5);
}

/* Fills the scratch pane with what goes under @field, and returns its rows. */
static int write_note(const Layout *layout, const FormField *field)
{
	const bool focused = field == form_focused(layout->form);
	const bool wrong = field->verdict == FORM_WRONG;

	pane_reset(layout->note);
	if (wrong || (field->verdict == FORM_UNFINISHED && (focused || form_field_value(field)))) {
		const Role role = wrong ? ROLE_BAD : ROLE_WARNING;
		pane_write(layout->note, role, wrong ? "✗ " : "… ");
		pane_hang(layout->note);
		pane_printf(layout->note, role, "%s\n", field->complaint);
	}
	if (focused && field->spec.kind == FORM_TICK &&
	    text_width(field->spec.label) > layout->inside.width - TICK_WIDTH)
		pane_write(layout->note, ROLE_MUTED, field->spec.label);
	if (focused && field->spec.help)
		pane_write(layout->note, ROLE_MUTED, field->spec.help);
	const int rows = pane_height(layout->note, layout->inside.width - layout->note_indent);
	return MIN(rows, MOST_NOTE_ROWS);
}

/* The blank rows above field @index. */
static int space_above(const Form *form, size_t index)
{
	const FormKind kind = form_at(form, index)->spec.kind;
	return index > 0 && (kind == FORM_HEADING ||
			     (kind == FORM_BUTTON && form_at(form, index - 1)->spec.kind != kind));
}

/* Brings the focused field and its note into sight, and returns the rows of the whole form. */
static int scroll(const Layout *layout)
{
	Form *form = layout->form;
	const int height = layout->inside.height;
	int rows = 0;

	for (size_t i = 0; i < form->fields->len; i++) {
		const int start = rows;
		rows += space_above(form, i) + 1 + write_note(layout, form_at(form, i));
		if (i == form->focus)
			form->top = MAX(MIN(form->top, start - 1), rows - height);
	}
	form->top = CLAMP(form->top, 0, MAX(rows - height, 0));
	return rows;
}

static void draw_choice(const FormField *field, Canvas line)
{
	canvas_write_right(&line, ROLE_ACCENT, " ▾");
	if (field->choice)
		canvas_write_tail(&line, field->verdict == FORM_WRONG ? ROLE_BAD : ROLE_TEXT,
				  field->choice);
	else if (field->spec.placeholder)
		canvas_write(&line, ROLE_MUTED, field->spec.placeholder);
}

static void draw_entry(const Layout *layout, const FormField *field, bool focused, Canvas line)
{
	Canvas label = canvas_take_left(&line, layout->label_width);

	canvas_take_right(&label, 1);
	canvas_write(&label, focused ? ROLE_HEADING : ROLE_TEXT, field->spec.label);
	if (field->spec.required)
		canvas_write(&label, ROLE_WARNING, " *");
	if (field->spec.kind == FORM_CHOICE)
		draw_choice(field, line);
	else
		input_draw(&field->input, line,
			   &(InputLook){ focused, field->spec.placeholder,
					 field->verdict == FORM_WRONG, (size_t)field->offset,
					 field->spec.masked });
	if (focused) {
		canvas_tint(line, ROLE_FIELD);
		layout->form->anchor = line;
	}
}

/* The marked part comes first in the sharing out of the line, then what leads up to it. */
static void draw_tick(const FormSpec *spec, Canvas line)
{
	const Role role = spec->ticked ? ROLE_TEXT : ROLE_MUTED;
	g_autofree char *before = g_strndup(spec->label, spec->mark_start);
	g_autofree char *marked =
		g_strndup(spec->label + spec->mark_start, spec->mark_end - spec->mark_start);
	const char *after = spec->label + spec->mark_end;

	canvas_write(&line, spec->ticked ? ROLE_GOOD : ROLE_MUTED, spec->ticked ? "[x] " : "[ ] ");
	if (spec->placeholder)
		canvas_printf(&line, ROLE_MUTED, "%s ", spec->placeholder);
	const int room = MAX(line.width - text_width(marked), 0);
	Canvas lead = canvas_take_left(
		&line, MIN(text_width(before), room - MIN(text_width(after), room / 4)));
	canvas_write_tail(&lead, role, before);
	canvas_write(&line, spec->ticked ? ROLE_ACCENT : role, marked);
	canvas_write(&line, role, after);
}

static void draw_field(const Layout *layout, size_t index, Canvas line)
{
	const FormField *field = form_at(layout->form, index);
	const bool focused = index == layout->form->focus;

	if (field->spec.kind == FORM_HEADING) {
		canvas_write(&line, ROLE_ACCENT, field->spec.label);
		if (field->spec.help)
			canvas_printf(&line, ROLE_MUTED, " · %s", field->spec.help);
		return;
	}
	canvas_on_click(line, form_click, layout->form, index);
	canvas_write(&line, ROLE_ACCENT, focused ? "▸ " : "  ");
	if (field->spec.kind == FORM_BUTTON)
		canvas_printf(&line, focused ? ROLE_TAB : ROLE_TEXT, "[ %s ]", field->spec.label);
	else if (field->spec.kind == FORM_TICK)
		draw_tick(&field->spec, line);
	else
		draw_entry(layout, field, focused, line);
}

void form_draw(Form *form, Canvas inside)
{
	g_autoptr(Pane) note = pane_new();
	Layout layout = { form, inside, label_width(form, inside.width), MARKER_WIDTH, note };
	const bool roomy = inside.width - MARKER_WIDTH - layout.label_width >= ROOMY_NOTE;

	layout.note_indent += roomy ? layout.label_width : MARKER_WIDTH;
	const int total = scroll(&layout);
	int y = -form->top;
	for (size_t i = 0; i < form->fields->len && y < inside.height; i++) {
		const int rows = write_note(&layout, form_at(form, i));
		y += space_above(form, i);
		draw_field(&layout, i, canvas_row(inside, y++));
		if (y >= 0)
			pane_draw_plain(note, canvas_part(inside, layout.note_indent, y,
							  inside.width, rows));
		y += rows;
	}
	canvas_scrollbar(inside, (size_t)form->top, (size_t)total);
}
