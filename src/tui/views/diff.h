/* Any two of kits and sandboxes compared, each with values of its own. */
#pragma once

#include "tui/view.h"

/*
 * Each is a sandbox's name or a kit reference. With no @second, both sides start as @first, and the
 * user is asked what is to differ.
 */
void diff_open(App *app, const char *first, const char *second);
