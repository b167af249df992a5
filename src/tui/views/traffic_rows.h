/* The rows of a network log: decisions, with those that are alike folded into one. */
#pragma once

#include "core/policy/log_search.h"

enum {
	RATE_SECONDS = 60,
};

/* Decisions in each recent second. It starts zeroed. */
typedef struct {
	int64_t newest; /* second */
	unsigned counts[RATE_SECONDS];
} Rate;

void rate_add(Rate *rate, int64_t time);

/* The decisions made in the second that lies @ago seconds back. */
unsigned rate_at(const Rate *rate, int ago);

typedef struct {
	LogHit *hit;
	unsigned hash; /* of the destination */
	Rate rate;
	char identity[24];
} TrafficRow;

typedef enum {
	FOLD_REPEATS, /* the same request again, close behind */
	FOLD_HOSTS,   /* all that one sandbox asked of one host and port, with one verdict */
} Folding;

/* An empty array that owns its TrafficRows. */
GPtrArray *traffic_rows_new(void);

/* Takes @hit, which is newer than @rows. A row that it joins moves to the end unless @still. */
void traffic_rows_add(GPtrArray *rows, LogHit *hit, Folding folding, bool still);

/* Takes @hits, which are older than @rows, oldest first. */
void traffic_rows_prepend(GPtrArray *rows, GPtrArray *hits, Folding folding);
