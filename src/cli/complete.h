/* Completion, from the command table. The scripts in completions/ only pass it on to a shell. */
#pragma once

/*
 * Prints what may end the last word of @line, a command line up to the cursor. The first line is
 * "files" if file names may too and "words" if not, a tab, and that word without its quotes. Each
 * further line is a whole word, a tab and a description. Nothing is fetched or started.
 */
void complete_print(const char *line);
