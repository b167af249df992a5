/*
 * What a set of kits and values asks of a sandbox, as plain data. Planning does no I/O. A plan owns
 * all that it points to, outlives its kits and never changes. Walk its lists with LIST_EACH.
 */
#pragma once

#include "base/json.h"
#include "core/kit/kit.h"
#include "core/kit/values.h"

/* Where a value came from. */
typedef struct {
	const char *kit;  /* its handle */
	const char *file; /* the descriptor's path, as the user reached it */
	unsigned line, column;
	const char *argument; /* the arguments expanded into it, joined by ", "; or NULL */
} Origin;

typedef enum {
	KIT_PHASE_INSTALL,
	KIT_PHASE_RUNTIME,
} KitPhase;

typedef struct {
	KitPhase phase;
	bool deny;
	const char *host; /* a host pattern, as written */
	Origin origin;
} PlanRule;

typedef struct {
	const char *name;
	const char *value;
	Origin origin;
} PlanVariable;

typedef struct {
	const char *const *argv;
	const char *user;	 /* a name or a uid; never NULL */
	const char *description; /* or NULL */
	unsigned index;		 /* among its own kit's hooks of that stage, from 0 */
	/*
	 * With @filter_env the hook sees only the variables named in @env (which may be NULL), the
	 * shell's basics such as PATH and HOME, and the proxy and CA variables. Otherwise, all.
	 */
	bool filter_env;
	const char *const *env;
	bool background;   /* startup only: nothing waits for it */
	bool blocks_agent; /* startup only: it ends before the sandbox counts as started */
	Origin origin;
} PlanHook;

typedef enum {
	PLAN_FILE_BEFORE_INSTALL,
	PLAN_FILE_AFTER_INSTALL, /* and before the startup hooks */
} PlanFileStage;

typedef struct {
	const char *path; /* in the guest; absolute and clean. Missing parents get the same owner */
	const char *content;
	size_t size;
	unsigned mode;
	PlanFileStage stage;
	bool root_owned;  /* otherwise the agent user's */
	bool overwrite;	  /* otherwise an existing file is kept */
	bool every_start; /* otherwise written only at create */
	bool staged;	  /* kitbox's copy of a descriptor, rather than something a kit declares */
	const char *description; /* or NULL */
	Origin origin;
} PlanFile;

/* The value that one argument of one kit got. */
typedef struct {
	const char *kit; /* its handle */
	const char *name;
	const char *value; /* NULL when it has none or, in a preview, an invalid one */
	bool given;	   /* by the user, rather than by default */
} PlanArg;

/* Something that a kit asks for and does not get. */
typedef struct {
	const char *type;   /* a capability type, or a descriptor field such as "requires" */
	const char *reason; /* a whole sentence that names it, in the language of create */
	bool required;	    /* only in a preview: create would be refused */
	Origin origin;
} PlanSkip;

typedef ARENA_LIST(PlanHook) PlanHooks;

typedef struct {
	Arena *arena;
	const char *workload; /* the handle of one of @kits; NULL only in a preview */
	/* The workload's argv without and with a terminal; NULL when there is no workload. */
	const char *const *launch;
	const char *const *launch_terminal;
	const char *const *interactive; /* the end of @launch_terminal, if a kit declares it */
	ARENA_LIST(KitSource) kits;	/* in the order given */
	ARENA_LIST(PlanArg) args;
	ARENA_LIST(PlanVariable) environment; /* each name once */
	ARENA_LIST(PlanRule) rules;
	PlanHooks install; /* in running order */
	PlanHooks startup;
	ARENA_LIST(PlanFile) files; /* in writing order within each stage */
	ARENA_LIST(PlanSkip) skipped;
} Plan;

typedef enum {
	/* Needs one workload, a valid value for each argument, and every required capability. */
	PLAN_CREATE,
	/*
	 * For forms. An unanswered or invalid argument stays as its ${{ }}
	 * reference, values that no kit declares are ignored, and what create would lack is listed
	 * in @skipped.
	 */
	PLAN_PREVIEW,
	/* A preview in which each value that is given must be declared and valid. */
	PLAN_CHECK,
} PlanMode;

/* @kits holds Kit pointers, the workload among them. @values may be NULL. */
Plan *plan_new(const GPtrArray *kits, const KitValues *values, PlanMode mode, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The stored form. Reading ignores unknown keys, and refuses a newer "format". */
json_t *plan_to_json(const Plan *plan);
Plan *plan_from_json(const json_t *json, GError **error);

/* The kits (an owning array) and the given values that make this plan again, with no source. */
GPtrArray *plan_kits(const Plan *plan, GError **error);
KitValues *plan_values(const Plan *plan);

/* The source of the kit called @handle, or NULL. */
const KitSource *plan_find_kit(const Plan *plan, const char *handle);

/* "install" or "runtime". */
const char *kit_phase_name(KitPhase phase);

/* A short form for people, such as "billing-api.yaml:19". */
char *origin_format(const Origin *origin);
