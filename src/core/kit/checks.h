/* The forms of text that several fields share. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* What is wrong with a string, as an untranslated message; or NULL. */
typedef const char *FieldCheck(const char *text);

FieldCheck check_identifier, check_optional_identifier, check_v2_arg_name, check_label;
FieldCheck check_absolute_path, check_file_path, check_canonical_path, check_file_name;
FieldCheck check_mode, check_size, check_transport, check_version;

size_t identifier_length(const char *text);
size_t v2_arg_name_length(const char *text);

/* Skips lower-case letters and digits with @inner characters between them. NULL if none. */
const char *skip_word(const char *text, const char *inner);

/* Whether a relative path leaves its directory, or is none. */
bool path_escapes(const char *path);

/* An absolute @path with "//", "." and ".." folded. Any other stays, as a symbolic one must. */
const char *path_clean(Arena *arena, const char *path);

/* The values of checked text. NULL, empty or symbolic text gives @fallback, or 0. */
unsigned mode_value(const char *text, unsigned fallback);
uint64_t size_value(const char *text);
