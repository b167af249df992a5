#include "tui/widgets/dialog.h"

#include "base/text.h"
#include "tui/app.h"

enum {
	QUESTION_WIDTH = 64,
	TEXT_WIDTH = 72,
	FRAME_WIDTH = 4,
	FRAME_HEIGHT = 2,
	BUTTON_ROWS = 2,
};

typedef struct {
	View view;
	char *title;
	char *command;
	Pane *pane;
	Confirmation question; /* but for its text */
	bool yes;
} Dialog;

static void dialog_close(void *self)
{
	Dialog *dialog = self;
	if (dialog->question.free)
		dialog->question.free(dialog->question.data);
	pane_free(dialog->pane);
	g_free(dialog->title);
	g_free(dialog->command);
}

static Dialog *dialog_open(App *app, const ViewOps *ops, const char *title)
{
	Dialog *dialog = app_push(app, ops);
	dialog->title = g_strdup(title);
	dialog->pane = pane_new();
	return dialog;
}

/* Draws the box and the text, and returns the @extra rows below it. */
static Canvas draw_frame(Dialog *dialog, Canvas canvas, int width, int extra)
{
	const int height = pane_height(dialog->pane, width - FRAME_WIDTH) + FRAME_HEIGHT + extra;

	canvas_recede(canvas);
	Canvas inside = canvas_box(canvas_centre(canvas, width, MIN(height, canvas.height - 2)),
				   dialog->title, true);
	const Canvas below = canvas_take_bottom(&inside, extra);

	pane_draw(dialog->pane, inside);
	return below;
}

static void answer(void *self, size_t yes)
{
	Dialog *dialog = self;
	app_close(dialog);
	dialog->question.answered(dialog->question.data, yes);
}

static void answer_yes(void *self)
{
	answer(self, true);
}

static void answer_no(void *self)
{
	answer(self, false);
}

static void answer_chosen(void *self)
{
	answer(self, ((Dialog *)self)->yes);
}

static void choose_other(void *self)
{
	Dialog *dialog = self;
	dialog->yes = !dialog->yes;
}

static const KeyBinding question_bindings[] = {
	{ "y", "yes", N_("yes"), answer_yes, NULL, FOOTER_ALWAYS },
	{ "n Esc", "no", N_("no"), answer_no, NULL, FOOTER_ALWAYS },
	{ "Tab Left Right S-Tab", "other", N_("switch"), choose_other, NULL, FOOTER_USUAL },
	{ "Enter", "choose", N_("choose"), answer_chosen, NULL, FOOTER_USUAL },
	{ 0 },
};

static void question_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "question", N_("Question"), question_bindings };
	keys_add(keys, &keymap, self);
	pane_keys(((Dialog *)self)->pane, keys);
}

static void draw_button(Dialog *dialog, Canvas *line, const char *label, bool yes)
{
	const bool chosen = dialog->yes == yes;
	g_autofree char *text = g_strdup_printf(chosen ? "[▸ %s ]" : "[  %s ]", label);
	Canvas button = canvas_take_right(line, text_width(text));

	canvas_on_click(button, answer, dialog, yes);
	canvas_write(&button, chosen ? ROLE_TAB : ROLE_TEXT, text);
	canvas_take_right(line, 2);
}

static void question_draw(void *self, Canvas canvas)
{
	Canvas line = canvas_row(draw_frame(self, canvas, QUESTION_WIDTH, BUTTON_ROWS), 1);
	draw_button(self, &line, _("Yes"), true);
	draw_button(self, &line, _("No"), false);
}

static char *question_command(void *self)
{
	return g_strdup(((Dialog *)self)->command);
}

void dialog_confirm(App *app, const Confirmation *question)
{
	static const ViewOps ops = {
		.size = sizeof(Dialog),
		.dialog = true,
		.keys = question_keys,
		.draw = question_draw,
		.command = question_command,
		.close = dialog_close,
	};
	Dialog *dialog = dialog_open(app, &ops, question->title);

	dialog->question = *question;
	dialog->command = g_strdup(question->command);
	pane_write(dialog->pane, ROLE_TEXT, question->text);
}

static const KeyBinding text_bindings[] = {
	{ "Esc Enter q ? F1", "close", N_("close"), app_close, NULL, FOOTER_ALWAYS },
	{ 0 },
};

static void text_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "dialog", N_("Dialog"), text_bindings };
	keys_add(keys, &keymap, self);
	pane_keys(((Dialog *)self)->pane, keys);
}

static void text_draw(void *self, Canvas canvas)
{
	draw_frame(self, canvas, TEXT_WIDTH, 0);
}

Pane *dialog_text(App *app, const char *title)
{
	static const ViewOps ops = {
		.size = sizeof(Dialog),
		.dialog = true,
		.keys = text_keys,
		.draw = text_draw,
		.close = dialog_close,
	};
	return dialog_open(app, &ops, title)->pane;
}
