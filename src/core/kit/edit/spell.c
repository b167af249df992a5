#include "core/kit/edit/spell.h"

#include <string.h>

#include "core/kit/edit/tree.h"

enum {
	USUAL_STEP = 2,
};

static void measure(Manner *manner, const char *text, const Span *span)
{
	for (size_t i = 0; !span->flow && i < span->children.count; i++) {
		const Span *child = &span->children.items[i];
		int *step = child->kind == SPAN_MAP ? &manner->step : &manner->list_step;
		if (span->kind == SPAN_MAP && child->children.count > 0 && !child->flow &&
		    *step < 0)
			*step = span_indent(text, child) - span_indent(text, span);
		measure(manner, text, child);
	}
}

Manner manner_of(const char *text, const Span *root)
{
	Manner manner = { -1, -1, .json = root->flow, .block_text = true };

	measure(&manner, text, root);
	if (manner.step <= 0)
		manner.step = MAX(manner.list_step, USUAL_STEP);
	if (manner.list_step < 0)
		manner.list_step = manner.step;
	return manner;
}

/* As the emitter writes it, which knows what is safe: plain, in quotes, or after a |. */
static char *emit(const char *text)
{
	static const char key[] = "k: ";
	g_autoptr(Arena) arena = arena_new();
	YamlNode *map = yaml_new(arena, YAML_MAP, NULL, NULL);

	yaml_put(arena, map, "k", yaml_new(arena, YAML_STRING, text, NULL));
	g_autofree char *pair = yaml_format(map);
	return g_strndup(pair + strlen(key), strlen(pair) - strlen(key) - 1);
}

static void spell_line(GString *out, const char *text, SpanKind like, bool in_flow)
{
	g_autofree char *emitted = emit(text);
	g_autofree char *quoted = yaml_quote(text);
	g_autoptr(GString) unescaped = g_string_new(quoted);

	g_string_replace(unescaped, "\\\\", "/", 0);
	g_string_replace(unescaped, "\\\"", "/", 0);
	const bool plain = g_str_equal(emitted, text) && !(in_flow && strpbrk(text, ",[]{}:?"));
	const bool printable = !strchr(unescaped->str, '\\');

	if (plain && like != SPAN_SINGLE_QUOTED && like != SPAN_DOUBLE_QUOTED) {
		g_string_append(out, text);
	} else if (printable && (like == SPAN_SINGLE_QUOTED ||
				 (like != SPAN_DOUBLE_QUOTED && strpbrk(text, "\\\"")))) {
		g_string_assign(unescaped, text);
		g_string_replace(unescaped, "'", "''", 0);
		g_string_append_printf(out, "'%s'", unescaped->str);
	} else {
		g_string_append(out, quoted);
	}
}

static SpanKind style_of(const Manner *manner, const Span *like)
{
	return manner->json ? SPAN_DOUBLE_QUOTED : like ? like->kind : SPAN_PLAIN;
}

void spell_flow_pair(GString *out, const Manner *manner, const char *key, const YamlNode *value)
{
	spell_line(out, key, style_of(manner, NULL), true);
	g_string_append(out, ": ");
	spell_flow(out, manner, value, NULL);
}

void spell_flow(GString *out, const Manner *manner, const YamlNode *node, const Span *like)
{
	const YamlNode *const *items = node->children.items;
	const bool is_map = node->kind == YAML_MAP;

	if (node->kind == YAML_STRING) {
		spell_line(out, node->text, style_of(manner, like), true);
		return;
	}
	if (node->text) {
		g_string_append(out, node->kind == YAML_NULL ? "null" : node->text);
		return;
	}
	g_string_append_c(out, is_map ? '{' : '[');
	for (size_t i = 0; i < node->children.count; i += is_map ? 2 : 1) {
		g_string_append(out, i > 0 ? ", " : "");
		if (is_map)
			spell_flow_pair(out, manner, items[i]->text, items[i + 1]);
		else
			spell_flow(out, manner, items[i], NULL);
	}
	g_string_append_c(out, is_map ? '}' : ']');
}

static void spell_string(GString *out, const Manner *manner, const char *text, const Span *like,
			 int indent)
{
	g_autofree char *emitted = emit(text);
	g_auto(GStrv) lines = g_strsplit(emitted, "\n", -1);

	if (*emitted != '|' || !manner->block_text) {
		spell_line(out, text, style_of(manner, like), false);
		return;
	}
	g_string_append(out, lines[0]);
	for (char **line = lines + 1; *line; line++)
		g_string_append_printf(out, "\n%*s%s", **line ? indent + manner->step : 0, "",
				       **line ? *line + USUAL_STEP : "");
}

void spell_value(GString *out, const Manner *manner, const YamlNode *node, const Span *like,
		 int indent, bool item)
{
	const YamlNode *const *items = node->children.items;
	const bool is_map = node->kind == YAML_MAP;

	if (node->children.count == 0 || tree_is_flow(node) || (like && like->flow)) {
		g_string_append_c(out, ' ');
		if (node->kind == YAML_STRING)
			spell_string(out, manner, node->text, like, indent);
		else
			spell_flow(out, manner, node, NULL);
		return;
	}
	indent += item ? USUAL_STEP : is_map ? manner->step : manner->list_step;
	for (size_t i = 0; i < node->children.count; i += is_map ? 2 : 1) {
		if (item && i == 0)
			g_string_append_c(out, ' ');
		else
			g_string_append_printf(out, "\n%*s", indent, "");
		if (is_map)
			spell_pair(out, manner, items[i]->text, items[i + 1], indent);
		else
			spell_value(g_string_append_c(out, '-'), manner, items[i], NULL, indent,
				    true);
	}
}

void spell_pair(GString *out, const Manner *manner, const char *key, const YamlNode *value,
		int indent)
{
	spell_line(out, key, SPAN_PLAIN, false);
	spell_value(g_string_append_c(out, ':'), manner, value, NULL, indent, false);
}
