/* A list to choose from, over the current view. Typing narrows it. */
#pragma once

#include "tui/view.h"

typedef struct Menu Menu;

typedef struct {
	const char *title;
	/* If set, any typed text can be chosen too, and this says what to type. */
	const char *invitation;
	const Canvas *anchor; /* it opens under this, which must outlive it; NULL for the centre */
	void (*chosen)(void *data, const char *value); /* once the menu has closed */
	void *data;
	/* If set, told of each value that the cursor comes to, and of NULL if none is chosen. */
	void (*tried)(void *data, const char *value);
	GDestroyNotify free; /* for @data; may be NULL */
	const char *command; /* if set, the command line that takes the value as its last word */
	/* If set, called before each frame to add the items that have turned up meanwhile. */
	void (*refill)(void *data, Menu *menu);
} MenuSpec;

/* With no items and an invitation, it is a prompt for a line of text. */
Menu *menu_open(App *app, const MenuSpec *spec);

/* @note is shown beside the value, and may be NULL. A value that is there already stays. */
void menu_add(Menu *menu, const char *value, const char *note);

/* Call these after the last menu_add(). */
void menu_select(Menu *menu, const char *value);
void menu_type(Menu *menu, const char *text);
