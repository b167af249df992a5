/* What the user does at the open terminal: named keys (see keys.h), pastes and clicks. */
#pragma once

#include "base/error.h"

typedef enum {
	EVENT_KEY,
	EVENT_PASTE,
	EVENT_CLICK,
} EventKind;

typedef struct {
	EventKind kind;
	const char *text; /* the key's name or what was pasted; valid until the next event */
	int x;
	int y;
} Event;

typedef struct Events Events;

Events *events_new(void);
void events_free(Events *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Events, events_free)

/* False when no whole event is waiting. */
bool events_next(Events *events, Event *event);
