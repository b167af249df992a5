/* A tree as text. libyaml's emitter cannot say which node a line came from, which diffs need. */
#include "base/yaml.h"

#include <string.h>

enum {
	INDENT = 2,
};

typedef struct {
	GString *line;
	YamlLineHandler *handler;
	void *data;
} Emitter;

static bool is_printable(gunichar character)
{
	/* YAML 1.1 takes the two separators for line breaks. */
	return g_unichar_isprint(character) && character != 0x2028 && character != 0x2029;
}

static void append_quoted(GString *out, const char *text)
{
	static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";

	g_string_append_c(out, '"');
	for (; *text; text = g_utf8_next_char(text)) {
		const gunichar character = g_utf8_get_char(text);
		const char *escape = strchr(special, *text);
		if (escape)
			g_string_append_printf(out, "\\%c", letters[escape - special]);
		else if (is_printable(character))
			g_string_append_unichar(out, character);
		else
			g_string_append_printf(out, character > 0xffff ? "\\U%08X" : "\\u%04X",
					       character);
	}
	g_string_append_c(out, '"');
}

char *yaml_quote(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);

	append_quoted(out, valid);
	return g_string_free(out, FALSE);
}

/* Only what every YAML version reads as this same string. */
static bool can_be_plain(const char *text)
{
	static const char *const typed[] = { "y",   "n",    "yes",   "no",  "on",
					     "off", "true", "false", "null" };

	if (!g_ascii_isalpha(*text) && *text != '/' && *text != '$' && *text != '_')
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(typed); i++)
		if (g_ascii_strcasecmp(text, typed[i]) == 0)
			return false;
	for (; *text; text++) {
		if (!g_ascii_isprint(*text) || (*text == ' ' && (!text[1] || text[1] == '#')) ||
		    (*text == ':' && (!text[1] || text[1] == ' ')))
			return false;
	}
	return true;
}

static bool can_be_block(const char *text)
{
	if (!strchr(text, '\n') || g_ascii_isspace(*text))
		return false;
	for (; *text; text = g_utf8_next_char(text))
		if (*text != '\n' && *text != '\t' && !is_printable(g_utf8_get_char(text)))
			return false;
	return true;
}

static void append_scalar(GString *out, const YamlNode *node)
{
	if (node->kind == YAML_NULL)
		g_string_append(out, "null");
	else if (node->kind != YAML_STRING || can_be_plain(node->text))
		g_string_append(out, node->text);
	else
		append_quoted(out, node->text);
}

static void indent_to(const Emitter *emitter, size_t column)
{
	while (emitter->line->len < column)
		g_string_append_c(emitter->line, ' ');
}

static void end_line(const Emitter *emitter, const YamlNode *node)
{
	emitter->handler(emitter->line->str, node, emitter->data);
	g_string_truncate(emitter->line, 0);
}

static void emit_block(const Emitter *emitter, const YamlNode *node, size_t indent)
{
	const char *text = node->text;

	g_string_append_c(emitter->line, '|');
	if (!g_str_has_suffix(text, "\n"))
		g_string_append_c(emitter->line, '-');
	else if (g_str_has_suffix(text, "\n\n"))
		g_string_append_c(emitter->line, '+');
	end_line(emitter, node);
	while (*text) {
		const size_t length = strcspn(text, "\n");
		if (length > 0)
			indent_to(emitter, indent);
		g_string_append_len(emitter->line, text, (gssize)length);
		end_line(emitter, node);
		text += length + (text[length] == '\n');
	}
}

static void emit_leaf(const Emitter *emitter, const YamlNode *node, size_t indent)
{
	if (node->kind == YAML_STRING && can_be_block(node->text)) {
		emit_block(emitter, node, indent);
		return;
	}
	if (node->text)
		append_scalar(emitter->line, node);
	else
		g_string_append(emitter->line, node->kind == YAML_MAP ? "{}" : "[]");
	end_line(emitter, node);
}

static void emit_node(const Emitter *emitter, const YamlNode *node, size_t indent)
{
	if (node->children.count == 0)
		emit_leaf(emitter, node, indent);
	for (size_t i = 0; i < node->children.count; i++) {
		indent_to(emitter, indent);
		if (node->kind == YAML_LIST) {
			g_string_append(emitter->line, "- ");
		} else {
			append_scalar(emitter->line, node->children.items[i++]);
			const bool nested = node->children.items[i]->children.count > 0;
			g_string_append(emitter->line, nested ? ":" : ": ");
			if (nested)
				end_line(emitter, node->children.items[i]);
		}
		emit_node(emitter, node->children.items[i], indent + INDENT);
	}
}

void yaml_emit(const YamlNode *map, YamlLineHandler *handler, void *data)
{
	g_autoptr(GString) line = g_string_new(NULL);

	emit_node(&(Emitter){ line, handler, data }, map, 0);
}

static void append_line(const char *line, const YamlNode *node, void *data)
{
	g_string_append_c(g_string_append(data, line), '\n');
}

char *yaml_format(const YamlNode *map)
{
	GString *out = g_string_new(NULL);

	yaml_emit(map, append_line, out);
	return g_string_free(out, FALSE);
}
