#include "core/kit/decoder.h"

#include <string.h>

#include "base/text.h"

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

bool decoder_error(const Decoder *decoder, const Place *place, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	const Place *shown = place;
	while (!shown->node)
		shown = shown->parent;
	decoder_report(decoder, DIAGNOSTIC_ERROR, shown->node->start, place, message);
	return false;
}

bool decoder_is_full(const Decoder *decoder)
{
	return decoder->diagnostics->error_count >= DIAGNOSTICS_LIMIT;
}

size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || text[length] == '_')
		length++;
	return g_ascii_isdigit(*text) ? 0 : length;
}

const char *check_identifier(const char *text)
{
	if (*text && !text[identifier_length(text)])
		return NULL;
	return N_("a name has only letters, digits and \"_\", and does not start with a digit");
}

static bool wrong_type(const Decoder *decoder, const Place *place, YamlKind wanted)
{
	static const char *const names[] = {
		[YAML_NULL] = N_("nothing"),	[YAML_BOOL] = N_("true or false"),
		[YAML_INT] = N_("a number"),	[YAML_FLOAT] = N_("a number"),
		[YAML_STRING] = N_("a string"), [YAML_LIST] = N_("a list"),
		[YAML_MAP] = N_("a map"),
	};
	const YamlNode *node = place->node;
	const Expansion *expansion = node->tag;

	if (wanted != YAML_STRING || !node->text || node->kind == YAML_NULL)
		return decoder_error(decoder, place, _("expected %s, found %s"), _(names[wanted]),
				     _(names[node->kind]));
	if (expansion)
		return decoder_error(decoder, place,
				     _("expected a string, but kit arg \"%s\" is %s, and a "
				       "reference with no text around it takes its value's type"),
				     expansion->arguments.items[0], node->text);
	return decoder_error(decoder, place, _("expected a string; write it in quotes: \"%s\""),
			     node->text);
}

static bool decode_string(const Decoder *decoder, const Place *place, const Field *field,
			  const char **text)
{
	const YamlNode *node = place->node;
	const bool strict = field->type == FIELD_STRING || field->type == FIELD_STRING_LIST;

	if (!node->text || node->kind == YAML_NULL || (strict && node->kind != YAML_STRING))
		return wrong_type(decoder, place, YAML_STRING);

	const char *problem =
		field->check && !place_is_symbolic(place) ? field->check(node->text) : NULL;
	if (problem)
		return decoder_error(decoder, place, _("invalid value \"%.200s\": %s"), node->text,
				     _(problem));
	*text = node->text;
	return true;
}

static bool decode_strings(const Decoder *decoder, const Place *place, const Field *field,
			   const char *const **result)
{
	if (place->node->kind != YAML_LIST)
		return wrong_type(decoder, place, YAML_LIST);

	const size_t count = place_count(place);
	const char **strings = arena_alloc(decoder->arena, (count + 1) * sizeof(char *));
	bool ok = true;
	for (size_t i = 0; i < count; i++) {
		const Place item = place_at(place, i);
		ok &= decode_string(decoder, &item, field, &strings[i]);
	}
	if (ok)
		*result = strings;
	return ok;
}

static bool decode_bool(const Decoder *decoder, const Place *place, const Field *field, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "n", "y" };
	const YamlNode *node = place->node;
	const Expansion *expansion = node->tag;

	if (expansion && expansion->symbolic && expansion->lone)
		return true;
	for (size_t i = 0; node->text && i < G_N_ELEMENTS(words); i++) {
		const bool fits = i < 2 ? node->kind == YAML_BOOL : field->type == FIELD_FLAG;
		if (fits && g_ascii_strcasecmp(node->text, words[i]) == 0) {
			*value = i % 2 == 1;
			return true;
		}
	}
	return wrong_type(decoder, place, YAML_BOOL);
}

bool decode_value(const Decoder *decoder, const Place *place, const Field *field, void *value)
{
	switch (field->type) {
	case FIELD_STRING:
	case FIELD_TEXT:
		return decode_string(decoder, place, field, value);
	case FIELD_STRING_LIST:
	case FIELD_TEXT_LIST:
		return decode_strings(decoder, place, field, value);
	case FIELD_BOOL:
	case FIELD_FLAG:
		return decode_bool(decoder, place, field, value);
	case FIELD_LIST:
	case FIELD_MAP: {
		const YamlKind wanted = field->type == FIELD_LIST ? YAML_LIST : YAML_MAP;
		if (place->node->kind != wanted)
			return wrong_type(decoder, place, wanted);
		break;
	}
	case FIELD_ANY:
		break;
	}
	*(Place *)value = *place;
	return true;
}

static void report_unknown_key(const Decoder *decoder, const Place *place, const YamlNode *key,
			       const Field *fields)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const Field *field = fields; field->name; field++)
		g_ptr_array_add(names, (char *)field->name);
	g_ptr_array_add(names, NULL);

	const char *nearest = text_nearest(key->text, (const char *const *)names->pdata);
	g_autofree char *known = g_strjoinv(", ", (char **)names->pdata);
	g_autofree char *message =
		g_strdup_printf(nearest ? _("unknown key \"%.100s\"; did you mean \"%s\"?")
					: _("unknown key \"%.100s\"; the keys here are: %s"),
				key->text, nearest ? nearest : known);
	decoder_report(decoder, DIAGNOSTIC_ERROR, key->start, place, message);
}

static bool decode_pair(const Decoder *decoder, const Place *place, const Field *fields,
			void *target)
{
	const Field *field = fields;
	const YamlNode *key = place->parent->node->children.items[2 * place->index];
	Place unused; /* as large as any field */

	while (field->name && !g_str_equal(field->name, place->key))
		field++;
	if (!field->name) {
		if (place_is_symbolic(&(Place){ key }))
			return true;
		if (!decoder_is_full(decoder))
			report_unknown_key(decoder, place, key, fields);
		return false;
	}
	if (place->node->kind == YAML_NULL && field->type != FIELD_ANY)
		return true;
	return decode_value(decoder, place, field,
			    field->offset == FIELD_UNUSED ? (void *)&unused
							  : (char *)target + field->offset);
}

bool decode_fields(const Decoder *decoder, const Place *place, const Field *fields, void *target)
{
	if (place->node->kind != YAML_MAP)
		return wrong_type(decoder, place, YAML_MAP);

	bool ok = true;
	for (size_t i = 0; i < place_count(place); i++) {
		const Place pair = place_at(place, i);
		ok &= decode_pair(decoder, &pair, fields, target);
	}
	for (const Field *field = fields; field->name; field++) {
		if (!field->required)
			continue;
		const Place value = place_get(place, field->name);
		if (!value.node || value.node->kind == YAML_NULL)
			ok = decoder_error(decoder, &value, _("\"%s\" is required"), field->name);
	}
	return ok;
}
