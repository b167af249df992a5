#include "tui/widgets/sheet.h"

#include "tui/app.h"

enum {
	WIDTH = 68,
	HEIGHT = 14,
};

typedef struct {
	View view;
	const SheetOps *ops;
	View *opener;
	Form *form;
	bool declared;
} Sheet;

const char *sheet_value(const Form *form, const char *id)
{
	const FormField *field = form_find(form, id);
	return field ? form_field_value(field) : NULL;
}

void sheet_judge(FormField *field, GError *error)
{
	if (form_field_spec(field)->required && !form_field_value(field))
		form_field_judge(field, FORM_UNFINISHED, _("a value is required"), -1);
	else
		form_field_judge(field, error ? FORM_WRONG : FORM_FINE,
				 error ? error->message : NULL, -1);
	g_clear_error(&error);
}

static void submit(void *self)
{
	Sheet *sheet = self;

	if (form_focus_fault(sheet->form))
		return;
	app_close(sheet);
	sheet->ops->submit(sheet->opener, sheet->form);
}

static void on_edit(void *self, FormField *field)
{
	((Sheet *)self)->declared = false;
}

static void sheet_update(void *self)
{
	Sheet *sheet = self;

	if (sheet->declared)
		return;
	form_begin(sheet->form);
	sheet->ops->declare(sheet->opener, sheet->form);
	form_add(sheet->form,
		 &(FormSpec){ FORM_BUTTON, "submit", _(sheet->ops->button), .press = submit });
	form_end(sheet->form);
	sheet->declared = true;
}

static void sheet_keys(void *self, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "^S", "submit", N_("save"), submit, NULL, FOOTER_ALWAYS },
		{ "Esc", "back", N_("cancel"), app_close, NULL, FOOTER_ALWAYS },
		{ 0 },
	};
	static const Keymap keymap = { "sheet", N_("Form"), bindings };

	form_keys(((Sheet *)self)->form, keys);
	keys_add(keys, &keymap, self);
}

static void sheet_draw(void *self, Canvas canvas)
{
	Sheet *sheet = self;

	canvas_recede(canvas);
	form_draw(sheet->form,
		  canvas_box(canvas_centre(canvas, WIDTH, HEIGHT), _(sheet->ops->title), true));
}

static char *sheet_command(void *self)
{
	Sheet *sheet = self;
	return sheet->ops->command(sheet->opener, sheet->form);
}

static void sheet_close(void *self)
{
	form_free(((Sheet *)self)->form);
}

void sheet_open(void *view, const SheetOps *ops)
{
	static const ViewOps view_ops = {
		.size = sizeof(Sheet),
		.dialog = true,
		.keys = sheet_keys,
		.draw = sheet_draw,
		.update = sheet_update,
		.command = sheet_command,
		.close = sheet_close,
	};
	Sheet *sheet = app_push(((View *)view)->app, &view_ops);

	sheet->ops = ops;
	sheet->opener = view;
	sheet->form = form_new(&sheet->view, on_edit);
}
