/* What form.c and form_draw.c share. */
#pragma once

#include "base/arena.h"
#include "tui/widgets/form.h"

struct FormField {
	Form *form;
	FormSpec spec;
	Input input;  /* the value of a text field */
	char *choice; /* the value of a choice, exactly as offered */
	FormVerdict verdict;
	char *complaint;
	gssize offset;
};

struct Form {
	View *owner;
	void (*changed)(void *owner, FormField *field);
	Arena *arena; /* the text of the specs */
	GPtrArray *fields;
	size_t focus;
	int top;	   /* the first row in sight */
	char *before_menu; /* the choice to go back to if the menu is dismissed */
	Canvas anchor;	   /* where the focused value was drawn */

	/* Between form_begin() and form_end(). */
	Arena *old_arena;
	GHashTable *old_fields; /* by id */
	const char *old_focus;
};

/* Focuses field @index, and opens or presses it. */
void form_click(void *form, size_t index);
