/* The field of a sheet that says whether something is for one sandbox or for all. */
#pragma once

#include "tui/widgets/sheet.h"

void scope_field_add(Form *form);

/* The sandbox's name, or NULL for all. */
const char *scope_field_value(const Form *form);
