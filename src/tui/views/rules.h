/* Every network rule with its origin, and the user's own added and removed. */
#pragma once

#include "tui/view.h"

extern const ViewOps rules_view;
