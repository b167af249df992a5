/* How the CLI shows and writes a change to a kit's source. */
#pragma once

#include "core/author/patch.h"

void kit_patch_print(const Patch *patch);
bool kit_patch_write(const Patch *patch, GError **error);
