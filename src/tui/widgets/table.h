/*
 * Rows in columns, one of them selected. The owner keeps the rows; the table asks only for those
 * in sight, and holds on to the selected one when they change.
 */
#pragma once

#include "tui/canvas.h"
#include "tui/widgets/motion.h"

typedef struct {
	const char *title; /* marked with N_(); NULL in all columns for no header */
	int width;	   /* the least; 0 ends the list */
	int grow;	   /* its share of the spare room */
	int needs;	   /* left out of a table narrower than this */
} TableColumn;

typedef struct {
	const TableColumn *columns;
	void (*draw_cell)(void *owner, size_t row, size_t column, Canvas cell);
	/* Borrowed text that stays the same for a row wherever it moves. */
	const char *(*identify)(void *owner, size_t row);
	void (*moved)(void *owner);   /* by the user; may be NULL */
	void (*clicked)(void *owner); /* after moved(); may be NULL */
} TableOps;

typedef struct {
	Motion motion;
	const TableOps *ops;
	void *owner;
	size_t count;
	size_t cursor; /* below @count, unless that is 0 */
	size_t top;
	char *selected; /* the identity of the row at the cursor */
} Table;

void table_init(Table *table, const TableOps *ops, void *owner);
void table_clear(Table *table);

/* Call when the rows have changed. The selected row keeps its place on the screen if it can. */
void table_set_count(Table *table, size_t count);

void table_select(Table *table, size_t row);

/* Selects the row with this identity at the next table_set_count(). */
void table_seek(Table *table, const char *identity);

void table_keys(Table *table, Keys *keys);

/* @inside is the inside of a box. */
void table_draw(Table *table, Canvas inside);
