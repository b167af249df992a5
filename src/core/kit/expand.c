#include "core/kit/expand.h"

#include <math.h>
#include <string.h>

#define BLANKS " \t\n\f\r"

typedef enum {
	REFERENCE_ARGUMENT,
	REFERENCE_ENVIRONMENT,
	REFERENCE_MALFORMED,
} ReferenceKind;

typedef struct {
	ReferenceKind kind;
	const char *start, *end;
	const char *name;
	size_t name_length;
} Reference;

/* Finds the next "${{ kit.". Other openers, such as "${{ github.sha }}", are ordinary text. */
static bool find_reference(const char *text, Reference *reference)
{
	for (const char *start = text; (start = strstr(start, "${{")); start++) {
		const char *body = start + 3 + strspn(start + 3, BLANKS);
		if (strncmp(body, "kit.", 4) != 0)
			continue;
		*reference = (Reference){ REFERENCE_MALFORMED, start, body };

		const bool is_argument = strncmp(body, "kit.args.", 9) == 0;
		if (!is_argument && strncmp(body, "kit.env.", 8) != 0)
			return true;
		const char *name = body + (is_argument ? 9 : 8);
		const size_t length = identifier_length(name);
		const char *close = name + length + strspn(name + length, BLANKS);
		if (length > 0 && strncmp(close, "}}", 2) == 0)
			*reference = (Reference){ is_argument ? REFERENCE_ARGUMENT
							      : REFERENCE_ENVIRONMENT,
						  start, close + 2, name, length };
		return true;
	}
	return false;
}

static void report_undeclared(const Decoder *decoder, const char *name, YamlMark mark,
			      const Place *place)
{
	if (decoder_is_full(decoder))
		return;

	const char *nearest = kit_nearest_arg(decoder->kit, name);
	g_autofree char *message =
		nearest ? g_strdup_printf(_("kit arg \"%s\" is not declared; did you mean \"%s\"?"),
					  name, nearest)
			: g_strdup_printf(_("kit arg \"%s\" is not declared under \"args\""), name);
	decoder_report(decoder, DIAGNOSTIC_ERROR, mark, place, message);
}

void expand_check_references(const Decoder *decoder)
{
	const char *marked = decoder->kit->source.text;
	YamlMark mark = { 1, 1 };

	for (Reference found = { .end = marked }; find_reference(found.end, &found);) {
		if (found.kind != REFERENCE_ARGUMENT)
			continue;
		g_autofree char *name = g_strndup(found.name, found.name_length);
		if (kit_find_arg(decoder->kit, name))
			continue;
		mark = yaml_advance(mark, marked, found.start);
		marked = found.start;
		report_undeclared(decoder, name, mark, NULL);
	}
}

/* Whether expand_check_references() has spoken already. Escapes can hide a name from it. */
static bool is_reported(const Decoder *decoder)
{
	return decoder->diagnostics->error_count > 0;
}

/* The value for @reference, or NULL to keep it. Notes its argument in @expansion. */
static const char *resolve(Expander *expander, const Place *place, const Reference *reference,
			   Expansion *expansion)
{
	const Decoder *decoder = expander->decoder;

	if (reference->kind == REFERENCE_MALFORMED) {
		decoder_error(decoder, place,
			      _("malformed reference; write it as ${{ kit.args.NAME }}"));
		return NULL;
	}
	if (reference->kind == REFERENCE_ENVIRONMENT) {
		expander->met_environment = true;
		return NULL;
	}

	g_autofree char *name = g_strndup(reference->name, reference->name_length);
	const KitArg *arg = kit_find_arg(decoder->kit, name);
	if (!arg) {
		if (!is_reported(decoder))
			report_undeclared(decoder, name, place->node->start, place);
		return NULL;
	}
	*arena_append(decoder->arena, &expansion->arguments) = arg->name;

	const char *value =
		expander->values ? expander->values[arg - decoder->kit->args.items] : NULL;
	if (!value && expander->needs_values)
		decoder_error(decoder, place,
			      _("kit arg \"%s\" is used here, but has no value and no default"),
			      name);
	return value;
}

/* Whether @text is the shortest way to write its number without an exponent. */
static bool is_shortest_float(const char *text)
{
	const char *point = strchr(text, '.');
	const size_t decimals = point ? strlen(point + 1) : 0;
	const double number = g_ascii_strtod(text, NULL);
	char format[16], printed[400];

	for (size_t i = 0; isfinite(number) && i <= decimals && i < 40; i++) {
		g_snprintf(format, sizeof(format), "%%.%zuf", i);
		g_ascii_formatd(printed, sizeof(printed), format, number);
		if (g_ascii_strtod(printed, NULL) == number)
			return g_str_equal(printed, text);
	}
	return false;
}

/* A value keeps its type only if that type would print it back the same. */
static YamlKind value_kind(const char *text)
{
	char printed[32];

	if (g_str_equal(text, "true") || g_str_equal(text, "false"))
		return YAML_BOOL;
	g_snprintf(printed, sizeof(printed), "%" G_GINT64_FORMAT, g_ascii_strtoll(text, NULL, 10));
	if (g_str_equal(printed, text))
		return YAML_INT;
	return is_shortest_float(text) ? YAML_FLOAT : YAML_STRING;
}

static bool has_room(const Expander *expander, size_t size)
{
	return expander->size + size <= KIT_DESCRIPTOR_LIMIT;
}

static const YamlNode *expand_scalar(Expander *expander, const Place *place, bool is_key)
{
	const char *rest = place->node->text;
	Reference reference;

	if (!has_room(expander, 0) || !find_reference(rest, &reference))
		return place->node;

	Arena *arena = expander->decoder->arena;
	g_autoptr(GString) text = g_string_new(NULL);
	Expansion *expansion = arena_make(arena, Expansion);
	expansion->lone = !is_key && reference.start == rest && !*reference.end;
	do {
		const char *value = resolve(expander, place, &reference, expansion);
		g_string_append_len(text, rest, (value ? reference.start : reference.end) - rest);
		g_string_append(text, value ? value : "");
		expansion->symbolic |= !value;
		rest = reference.end;
	} while (has_room(expander, text->len) && find_reference(rest, &reference));
	g_string_append(text, rest);

	expander->size += text->len;
	if (!has_room(expander, 0))
		decoder_error(expander->decoder, place,
			      _("arguments expand the descriptor past %zu KiB"),
			      KIT_DESCRIPTOR_LIMIT / 1024);

	const YamlKind kind = expansion->lone ? value_kind(text->str) : YAML_STRING;
	YamlNode *node = yaml_new(arena, kind, arena_strdup(arena, text->str), expansion);
	node->start = place->node->start;
	return node;
}

static void check_distinct_keys(const Expander *expander, const Place *place, const YamlNode *map)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < map->children.count; i += 2) {
		const char *key = map->children.items[i]->text;
		if (!g_hash_table_add(seen, (char *)key))
			decoder_error(expander->decoder, place,
				      _("two keys both expand to \"%.100s\""), key);
	}
}

static YamlNode *copy_collection(Arena *arena, const YamlNode *node)
{
	YamlNode *copy = yaml_new(arena, node->kind, NULL, NULL);

	copy->start = node->start;
	LIST_EACH(child, node->children)
		*arena_append(arena, &copy->children) = *child;
	return copy;
}

const YamlNode *expand_tree(Expander *expander, const Place *place)
{
	const YamlNode *node = place->node;
	const bool is_map = node->kind == YAML_MAP;
	YamlNode *copy = NULL;
	bool key_changed = false;

	if (node->text)
		return expand_scalar(expander, place, false);
	for (size_t i = 0; i < node->children.count; i++) {
		const bool is_key = is_map && i % 2 == 0;
		Place child = place_at(place, is_map ? i / 2 : i);
		child.node = node->children.items[i];

		const YamlNode *expanded = is_key ? expand_scalar(expander, &child, true)
						  : expand_tree(expander, &child);
		if (expanded == child.node)
			continue;
		copy = copy ? copy : copy_collection(expander->decoder->arena, node);
		copy->children.items[i] = expanded;
		key_changed |= is_key;
	}
	if (key_changed)
		check_distinct_keys(expander, place, copy);
	return copy ? copy : node;
}
