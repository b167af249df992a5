/* Another name for an argument. */
#pragma once

#include "core/kit/kit.h"

/* The descriptor's text with the argument @from called @to, where it is declared and where used. */
char *rename_argument(const Kit *kit, const char *from, const char *to, GError **error);
