/* Text for people: made safe, measured and compared. The caller frees what is returned. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Valid UTF-8 with no control or text-direction characters. Tabs and newlines become spaces. */
char *text_clean(const char *text);

/* The same, but newlines and tabs stay. */
char *text_clean_lines(const char *text);

/* The last @count lines of @text, cleaned, without the final newline. */
char *text_last_lines(const char *text, unsigned count);

/* Terminal columns taken by one character, and by cleaned text. */
int text_char_width(gunichar character);
int text_width(const char *text);

/* The one of the NULL-terminated @candidates that @word is probably a typo of, or NULL. */
const char *text_nearest(const char *word, const char *const *candidates);

/* The first @most of the NULL-terminated @items, joined by commas, and how many more there are. */
char *text_list(const char *const *items, unsigned most);

/* @word as one word of a shell command, quoted only if it needs to be. */
char *text_shell_word(const char *word);

/*
 * Adds @flag and that word to @command; or nothing for a NULL @word. Without @flag the word is an
 * operand, and gets "./" if it looks like a flag.
 */
void text_add_shell_word(GString *command, const char *flag, const char *word);

/* Reads a time such as "90s", "1h30m" or "1.5h". */
bool text_parse_duration(const char *text, double *seconds, GError **error);

/* Reads a size such as "512m", "1.5GiB" or "4096". Units are powers of 1024. */
bool text_parse_size(const char *text, uint64_t *bytes, GError **error);

/* The start of the line after @line, or the end of the text. It is not to be freed. */
const char *text_next_line(const char *line);

/* Orders pointers to strings by their bytes, for g_ptr_array_sort(). */
int text_compare_pointed(const void *a, const void *b);
