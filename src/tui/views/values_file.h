/* Asks for an args file, and reads or writes it. */
#pragma once

#include "core/kit/values.h"
#include "tui/view.h"

/* @loaded takes the values. */
void values_file_load(View *view, void (*loaded)(void *view, KitValues *values));

/* Asks before it replaces a file. */
void values_file_save(View *view, const KitValues *values);
