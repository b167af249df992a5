/* All about one sandbox, as text for a pane. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/widgets/pane.h"

/* Reads its plan, rules and log. What cannot be read is said in place. */
void sandbox_detail_write(Pane *pane, const Sandbox *sandbox);
