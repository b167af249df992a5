/* A small form over the current view, with one button. */
#pragma once

#include "tui/widgets/form.h"

/* Each callback gets the view that opened the sheet. */
typedef struct {
	const char *title, *button; /* marked with N_() */
	/* Adds and judges the fields, at first and after each edit. */
	void (*declare)(void *view, Form *form);
	/* The command line that does the same, or NULL. The caller frees it. */
	char *(*command)(void *view, const Form *form);
	/* Once every field is fine, and the sheet has closed. */
	void (*submit)(void *view, const Form *form);
} SheetOps;

void sheet_open(void *view, const SheetOps *ops);

/* The value of the field with this id; NULL if it has none, or there is no such field. */
const char *sheet_value(const Form *form, const char *id);

/* Takes @error, which is NULL if the field is fine. A required field with no value is not. */
void sheet_judge(FormField *field, GError *error);
