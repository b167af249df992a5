/* Places in a descriptor, and reports about them. */
#include "core/kit/decoder.h"

size_t place_count(const Place *place)
{
	const YamlNode *node = place->node;
	return node ? node->children.count / (node->kind == YAML_MAP ? 2 : 1) : 0;
}

Place place_at(const Place *place, size_t index)
{
	const YamlNode *const *children = place->node->children.items;

	if (place->node->kind == YAML_MAP)
		return (Place){ children[2 * index + 1], place, children[2 * index]->text, index };
	return (Place){ children[index], place, NULL, index };
}

Place place_get(const Place *place, const char *key)
{
	return (Place){ yaml_get(place->node, key), place, key };
}

bool place_is_symbolic(const Place *place)
{
	const Expansion *expansion = place->node ? place->node->tag : NULL;
	return expansion && expansion->symbolic;
}

static void append_path(GString *path, const Place *place)
{
	if (!place || !place->parent)
		return;
	append_path(path, place->parent);
	if (place->key)
		g_string_append_printf(path, "%s%.100s", path->len > 0 ? "." : "", place->key);
	else
		g_string_append_printf(path, "[%zu]", place->index);
}

void decoder_report(const Decoder *decoder, DiagnosticLevel level, YamlMark mark,
		    const Place *place, const char *message)
{
	const KitSource *source = &decoder->kit->source;
	g_autoptr(GString) path = g_string_new(NULL);

	append_path(path, place);
	const Diagnostic diagnostic = { level,	     source->file, mark.line,
					mark.column, path->str,	   message };
	diagnostics_add(decoder->diagnostics, &diagnostic, source->text);
}

Place place_or_end(const Place *place, size_t index)
{
	return index < place_count(place) ? place_at(place, index) : (Place){ 0 };
}

Place place_key(const Place *pair)
{
	Place key = *pair;

	key.node = pair->parent->node->children.items[2 * pair->index];
	return key;
}

bool place_is_given(const Place *place)
{
	return place->node && place->node->kind != YAML_NULL;
}

bool place_is_filled(const Place *place)
{
	return place_is_given(place) &&
	       (place->node->text ? *place->node->text != '\0' : place_count(place) > 0);
}

const char *place_path(Arena *arena, const Place *place)
{
	g_autoptr(GString) path = g_string_new(NULL);

	append_path(path, place);
	return arena_strdup(arena, path->str);
}

G_GNUC_PRINTF(4, 0)
static void report(const Decoder *decoder, DiagnosticLevel level, const Place *place,
		   const char *format, va_list arguments)
{
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	const Place *shown = place;

	while (!shown->node)
		shown = shown->parent;
	decoder_report(decoder, level, shown->node->start, place, message);
}

bool decoder_error(const Decoder *decoder, const Place *place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(decoder, DIAGNOSTIC_ERROR, place, format, arguments);
	va_end(arguments);
	return false;
}

void decoder_warn(const Decoder *decoder, const Place *place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(decoder, DIAGNOSTIC_WARNING, place, format, arguments);
	va_end(arguments);
}

void decoder_concede(const Decoder *decoder, const Place *place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(decoder, decoder->strict ? DIAGNOSTIC_ERROR : DIAGNOSTIC_WARNING, place, format,
	       arguments);
	va_end(arguments);
}

void decoder_exclude(const Decoder *decoder, const Place *map, bool both, const char *first,
		     const char *second)
{
	if (!both)
		return;
	const Place place = place_get(map, second);
	decoder_error(decoder, &place, _("there cannot be both \"%s\" and \"%s\""), first, second);
}

void decoder_check_distinct(const Decoder *decoder, const Place *map, const char *key)
{
	const Place list = place_get(map, key);

	if (place_count(&list) == 0)
		return;

	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	PLACE_EACH(item, &list) {
		const char *text = item.node->text;
		if (text && !g_hash_table_add(seen, (char *)text))
			decoder_error(decoder, &item, _("\"%.100s\" is listed twice"), text);
	}
}

bool decoder_is_full(const Decoder *decoder)
{
	return decoder->diagnostics->error_count >= DIAGNOSTICS_LIMIT;
}

int decoder_version(const Decoder *decoder)
{
	return *decoder->kit->schema_version - '0';
}
