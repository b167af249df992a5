/*
 * A window on the newest decisions of all sandboxes, kept up to date in the background. However
 * long the logs are, it holds at most twice TRAFFIC_ROWS rows.
 */
#pragma once

#include "core/policy/log.h"
#include "tui/view.h"

enum {
	TRAFFIC_ROWS = 2000,
	TRAFFIC_SECONDS = 60, /* of history for the rate */
};

/* One decision, and those like it that came close behind. */
typedef struct {
	LogEvent *event; /* the latest */
	int64_t count;
	int64_t first_seen;
	char identity[24];
} TrafficRow;

typedef struct TrafficReader TrafficReader;

typedef struct {
	GPtrArray *rows; /* of TrafficRow, the oldest first */
	int64_t totals[VERDICTS];
	unsigned unseen_blocks; /* since the owner last zeroed it */
	int64_t newer;		/* decisions since it was held */
	bool held;
	bool loaded;
	bool changed; /* rows came or went, since the owner last cleared it */
	TrafficReader *reader;
} Traffic;

/* Reads nothing until traffic_notice(). */
Traffic *traffic_new(View *view);
void traffic_free(Traffic *traffic);

/* There is news in the log of this sandbox or, with NULL, in any. */
void traffic_notice(Traffic *traffic, const char *sandbox_id);

/* While it is held, no row moves or goes. If rows run out meanwhile, release reads afresh. */
void traffic_hold(Traffic *traffic, bool held);

/* Takes a decision that has been read. */
void traffic_add(Traffic *traffic, LogEvent *event);

/* The decisions made in the second that lies @ago seconds back. */
unsigned traffic_rate(const Traffic *traffic, int ago);
