/* What became of a sandbox's hooks: those of its install, and those of its latest start. */
#pragma once

#include "base/json.h"
#include "core/kit/plan.h"

#define HOOK_LOG_DIRECTORY "hooks" /* in the sandbox's */

enum {
	HOOK_LOG_MAX_OUTPUT = 1024 * 1024, /* for each hook; past it, the older half goes */
};

typedef enum {
	HOOK_PENDING,
	HOOK_RUNNING,
	HOOK_SUCCEEDED,
	HOOK_FAILED,
	HOOK_SKIPPED, /* after an earlier one failed */
	HOOK_STOPPED, /* the sandbox stopped before it ended */
} HookState;

/* Times are microseconds, since the epoch. Text is safe to draw. */
typedef struct {
	KitPhase phase;
	unsigned position; /* in the running order of its phase */
	char *kit;
	unsigned index; /* among that kit's hooks of the phase */
	char *origin;	/* such as "api.yaml:19" */
	char *title;	/* its description, or else the start of its command */
	bool background;
	HookState state;
	int64_t started_at; /* 0 until it has */
	int64_t duration;   /* once it has ended */
	int exit_code;	    /* -1 if it has none */
} HookRecord;

HookRecord *hook_record_new(const PlanHook *hook, KitPhase phase, unsigned position);
void hook_record_free(HookRecord *record);
json_t *hook_record_to_json(const HookRecord *record);

/* Such as `install hook 0 of kit "api" (Fetch the tool)`. */
char *hook_record_describe(const HookRecord *record);

/* An untranslated word, such as "failed". */
const char *hook_state_name(HookState state);

/*
 * The HookRecords of the sandbox in @directory, in running order, in an array that owns them.
 * CHANGE_SANDBOXES announces a new state.
 */
GPtrArray *hook_log_read(const char *directory);

/* What the hook wrote, cleaned of control characters; "" if nothing. */
char *hook_log_output(const char *directory, const HookRecord *record);

/* For the supervisor. The log is an aid, so a full disk fails none of these. */
void hook_log_clear(const char *directory, KitPhase phase);
/* Notes that the install hooks of earlier runs have stopped, and gives their number. */
unsigned hook_log_resume_install(const char *directory);
void hook_log_note(const char *directory, const HookRecord *record);
void hook_log_add_output(const char *directory, const HookRecord *record, const char *bytes,
			 size_t size);
