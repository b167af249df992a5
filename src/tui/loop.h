/* Runs an App at the open terminal, on GLib's main loop. */
#pragma once

#include "tui/app.h"

/* Returns when the user quits, with 0, or with the number of the signal that ended it. */
int loop_run(App *app);
