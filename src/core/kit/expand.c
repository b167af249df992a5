#include "core/kit/expand.h"

#include <math.h>
#include <string.h>

#include "core/kit/values.h"

#define BLANKS " \t\n\f\r"

typedef enum {
	REFERENCE_ARGUMENT,
	REFERENCE_ENVIRONMENT,
	REFERENCE_ESCAPE, /* v2's $${{ */
	REFERENCE_MALFORMED,
} ReferenceKind;

typedef struct {
	ReferenceKind kind;
	const char *start, *end;
	const char *name;
	size_t name_length;
} Reference;

/* Finds the next reference. Other openers, such as "${{ github.sha }}", are ordinary text. */
static bool find_reference(const Kit *kit, const char *text, Reference *reference)
{
	const bool v3 = *kit->schema_version == '3';

	for (const char *start = text; (start = strstr(start, "${{")); start++) {
		const char *body = start + 3 + strspn(start + 3, BLANKS);
		if (!v3 && start > text && start[-1] == '$') {
			*reference = (Reference){ REFERENCE_ESCAPE, start - 1, start + 3 };
			return true;
		}
		if (!g_str_has_prefix(body, v3 ? "kit." : "kit.args"))
			continue;
		*reference = (Reference){ REFERENCE_MALFORMED, start, body };

		const bool is_argument = g_str_has_prefix(body, "kit.args.");
		if (!is_argument && !g_str_has_prefix(body, "kit.env."))
			return true;
		const char *name = body + (is_argument ? 9 : 8);
		const size_t length = v3 ? identifier_length(name) : v2_arg_name_length(name);
		const char *close = name + length + strspn(name + length, BLANKS);
		if (length > 0 && g_str_has_prefix(close, "}}"))
			*reference = (Reference){ is_argument ? REFERENCE_ARGUMENT
							      : REFERENCE_ENVIRONMENT,
						  start, close + 2, name, length };
		return true;
	}
	return false;
}

const KitArg *expand_lone_argument(const Kit *kit, const char *text)
{
	Reference found;

	if (!find_reference(kit, text, &found) || found.kind != REFERENCE_ARGUMENT ||
	    found.start != text || *found.end)
		return NULL;

	g_autofree char *name = g_strndup(found.name, found.name_length);
	return kit_find_arg(kit, name);
}

char *expand_rename(const Kit *kit, const char *text, const char *from, const char *to)
{
	GString *out = g_string_new(NULL);

	for (Reference found = { .end = text }; find_reference(kit, found.end, &found);) {
		if (found.kind != REFERENCE_ARGUMENT || found.name_length != strlen(from) ||
		    !g_str_has_prefix(found.name, from))
			continue;
		g_string_append(g_string_append_len(out, text, found.name - text), to);
		text = found.name + found.name_length;
	}
	return g_string_free(g_string_append(out, text), FALSE);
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

static bool is_before(YamlMark a, YamlMark b)
{
	return a.line != b.line ? a.line < b.line : a.column < b.column;
}

/* Reports under the path of the scalar in @place that holds @mark; a comment has none. */
static void report_within(const Decoder *decoder, const char *name, YamlMark mark,
			  const Place *place)
{
	Place last = { 0 };

	PLACE_EACH(child, place)
		if (!is_before(mark, child.node->start) &&
		    (!last.node || is_before(last.node->start, child.node->start)))
			last = child;
	if (last.node) {
		report_within(decoder, name, mark, &last);
		return;
	}

	g_autofree char *reference = g_strconcat("kit.args.", name, NULL);
	const char *text = place->node->text;
	report_undeclared(decoder, name, mark, text && strstr(text, reference) ? place : NULL);
}

void expand_check_references(const Decoder *decoder)
{
	const char *marked = decoder->kit->source.text;
	YamlMark mark = { 1, 1 };

	for (Reference found = { .end = marked };
	     find_reference(decoder->kit, found.end, &found);) {
		if (found.kind != REFERENCE_ARGUMENT)
			continue;
		g_autofree char *name = g_strndup(found.name, found.name_length);
		if (kit_find_arg(decoder->kit, name) || decoder_is_full(decoder))
			continue;
		mark = yaml_advance(mark, marked, found.start);
		marked = found.start;
		report_within(decoder, name, mark, &(Place){ decoder->kit->root });
	}
}

/* Whether expand_check_references() has spoken already. Escapes can hide a name from it. */
static bool is_reported(const Decoder *decoder)
{
	return decoder_version(decoder) == 3 && decoder->diagnostics->error_count > 0;
}

/* Messages never show the value, which may be the user's secret. */
static const char *resolve_variable(const Expander *expander, const Place *place, const char *name)
{
	const char *value = expander->variable ? expander->variable(expander->data, name) : NULL;
	Reference inner;

	if (value && !find_reference(expander->decoder->kit, value, &inner) &&
	    g_utf8_validate(value, -1, NULL))
		return value;
	if (expander->needs_values)
		decoder_error(
			expander->decoder, place,
			value ? _("the variable %s holds a ${{ kit }} reference, or is not text")
			      : _("the variable %s is not set in the sandbox; give it with --env"),
			name);
	return NULL;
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
	if (reference->kind == REFERENCE_ESCAPE)
		return "${{";

	g_autofree char *name = g_strndup(reference->name, reference->name_length);
	if (reference->kind == REFERENCE_ENVIRONMENT)
		return resolve_variable(expander, place, name);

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

/* Appends @rest with its references replaced, until @text is longer than @limit. */
static void substitute(Expander *expander, const Place *place, const char *rest, GString *text,
		       size_t limit, Expansion *expansion)
{
	for (Reference reference;
	     text->len <= limit && find_reference(expander->decoder->kit, rest, &reference);
	     rest = reference.end) {
		const char *value = resolve(expander, place, &reference, expansion);
		g_string_append_len(text, rest, (value ? reference.start : reference.end) - rest);
		g_string_append(text, value ? value : "");
		expansion->symbolic |= !value;
	}
	g_string_append(text, rest);
}

/* Whether values may have @text be something other than a string. */
static bool takes_type(const Decoder *decoder, const YamlNode *node, const Reference *first)
{
	if (decoder_version(decoder) < 3)
		return node->plain;
	return first->kind == REFERENCE_ARGUMENT && first->start == node->text && !*first->end;
}

static YamlKind expanded_kind(const Decoder *decoder, const Expansion *expansion, const char *text)
{
	if (!expansion->lone)
		return YAML_STRING;
	return decoder_version(decoder) == 3 ? value_kind(text) : yaml_plain_kind(text);
}

static const YamlNode *expand_scalar(Expander *expander, const Place *place, bool is_key)
{
	const Decoder *decoder = expander->decoder;
	const bool v3 = decoder_version(decoder) == 3;
	Reference reference;

	if (expander->size > KIT_DESCRIPTOR_LIMIT ||
	    !find_reference(decoder->kit, place->node->text, &reference))
		return place->node;
	if (is_key && reference.kind == (v3 ? REFERENCE_ENVIRONMENT : REFERENCE_ARGUMENT)) {
		decoder_error(decoder, place, _("this reference cannot be used in a key"));
		return place->node;
	}

	g_autoptr(GString) text = g_string_new(NULL);
	Expansion *expansion = arena_make(decoder->arena, Expansion);
	expansion->lone = !is_key && takes_type(decoder, place->node, &reference);
	substitute(expander, place, place->node->text, text, KIT_DESCRIPTOR_LIMIT - expander->size,
		   expansion);
	expander->size += text->len;
	if (expander->size > KIT_DESCRIPTOR_LIMIT)
		decoder_error(decoder, place, _("arguments expand the descriptor past %zu KiB"),
			      KIT_DESCRIPTOR_LIMIT / 1024);
	else if (v3 && !expansion->symbolic && find_reference(decoder->kit, text->str, &reference))
		decoder_error(decoder, place, _("values cannot form a ${{ kit }} reference"));

	YamlNode *node = yaml_new(decoder->arena, expanded_kind(decoder, expansion, text->str),
				  arena_strdup(decoder->arena, text->str), expansion);
	node->start = place->node->start;
	return node;
}

const char *expand_text(const Kit *kit, Arena *arena, const char *const *values,
			const YamlNode *node)
{
	if (*kit->schema_version == '1' || !strstr(node->text, "${{"))
		return node->text;

	g_autoptr(Diagnostics) ignored = diagnostics_new();
	g_autofree const char **defaults = g_new0(const char *, kit->args.count + 1);
	LIST_EACH(arg, kit->args)
		defaults[arg - kit->args.items] = arg->default_value;

	Expander expander = { &(Decoder){ kit, arena, ignored }, values ? values : defaults };
	const Place place = { expand_scalar(&expander, &(Place){ node }, false) };
	return place_is_symbolic(&place) ? NULL : place.node->text;
}

KitFile expand_file(Expander *expander, const Place *place, const KitFile *file,
		    Expansion *expansion)
{
	const char *end = file->content + file->size;

	if (expander->size > KIT_FILES_SIZE_LIMIT || !memmem(file->content, file->size, "${{", 3))
		return *file;

	g_autoptr(GString) text = g_string_new(NULL);
	for (const char *run = file->content; run <= end; run += strlen(run) + 1) {
		substitute(expander, place, run, text, KIT_FILES_SIZE_LIMIT - expander->size,
			   expansion);
		g_string_append_c(text, '\0');
	}
	expander->size += text->len;
	if (expander->size > KIT_FILES_SIZE_LIMIT)
		decoder_error(expander->decoder, place,
			      _("arguments expand the files past %zu MiB"),
			      KIT_FILES_SIZE_LIMIT >> 20);
	return (KitFile){ file->path,
			  arena_strndup(expander->decoder->arena, text->str, text->len - 1),
			  text->len - 1, file->mode };
}

const char *expand_build_value(const Kit *kit, const KitArg *arg)
{
	const char *given = g_environ_getenv((char **)kit->source.build_args, arg->name);
	return given ? given : arg->default_value;
}

const char *expand_for_build(const Decoder *decoder, const Place *place)
{
	const Kit *kit = decoder->kit;
	const char *rest = place->node->text;
	Reference found;

	if (!find_reference(kit, rest, &found))
		return rest;

	g_autoptr(GString) text = g_string_new(NULL);
	for (; text->len <= KIT_VALUE_LIMIT && find_reference(kit, rest, &found);
	     rest = found.end) {
		g_autofree char *name = g_strndup(found.name, found.name_length);
		const KitArg *arg =
			found.kind == REFERENCE_ARGUMENT ? kit_find_arg(kit, name) : NULL;
		const char *value = arg && arg->build_arg ? expand_build_value(kit, arg) : NULL;
		if (arg ? !arg->build_arg || kit->source.published
			: found.kind != REFERENCE_ARGUMENT)
			decoder_error(decoder, place,
				      _("only an argument with \"buildArg\" can be used here, "
					"before the kit is published"));
		g_string_append_len(text, rest, (value ? found.start : found.end) - rest);
		g_string_append(text, value ? value : "");
	}
	g_string_append(text, rest);
	return arena_strdup(decoder->arena, text->str);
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
