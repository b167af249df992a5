/* Runs a kit in a throwaway sandbox, where only the rules of kits count. */
#pragma once

#include "core/author/report.h"
#include "core/sandbox/create.h"

typedef struct {
	const char *kit;
	SandboxRequest request;	    /* with no workload: the kit's required agent, or else shell */
	const char *const *command; /* run once the hooks have ended; may be NULL or empty */
	int output;		    /* where the command writes; 0 for the job's progress */
	const char *const *allow;   /* learn: host patterns that need no asking; may be NULL */
	bool leaves_questions;	    /* learn: the caller answers the rest, through questions.h */
} TrialOptions;

/* Each gives NULL only if the kit could not be tried. */
Report *trial_learn(const TrialOptions *options, Job *job, GError **error);
Report *trial_test(const TrialOptions *options, Job *job, GError **error);

/* What @kit runs on by default. The result may be in @arena. */
const char *trial_workload(const Kit *kit, const KitValues *given, Arena *arena);

/* A fresh name for such a sandbox. */
char *trial_name(void);

/* The rest is what learn and test share. */
typedef struct {
	const TrialOptions *options;
	Kit *kit;
	SandboxDraft *draft;
	Sandbox *sandbox; /* once it exists, even if a hook failed */
	Report *report;
	Job *job;
	int guard; /* if it closes unwritten, another process removes the sandbox */
} Trial;

/*
 * Checks everything, and makes no sandbox yet. Freeing the trial removes that, unless its clone or
 * worktree holds unsaved work, or the trial failed and the request says to keep it then.
 */
Trial *trial_new(const TrialOptions *options, Job *job, GError **error);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* Does the same to the sandbox, and gives up the report, which says so if it is kept. */
Report *trial_finish(Trial *trial);

/* Creates the sandbox, and reports each hook once it has ended. */
bool trial_boot(Trial *trial, Job *job, GError **error);

/* The same for a second start. */
bool trial_restart(Trial *trial, Job *job, GError **error);

/* Runs @argv in the guest and collects its @output. */
bool trial_exec(const Trial *trial, const char *const *argv, Job *job, char **output,
		GError **error);

/* Runs the command of the options, if there is one, and reports how it went. */
bool trial_run_command(Trial *trial, Job *job, GError **error);

/*
 * Reports what was blocked and what only the workload allowed. Returns the rules, as Entry values
 * in the report's arena, for what only the user's answers allowed.
 */
bool trial_review_traffic(Trial *trial, Entries *learned, GError **error);
