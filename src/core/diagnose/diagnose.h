/* Finds out whether this host can run sandboxes. It makes nothing and uses no network. */
#pragma once

#include "backend/backend.h"
#include "base/json.h"

typedef struct {
	char *name;
	CheckStatus status;
	char *message;
	char *hint; /* how to mend it, or NULL */
} Check;

/* Runs every check, the backend's included, and returns an array of Check. */
GPtrArray *diagnose_run(void);

unsigned diagnose_count(const GPtrArray *checks, CheckStatus status);

/* The report in the shape that sbx's clients read. */
json_t *diagnose_to_json(const GPtrArray *checks);
