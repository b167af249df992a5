/*
 * The latest builds that ran. A record is a JSON object with id, kit, status ("completed" or
 * "failed"), started_at, duration_ms, log and network, and digest or error.
 */
#pragma once

#include "base/json.h"

typedef struct {
	const char *kit;
	int64_t started_at;
	const char *digest; /* NULL if it failed */
	const GError *failure;
	const char *log;
	json_t *network; /* may be NULL */
} BuildOutcome;

/* Forgets the oldest to make room. */
bool build_history_add(const BuildOutcome *outcome, GError **error);

/* An array of records, the latest first. */
json_t *build_history_list(void);

/* The record whose id starts with @id, or with NULL the latest. */
json_t *build_history_find(const char *id, GError **error);

/* Forgets @record, or with NULL all. */
bool build_history_remove(const json_t *record, GError **error);
