/* Boxes over the current view: a yes-or-no question, and text to read. */
#pragma once

#include "tui/view.h"
#include "tui/widgets/pane.h"

typedef struct {
	const char *title;
	const char *text;    /* names what will be affected */
	const char *command; /* the command line that does the same, or NULL */
	void (*answered)(void *data, bool yes);
	void *data;
	GDestroyNotify free; /* for @data; may be NULL */
} Confirmation;

/* Enter and Esc both answer No unless the user chooses Yes. */
void dialog_confirm(App *app, const Confirmation *question);

/* Returns the pane for the caller to fill. The dialog owns it, and sizes itself to fit. */
Pane *dialog_text(App *app, const char *title);
