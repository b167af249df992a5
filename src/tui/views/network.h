/* The live log of every sandbox's requests, with keys that change the rules. */
#pragma once

#include "tui/view.h"

extern const ViewOps network_view;
