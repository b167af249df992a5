/* A list that can be filtered, beside or above the details of its selected item. */
#pragma once

#include "tui/widgets/filter.h"
#include "tui/widgets/pane.h"
#include "tui/widgets/table.h"

typedef struct {
	const TableColumn *columns;
	const char *filter_hint; /* marked with N_() */
	int detail_rows;	 /* the most that the details need below the list; 0 for many */
	void (*draw_cell)(void *owner, const void *item, size_t column, Canvas cell);
	const char *(*identify)(const void *item); /* as in TableOps */
	bool (*matches)(const void *item, const char *query);
	/* Brings the browser's pane up to date, now or later, and returns its title. */
	const char *(*describe)(void *owner, const void *item);
} BrowserOps;

typedef struct {
	const BrowserOps *ops;
	void *owner;
	GPtrArray *items; /* NULL until there are any to tell of */
	GPtrArray *shown; /* those that pass the filter */
	TableOps table_ops;
	Table table;
	Filter filter;
	Pane *detail;
	char *detail_title;
	char *sought; /* the identity to select once it is there */
	bool shown_fresh;
	bool detail_fresh; /* the owner may clear it */
	bool in_detail;	   /* it has the keyboard */
} Browser;

void browser_init(Browser *browser, const BrowserOps *ops, void *owner);
void browser_clear(Browser *browser);

/* Takes @items, which may be NULL. */
void browser_set_items(Browser *browser, GPtrArray *items);

/* Selects the item with this identity, now or when it comes, unless the user moves first. */
void browser_seek(Browser *browser, const char *identity);

/* Call it from the view's update(), after any browser_set_items(). */
void browser_update(Browser *browser);

/* NULL if none is shown. */
void *browser_selected(const Browser *browser);

/* Adds the owner's @keymap too, unless the filter is being typed. */
void browser_keys(Browser *browser, Keys *keys, const Keymap *keymap);

typedef struct {
	const char *title;
	const char *summary; /* on the list's border, or NULL */
	const char *empty;   /* in place of a list with no items */
} BrowserLook;

/* Returns the box of the details. */
Canvas browser_draw(Browser *browser, Canvas canvas, const BrowserLook *look);
