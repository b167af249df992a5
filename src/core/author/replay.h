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

/* The rules that kits give, but for those of the kit called @except. Borrows from @whole. */
Policy *replay_kit_policy(const Policy *whole, const char *except);

/* The policy that @sandbox would have with @kit as it is now, and with @given (or NULL) values. */
Policy *replay_policy(const Sandbox *sandbox, const Plan *old, const Kit *kit,
		      const KitValues *given, GError **error);

/*
 * What the kit at @reference, as it is now, would change for the NULL-terminated @sandboxes; with
 * none, for all that were made with it. What would now be blocked is a failure.
 */
Report *replay_kit(const char *reference, const char *const *sandboxes, const KitValues *values,
		   Job *job, GError **error);
