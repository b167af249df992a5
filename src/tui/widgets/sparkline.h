/* A row of bars. */
#pragma once

#include "tui/canvas.h"

/* Draws one of @values in each column, scaled to the largest. False if they are all 0. */
bool sparkline_draw(Canvas line, const unsigned *values);
