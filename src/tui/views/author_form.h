/* The forms that edit a kit's source, beside the lines that they would change. */
#pragma once

#include "core/kit/edit/entry.h"
#include "tui/view.h"

/* For the entry of @kind with this @number or, with 0, a new one. */
void author_form_open(App *app, const Kit *kit, EntryKind kind, unsigned number);

/* For the argument that the hard-coded @value becomes. */
void author_form_extract(App *app, const Kit *kit, const char *value);
