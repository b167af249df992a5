/* An edit of a kit's source, shown for approval and then written. */
#pragma once

#include "core/author/patch.h"
#include "core/author/suggest.h"
#include "tui/view.h"
#include "tui/widgets/pane.h"

/* Scrolls to the change of the line that had the number @sought, unless that is 0. */
void author_patch_show(Pane *pane, const Patch *patch, unsigned sought);

/* Says on the status line how that went. */
bool author_patch_write(App *app, const Patch *patch);

/* Takes @patch and @command, the command line that does the same. */
void author_patch_offer(App *app, Patch *patch, char *command);

/* Offers to write the rule for @seen into a local kit of its sandbox. */
void author_write_rule(App *app, const Sighting *seen);
