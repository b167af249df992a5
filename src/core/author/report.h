/* What learn, test and replay find. */
#pragma once

#include "base/json.h"
#include "core/author/patch.h"

typedef enum {
	FINDING_PASS,
	FINDING_FAIL,
	FINDING_NOTE,
} FindingLevel;

/* Its text may come from a guest: clean it before drawing it. */
typedef struct {
	FindingLevel level;
	const char *check; /* an untranslated word, such as "hooks" */
	const char *text;
	const char *detail; /* or NULL */
} Finding;

typedef struct {
	Arena *arena;
	ARENA_LIST(Finding) findings;
	unsigned failures;
	Patch *patch; /* the rules that learn found; or NULL */
} Report;

Report *report_new(void);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

void report_add(Report *report, FindingLevel level, const char *check, const char *detail,
		const char *format, ...) G_GNUC_PRINTF(5, 6);

/* "✓", "✗" or "!". */
const char *finding_mark(const Finding *finding);

/* {passed, findings: [{result, check, text, detail?}]} */
json_t *report_to_json(const Report *report);
char *report_to_junit(const Report *report, const char *suite);
