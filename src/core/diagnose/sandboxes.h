/* Checks of the database and of each sandbox. None of them waits for a guest. */
#pragma once

#include "backend/backend.h"

/* Reports each sandbox that has a fault, or else once that none has. */
void diagnose_sandboxes(CheckReport *report, void *data);
