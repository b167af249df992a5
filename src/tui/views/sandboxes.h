/* The list of sandboxes, with the selected one in detail. */
#pragma once

#include "tui/view.h"

extern const ViewOps sandboxes_view;
