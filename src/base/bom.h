/* The byte order mark that some editors put at the start of a UTF-8 file. */
#pragma once

#include <glib.h>

/* The bytes that one takes at the start of @text, or 0. */
static inline size_t bom_length(const char *text)
{
	static const char mark[] = "\xef\xbb\xbf";
	return g_str_has_prefix(text, mark) ? sizeof mark - 1 : 0;
}
