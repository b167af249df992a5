/*
 * A window on the decisions that match a query, read in the background. However long the logs are,
 * it holds about twice TRAFFIC_ROWS rows at most.
 */
#pragma once

#include "tui/view.h"
#include "tui/views/traffic_rows.h"

enum {
	TRAFFIC_PAGE = 1000, /* decisions read at a time */
	TRAFFIC_ROWS = 2000,
};

typedef struct TrafficReader TrafficReader;

typedef struct {
	GPtrArray *rows; /* of TrafficRow, the oldest first */
	Folding folding;
	int64_t totals[VERDICTS]; /* these three ignore the query */
	Rate rate;
	unsigned unseen_blocks; /* since the owner last zeroed it */
	int64_t newer;		/* matching decisions since it was held */
	bool held;
	bool loaded;  /* the rows are those of the present query */
	bool tallied; /* the totals are known */
	bool changed; /* rows came or went, since the owner last cleared it */
	TrafficReader *reader;
} Traffic;

/* For the sandbox with this name and id, or with NULLs for all. Reads nothing until it is told to.
 */
Traffic *traffic_new(View *view, const char *sandbox, const char *sandbox_id);
void traffic_free(Traffic *traffic);

/* Starts afresh, following the newest of what matches. */
void traffic_seek(Traffic *traffic, const char *query, Folding folding);

/* There is news in the log of this sandbox or, with NULL, in any. */
void traffic_notice(Traffic *traffic, const char *sandbox_id);

/* Reads a page from before the first row, if there is one. */
void traffic_reach_back(Traffic *traffic);

/* While it is held, no row moves. If rows run out meanwhile, release reads afresh. */
void traffic_hold(Traffic *traffic, bool held);
