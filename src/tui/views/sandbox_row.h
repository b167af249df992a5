/* A row of the sandbox list: what it shows, and how rows are ordered and filtered. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/views/sandbox_gauges.h"
#include "tui/views/sandbox_values.h"
#include "tui/widgets/table.h"

typedef struct {
	Sandbox *sandbox;
	char *kits;
	bool running;
	bool unresponsive;
	bool hazardous; /* see workspace/hazards.h */
	Gauge gauge;	/* zero unless it is running */
} SandboxRow;

typedef enum {
	SORT_NAME,
	SORT_STATE,
	SORT_CREATED,
	SORT_CPU,
	SORT_MEMORY,
	SORT_BLOCKS,
	SORTS,
} SandboxSort;

extern const TableColumn sandbox_row_columns[];

/* The SandboxRows of all sandboxes, in an array that owns them. */
GPtrArray *sandbox_rows_read(GError **error);

void sandbox_rows_sort(GPtrArray *rows, SandboxSort sort);
const char *sandbox_sort_name(SandboxSort sort);

bool sandbox_row_matches(const void *item, const char *query);

/* @busy, unless it is NULL, stands in place of the state. */
void sandbox_row_draw(const SandboxRow *row, bool marked, const char *busy, SandboxValues *values,
		      size_t column, Canvas cell);
