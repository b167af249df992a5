/* A sandbox's recorded traffic, judged again. */
#pragma once

#include "base/job.h"
#include "core/author/report.h"
#include "core/policy/log.h"
#include "core/policy/policy.h"

/* One LogEvent for each distinct request and verdict of the sandbox called @name, oldest first. */
GPtrArray *replay_read(const char *name, Report *report, GError **error);

/* What @policy says of @event. No name is looked up. */
Decision replay_judge(const Policy *policy, const LogEvent *event);

/*
 * What the kit at @reference, as it is now, would change for the NULL-terminated @sandboxes; with
 * none, for all that were made with it. What would now be blocked is a failure.
 */
Report *replay_kit(const char *reference, const char *const *sandboxes, const KitValues *values,
		   Job *job, GError **error);
