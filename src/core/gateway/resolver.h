/* Looks up names with the system's resolver, on other threads, and answers on the loop. */
#pragma once

#include "backend/channel/loop.h"
#include "base/error.h"
#include "core/match/address.h"

enum {
	RESOLVER_MAX_ADDRESSES = 8,
};

typedef struct {
	Address addresses[RESOLVER_MAX_ADDRESSES]; /* in the order to try them */
	size_t count;
	const char *problem; /* why there are none */
} Resolution;

/* The look-up itself, which blocks. @resolution starts zeroed. */
void resolver_look_up(const char *name, Resolution *resolution);

typedef struct Resolver Resolver;
typedef struct Lookup Lookup;
typedef void LookupDone(const Resolution *resolution, void *data);

Resolver *resolver_new(Loop *loop, GError **error);

/* Does not wait for the system's resolver. Cancel every Lookup first. */
void resolver_free(Resolver *resolver);

/* A recent answer for @name, borrowed until the loop's next turn, or NULL. */
const Resolution *resolver_recall(const Resolver *resolver, const char *name);

/* Calls @done later, once. NULL if too many look-ups are waiting. */
Lookup *resolver_start(Resolver *resolver, const char *name, LookupDone *done, void *data);

/* Only before @done was called. */
void lookup_cancel(Lookup *lookup);
