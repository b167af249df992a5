/* An edit of a kit's source, shown for approval and then written. */
#pragma once

#include "core/kit/plan.h"
#include "tui/view.h"

/*
 * Offers to write a rule for the host @pattern into the kit at @location (KitSource.location), and
 * says on the status line how that went.
 */
void author_write_rule(App *app, const char *location, KitPhase phase, bool deny,
		       const char *pattern);
