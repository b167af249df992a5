/* For log_search.c: goes through the decisions of one log, newest first. */
#pragma once

#include "base/database.h"
#include "core/policy/log_search.h"
#include "core/sandbox/sandbox.h"

/* A hit whose event has not been read yet. */
typedef struct {
	int64_t id;
	int64_t time;
	int64_t count;
	int64_t first_seen;
} LogMatch;

typedef struct {
	const LogSearch *search;
	const Query *query;
	const Sandbox *record;
	sqlite3 *db;
	int64_t since; /* what is older than this time is of no use */
	Job *job;
} LogScan;

/* The most threads that @search is worth. */
unsigned log_scan_threads(const LogSearch *search);

/* False if the sandbox's name rules it out, which takes no database. */
bool log_scan_can_match(const LogScan *scan);

/* The newest LogMatches, newest first. */
GArray *log_scan(const LogScan *scan, GError **error);
