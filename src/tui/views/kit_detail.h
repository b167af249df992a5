/* All about one kit, as text for a pane. */
#pragma once

#include "tui/views/kit_shelf.h"
#include "tui/widgets/pane.h"

void kit_detail_write(Pane *pane, const ShelvedKit *shelved);
