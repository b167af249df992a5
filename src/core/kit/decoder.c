/* Decoding by tables. */
#include "core/kit/decoder.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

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
	if (expansion && expansion->arguments.count > 0)
		return decoder_error(decoder, place,
				     _("expected a string, but kit arg \"%s\" is %s, and a "
				       "reference with no text around it takes its value's type"),
				     expansion->arguments.items[0], node->text);
	return decoder_error(decoder, place, _("expected a string; write it in quotes: \"%s\""),
			     node->text);
}

/* Only a v3 config takes its values' types literally. */
static bool is_typed(const Decoder *decoder, const Field *field)
{
	return decoder_version(decoder) == 3 && field->type != FIELD_TEXT &&
	       field->type != FIELD_TEXT_LIST && field->type != FIELD_FLAG;
}

static bool awaits_type(const Place *place)
{
	const Expansion *expansion = place->node->tag;
	return expansion && expansion->symbolic && expansion->lone;
}

static bool decode_string(const Decoder *decoder, const Place *place, const Field *field,
			  const char **text)
{
	const YamlNode *node = place->node;

	if (!node->text || (is_typed(decoder, field) && node->kind != YAML_STRING))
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
	const char **next = strings;
	bool ok = true;
	PLACE_EACH(item, place)
		if (place_is_given(&item) || is_typed(decoder, field))
			ok &= decode_string(decoder, &item, field, next++);
	if (ok)
		*result = strings;
	return ok;
}

static bool decode_bool(const Decoder *decoder, const Place *place, const Field *field, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "n", "y" };
	const YamlNode *node = place->node;

	if (awaits_type(place))
		return true;
	for (size_t i = 0; node->text && i < G_N_ELEMENTS(words); i++) {
		const bool fits = i < 2 ? node->kind == YAML_BOOL : !is_typed(decoder, field);
		if (fits && g_ascii_strcasecmp(node->text, words[i]) == 0) {
			*value = i % 2 == 1;
			return true;
		}
	}
	return wrong_type(decoder, place, YAML_BOOL);
}

static bool decode_number(const Decoder *decoder, const Place *place, const Field *field,
			  void *value)
{
	const YamlNode *node = place->node;

	if (awaits_type(place))
		return true;
	if (node->kind != YAML_INT && node->kind != YAML_FLOAT)
		return wrong_type(decoder, place, YAML_INT);

	char *rest = NULL;
	const double number = g_ascii_strtod(node->text, &rest);
	if (*rest || !isfinite(number) || number < 0)
		return decoder_error(decoder, place,
				     _("expected a decimal number that is not negative"));
	if (field->type == FIELD_NUMBER) {
		*(double *)value = number;
		return true;
	}
	if (number < field->min || number > field->max || (unsigned)number != number)
		return decoder_error(decoder, place, _("expected a whole number from %u to %u"),
				     field->min, field->max);
	*(unsigned *)value = (unsigned)number;
	return true;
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
	case FIELD_UNSIGNED:
	case FIELD_NUMBER:
		return decode_number(decoder, place, field, value);
	case FIELD_RECORD: {
		/* The places that its fields keep point at this one. */
		Place *kept = arena_make(decoder->arena, Place);
		*kept = *place;
		return decode_fields(decoder, kept, field->fields, value);
	}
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

static bool is_in_version(const Decoder *decoder, const Field *field)
{
	return !field->only || strchr(field->only, *decoder->kit->schema_version);
}

static void report_unknown_key(const Decoder *decoder, const Place *key, const Field *fields)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const Field *field = fields; field->name; field++)
		if (is_in_version(decoder, field))
			g_ptr_array_add(names, (char *)field->name);
	g_ptr_array_add(names, NULL);

	const char *nearest = text_nearest(key->key, (const char *const *)names->pdata);
	g_autofree char *known = g_strjoinv(", ", (char **)names->pdata);
	g_autofree char *message =
		g_strdup_printf(nearest ? _("unknown key \"%.100s\"; did you mean \"%s\"?")
					: _("unknown key \"%.100s\"; the keys here are: %s"),
				key->key, nearest ? nearest : known);
	decoder_report(decoder, decoder->tolerant ? DIAGNOSTIC_WARNING : DIAGNOSTIC_ERROR,
		       key->node->start, key, message);
}

/* The field that decodes the pair at @place, or NULL. */
static const Field *find_field(const Decoder *decoder, const Place *place, const Field *fields)
{
	const Field *field = fields;

	while (field->name &&
	       (*field->name != *place->key || !g_str_equal(field->name, place->key)))
		field++;
	if (field->name && is_in_version(decoder, field))
		return field;

	const Place key = place_key(place);
	const int version = decoder_version(decoder);
	if (field->early && version == 2) {
		decoder_concede(
			decoder, &key,
			_("\"%s\" is an early spelling that sbx no longer reads; write \"%s\""),
			field->name, field->instead);
		return field;
	}
	if (field->instead && version < 3)
		decoder_error(decoder, &key, _("schema version %d has no \"%s\"; write \"%s\""),
			      version, field->name, field->instead);
	else if (!place_is_symbolic(&key) && !decoder_is_full(decoder))
		report_unknown_key(decoder, &key, fields);
	return NULL;
}

static bool decode_pair(const Decoder *decoder, const Place *place, const Field *fields,
			void *target)
{
	const Field *field = find_field(decoder, place, fields);
	Place unused; /* as large as any field */

	if (!field)
		return decoder->tolerant;
	if (!place_is_given(place) && field->type != FIELD_ANY)
		return true;
	return decode_value(decoder, place, field,
			    field->offset == FIELD_UNUSED ? (void *)&unused
							  : (char *)target + field->offset);
}

bool decode_fields(const Decoder *decoder, const Place *place, const Field *fields, void *target)
{
	if (place->node && place->node->kind != YAML_MAP)
		return wrong_type(decoder, place, YAML_MAP);

	bool ok = true;
	PLACE_EACH(pair, place)
		ok &= decode_pair(decoder, &pair, fields, target);
	for (const Field *field = fields; field->name; field++) {
		if (!field->required || !is_in_version(decoder, field))
			continue;
		const Place value = place_get(place, field->name);
		const bool empty = field->type != FIELD_ANY && !place_is_filled(&value) &&
				   value.node && value.node->text;
		if (!place_is_given(&value) || (empty && ok))
			ok = decoder_error(decoder, &value, _("\"%s\" is required"), field->name);
	}
	return ok;
}

const char *const *decode_pairs(const Decoder *decoder, const Place *map, FieldCheck *check_key)
{
	ARENA_LIST(const char *) pairs = { 0 };

	PLACE_EACH(pair, map) {
		const Place key = place_key(&pair);
		const char *name = NULL, *value = NULL;
		if (decode_value(decoder, &key, &(Field){ .type = FIELD_TEXT, .check = check_key },
				 &name) &&
		    decode_value(decoder, &pair, &(Field){ .type = FIELD_STRING }, &value))
			*arena_append(decoder->arena, &pairs) =
				arena_printf(decoder->arena, "%s=%s", name, value);
	}
	if (pairs.count > 0)
		*arena_append(decoder->arena, &pairs) = NULL;
	return pairs.items;
}

const char *const *decode_command(const Decoder *decoder, const Place *place)
{
	const char *const *argv = NULL;

	if (!place_is_given(place))
		return NULL;
	if (place->node->kind != YAML_LIST) {
		const char **script = arena_alloc(decoder->arena, 4 * sizeof(char *));
		script[0] = "sh";
		script[1] = "-c";
		return decode_value(decoder, place, &(Field){ .type = FIELD_STRING }, &script[2])
			       ? script
			       : NULL;
	}
	if (decode_value(decoder, place, &(Field){ .type = FIELD_STRING_LIST }, &argv) && !*argv) {
		decoder_error(decoder, place, _("a command cannot be empty"));
		return NULL;
	}
	return argv;
}
