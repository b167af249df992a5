/* The list of sandboxes, with the selected one in detail. */
#pragma once

#include "tui/view.h"

extern const ViewOps sandboxes_view;

/* Turns to this view, with the sandbox that has this id selected. */
void sandboxes_reveal(App *app, const char *id);
