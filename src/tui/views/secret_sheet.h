/* The form that stores a secret. */
#pragma once

#include "tui/view.h"

void secret_sheet_open(View *view);
