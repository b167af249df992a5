/* Kits and plans from text, for tests. A step that should work fails the test if it does not. */
#pragma once

#include "core/kit/plan.h"
#include "support/fixture.h"

#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Plans @texts, as the kits "a", "b" and so on, with the built-in shell if none is a workload. */
Plan *kits_try(const char *const *texts, const char *const *pairs, PlanMode mode, GError **error);
Plan *kits_plan(const char *const *texts, const char *const *pairs);

/* Fails unless loading or planning for create gives an error that holds @message. */
void kits_refused(const char *const *texts, const char *message);

/* Loads the descriptor at @path. Its parts are "shell", or paths to descriptors. */
Kit *kits_load(const char *path, bool strict, Diagnostics *diagnostics, GError **error);

/* Plans that one kit with PLAN_CHECK in @context, which may be NULL. */
Plan *kits_plan_file(const char *path, const char *const *pairs, const PlanContext *context);

const PlanFile *kits_find_file(const Plan *plan, const char *path);
void assert_strings(const char *const *strings, const char *joined);
