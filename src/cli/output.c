#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/progress.h"

const Option output_options[] = {
	{ "format", 0, "table|json|yaml", N_("How to print; table by default") },
	{ "json", 0, NULL, N_("Print as JSON") },
	{ 0 },
};

const Option output_quiet_options[] = {
	{ "quiet", 'q', NULL, N_("Print names only") },
	{ 0 },
};

bool output_check(const Call *call, GError **error)
{
	const char *format = call_value(call, "format");
	if ((format != NULL) + call_has(call, "json") + call_has(call, "quiet") > 1)
		return error_set(error, ERROR_INVALID,
				 _("give only one of --format, --json and --quiet"));
	return call_check_choice(call, "format", error);
}

static bool has_format(const Call *call, const char *format)
{
	return g_strcmp0(call_value(call, "format"), format) == 0;
}

OutputFormat output_format(const Call *call)
{
	if (call_has(call, "json") || has_format(call, "json") || has_format(call, "yaml"))
		return OUTPUT_DATA;
	return call_has(call, "quiet") ? OUTPUT_QUIET : OUTPUT_TEXT;
}

static void check_written(int result)
{
	if (result >= 0)
		return;
	if (errno == EPIPE)
		_exit(128 + SIGPIPE);
	output_note(_("error: cannot write the output: %s"), g_strerror(errno));
	_exit(EXIT_FAILURE);
}

static void put_line(const char *line)
{
	progress_clear();
	check_written(puts(line));
}

void output_flush(void)
{
	check_written(fflush(stdout));
}

G_GNUC_PRINTF(1, 0) static char *format_lines(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	return text_clean_lines(text);
}

void output_line(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_autofree char *line = format_lines(format, args);
	va_end(args);
	put_line(line);
}

static void put_json(const json_t *value, size_t flags)
{
	/* Escaped, no character can act on a terminal, and none is lost. */
	g_autofree char *text = json_format(value, flags | JSON_ENSURE_ASCII);
	put_line(text);
}

void output_document(const char *text, size_t size)
{
	if (!isatty(STDOUT_FILENO)) {
		(void)fwrite(text, 1, size, stdout);
		return;
	}
	/* A NUL in it must not hide what follows. */
	g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
	output_line("%s", g_strchomp(valid));
}

static YamlNode *to_yaml(Arena *arena, const json_t *value)
{
	static const YamlKind kinds[] = {
		[JSON_OBJECT] = YAML_MAP,  [JSON_ARRAY] = YAML_LIST, [JSON_STRING] = YAML_STRING,
		[JSON_INTEGER] = YAML_INT, [JSON_REAL] = YAML_FLOAT, [JSON_TRUE] = YAML_BOOL,
		[JSON_FALSE] = YAML_BOOL,  [JSON_NULL] = YAML_NULL,
	};
	const YamlKind kind = kinds[json_typeof(value)];
	g_autofree char *literal = kind < YAML_STRING ? json_format(value, 0) : NULL;
	YamlNode *node =
		yaml_new(arena, kind,
			 literal ? arena_strdup(arena, literal) : json_string_value(value), NULL);

	for (size_t i = 0; i < json_array_size(value); i++)
		yaml_add(arena, node, to_yaml(arena, json_array_get(value, i)));
	const char *key = NULL;
	json_t *member = NULL;
	json_object_foreach((json_t *)value, key, member)
		yaml_put(arena, node, key, to_yaml(arena, member));
	return node;
}

static void put_yaml_line(const char *line, const YamlNode *node, void *data)
{
	put_line(line);
}

void output_data(const Call *call, const json_t *value)
{
	g_autoptr(Arena) arena = arena_new();
	if (has_format(call, "yaml"))
		yaml_emit(to_yaml(arena, value), put_yaml_line, NULL);
	else
		put_json(value, JSON_INDENT(2));
}

void output_item(const Call *call, const json_t *value)
{
	if (has_format(call, "yaml")) {
		put_line("---");
		output_data(call, value);
	} else {
		output_json_line(value);
	}
}

void output_json_line(const json_t *value)
{
	put_json(value, JSON_COMPACT);
}

void output_note(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_autofree char *line = format_lines(format, args);
	va_end(args);
	progress_clear();
	fprintf(stderr, "%s\n", line);
}

void output_warning(const char *text)
{
	output_note(_("warning: %s"), text);
}

void output_error(const GError *error)
{
	output_note(command_is_sbx() ? "ERROR: %s" : _("error: %s"), error->message);
}

struct Table {
	unsigned columns;
	int *widths;
	GPtrArray *cells; /* row after row */
};

Table *table_new(unsigned columns)
{
	Table *table = g_new0(Table, 1);
	table->columns = columns;
	table->widths = g_new0(int, columns);
	table->cells = g_ptr_array_new_with_free_func(g_free);
	return table;
}

void table_free(Table *table)
{
	g_ptr_array_unref(table->cells);
	g_free(table->widths);
	g_free(table);
}

void table_add_cells(Table *table, const char *const *cells, size_t count)
{
	for (unsigned i = 0; i < table->columns; i++) {
		char *cell = text_clean(i < count && cells[i] ? cells[i] : "");
		const int width = text_width(cell);
		table->widths[i] = MAX(table->widths[i], width);
		g_ptr_array_add(table->cells, cell);
	}
}

void table_print(const Table *table, int indent)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned first = 0; first < table->cells->len; first += table->columns) {
		/* Spaces are owed until text follows them, so that no line ends in any. */
		int owed = indent;
		g_string_truncate(line, 0);
		for (unsigned i = 0; i < table->columns; i++) {
			const char *cell = table->cells->pdata[first + i];
			for (; *cell && owed > 0; owed--)
				g_string_append_c(line, ' ');
			g_string_append(line, cell);
			owed += table->widths[i] - text_width(cell) + TABLE_GAP;
		}
		put_line(line->str);
	}
}
