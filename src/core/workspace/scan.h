/* One walk over directories that a guest can write, for all that tells git to run a program. */
#pragma once

#include "base/job.h"

typedef struct {
	GHashTable *digests;	/* of all that was accepted or found; they reveal no value */
	GStrvBuilder *findings; /* a line for each that was not accepted */
	bool unwatched;		/* some directory was not added to @inotify */
	int inotify;
	unsigned watches;
	unsigned includes;
	Job *job;
} Scan;

/* @accepted holds an earlier scan's digests, and may be NULL. @inotify may be -1. */
Scan scan_begin(char **accepted, int inotify, Job *job);
void scan_clear(Scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* Follows no link to a directory, and waits on no special file. */
void scan_tree(Scan *scan, const char *top);
