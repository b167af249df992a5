/* How the CLI shows a problem that has a place in a file. */
#pragma once

#include "core/kit/diagnostics.h"

/* On stderr, with the line that it is about and a caret under the column. */
void diagnostic_print(const Diagnostic *diagnostic);
