/*
 * Labelled fields, one of which has the keyboard. The owner declares them again whenever the set
 * changes; a field whose id is still there keeps its value and the focus.
 */
#pragma once

#include "tui/view.h"
#include "tui/widgets/input.h"
#include "tui/widgets/menu.h"

typedef struct Form Form;
typedef struct FormField FormField;

typedef enum {
	FORM_TEXT,
	FORM_CHOICE,
	FORM_BUTTON,
	FORM_TICK, /* a button that is on or off */
	FORM_HEADING,
} FormKind;

/* The form copies the text. All but @id and @label may be left out. */
typedef struct {
	FormKind kind;
	const char *id;
	const char *label;
	const char *help;	 /* shown under it while it has the focus; beside a heading */
	const char *placeholder; /* what no value means; of a tick, a word before its label */
	const char *initial;
	bool required;
	const char *invitation; /* of a choice that may also be typed: see MenuSpec */
	void (*offer)(void *owner, const FormField *field, Menu *menu); /* of a choice */
	void (*press)(void *owner);					/* of a button or a tick */
	const void *data;						/* the owner's */
	bool masked; /* of a text field that holds a secret */
	bool ticked;
	size_t mark_start, mark_end; /* the bytes of a tick's label that must stay in sight */
} FormSpec;

typedef enum {
	FORM_FINE,
	FORM_UNFINISHED, /* not acceptable yet, but the user has done nothing wrong */
	FORM_WRONG,
} FormVerdict;

/* @changed is called after each edit by the user. */
Form *form_new(View *owner, void (*changed)(void *owner, FormField *field));
void form_free(Form *form);

/* Declare every field between these two, and not from inside one of the form's callbacks. */
void form_begin(Form *form);
FormField *form_add(Form *form, const FormSpec *spec);
void form_end(Form *form);

/* NULL past the last, and for an unknown id. */
FormField *form_at(const Form *form, size_t index);
FormField *form_find(const Form *form, const char *id);

FormField *form_focused(const Form *form);
void form_focus(Form *form, const FormField *field);

/* Moves to the first field that is not fine, and returns its complaint; or returns NULL. */
const char *form_focus_fault(Form *form);

const FormSpec *form_field_spec(const FormField *field);

/* NULL while the field has no value. An empty text field has none. */
const char *form_field_value(const FormField *field);
void form_field_set(FormField *field, const char *value);

/* @offset is the byte at which a wrong value goes wrong, or -1 if it is wrong as a whole. */
void form_field_judge(FormField *field, FormVerdict verdict, const char *complaint, gssize offset);

void form_keys(Form *form, Keys *keys);

/* @inside is the inside of a box. */
void form_draw(Form *form, Canvas inside);
