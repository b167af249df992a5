/* The workbench's own files, themes and key bindings: [sections] of name = value lines. */
#pragma once

#include "base/error.h"

/* A missing file gives ERROR_NOT_FOUND. */
GKeyFile *config_file_load(const char *path, GError **error);
