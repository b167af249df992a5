/* The "/" line under a list, which narrows it while the user types. */
#pragma once

#include "tui/widgets/input.h"

typedef struct {
	Input input;
	bool editing;
} Filter;

typedef struct {
	const char *name; /* NULL ends a list */
	const char *value;
} FilterField;

void filter_init(Filter *filter, void (*changed)(void *owner), void *owner);
void filter_clear(Filter *filter);
void filter_reset(Filter *filter);

/* Add these before the list's own keys. */
void filter_keys(Filter *filter, Keys *keys);

/* Takes the last row of @canvas if there is a filter to show. @hint says what can be typed. */
void filter_draw(const Filter *filter, Canvas *canvas, const char *hint);

/* Whether the query @text, as in query.h, matches these fields. A value may be NULL. */
bool filter_matches(const char *text, const FilterField *fields);
