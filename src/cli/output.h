/*
 * All that the CLI prints. Results go to stdout and the rest to stderr, both cleaned of control
 * characters. When stdout's reader has gone, the program ends quietly.
 */
#pragma once

#include "base/json.h"
#include "cli/command.h"

/* --format and --json; and -q, for commands that can print names alone. */
extern const Option output_options[];
extern const Option output_quiet_options[];

typedef enum {
	OUTPUT_TEXT,
	OUTPUT_DATA, /* print with output_data() */
	OUTPUT_QUIET,
} OutputFormat;

/* Refuses options that contradict each other. It has passed before any command runs. */
bool output_check(const Call *call, GError **error);
OutputFormat output_format(const Call *call);

/* A result, with a newline added. Newlines and tabs within it stay. */
void output_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A file's content, such as a patch. Only a terminal gets it cleaned. */
void output_document(const char *text, size_t size);

/* A whole document, in the format that @call asked for. */
void output_data(const Call *call, const json_t *value);

/* One item of a stream, as one line of JSON. Call output_flush() before waiting for more. */
void output_json_line(const json_t *value);

/* The same, or a YAML document if @call asked for that. */
void output_item(const Call *call, const json_t *value);

/* Ends the program if stdout cannot be written. */
void output_flush(void);

/* A line on stderr: a hint, and one that starts with "warning: " or "error: ". */
void output_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void output_warning(const char *text);
void output_error(const GError *error);

/* Aligned columns. Cells are copied and kept to one line; a NULL cell is empty. */
typedef struct Table Table;

enum {
	TABLE_GAP = 3, /* spaces between columns */
};

/* How many columns to show, where the first @of_sbx are those that sbx's clients expect. */
static inline unsigned table_columns(unsigned of_sbx, unsigned all)
{
	return command_is_sbx() ? of_sbx : all;
}

Table *table_new(unsigned columns);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Adds a row; the first is the heading, if there is one. Missing cells are empty; extra ones are
 * dropped. */
#define table_add(table, ...)                                                                      \
	table_add_cells(table, (const char *const[]){ __VA_ARGS__ },                               \
			G_N_ELEMENTS(((const char *const[]){ __VA_ARGS__ })))
void table_add_cells(Table *table, const char *const *cells, size_t count);

/* Prints each row after @indent spaces. */
void table_print(const Table *table, int indent);
