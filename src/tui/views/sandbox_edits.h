/* Edits of one sandbox that each take a word: its kits, values and ports, and a fork of it. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/views/kit_shelf.h"

/* Opens a menu of them over @view. */
void sandbox_edits_offer(View *view, const Sandbox *sandbox, const KitShelf *shelf);
