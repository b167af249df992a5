/* The kits at hand: what each asks for, and what is wrong with it. */
#pragma once

#include "tui/view.h"

extern const ViewOps kits_view;
