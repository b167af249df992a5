/* Declarations of arguments, in v2 and v3. */
#include "core/kit/schema.h"

enum {
	COUNT_LIMIT = 1000, /* of arguments, and of the values in one enum */
};

static const Field arg_fields[] = {
	{ "default", FIELD_TEXT, offsetof(KitArg, default_value) },
	{ "required", FIELD_FLAG, offsetof(KitArg, required) },
	{ "description", FIELD_TEXT, offsetof(KitArg, description) },
	{ "enum", FIELD_TEXT_LIST, offsetof(KitArg, choices) },
	{ "pattern", FIELD_TEXT, offsetof(KitArg, pattern_text) },
	{ "env", FIELD_TEXT, offsetof(KitArg, env), .check = check_identifier, .only = "3" },
	{ "buildArg", FIELD_TEXT, offsetof(KitArg, build_arg), .check = check_identifier,
	  .only = "3" },
	{ "buildSecret", FIELD_TEXT, offsetof(KitArg, build_secret), .check = check_identifier,
	  .only = "3" },
	{ 0 },
};

static void compile_pattern(const Decoder *decoder, const Place *place, KitArg *arg)
{
	g_autoptr(GError) error = NULL;
	Pattern *pattern = pattern_compile(arg->pattern_text, &error);

	if (!pattern) {
		const Place at = place_get(place, "pattern");
		decoder_error(decoder, &at, _("invalid pattern: %s"), error->message);
		return;
	}
	arena_defer(decoder->arena, (GDestroyNotify)pattern_free, pattern);
	arg->pattern = pattern;
}

static void check_v2_arg(const Decoder *decoder, const Place *place, const KitArg *arg)
{
	const Place value = place_get(place, "default");
	g_autoptr(GError) error = NULL;

	decoder_check_distinct(decoder, place, "enum");
	if (!arg->required && !arg->default_value)
		decoder_error(decoder, place,
			      _("an argument needs a \"default\" or \"required: true\""));
	else if (arg->default_value && kit_arg_check(arg, NULL, NULL, &error) != KIT_ARG_VALID)
		decoder_error(decoder, &value, "%s", error->message);
}

static void decode_arg(const Decoder *decoder, const Place *place, KitArg *arg)
{
	const bool v3 = decoder_version(decoder) == 3;
	const char *problem = v3 ? check_identifier(place->key) : check_v2_arg_name(place->key);
	const Place key = place_key(place);

	arg->name = place->key;
	arg->node = place->node;
	if (problem)
		decoder_error(decoder, &key, "%s", _(problem));
	if (place->node->kind != YAML_NULL)
		decode_fields(decoder, place, arg_fields, arg);
	if (arg->choices && g_strv_length((char **)arg->choices) > COUNT_LIMIT) {
		decoder_error(decoder, place, _("an enum has at most %d values"), COUNT_LIMIT);
		arg->choices = NULL;
	}
	if (arg->choices && !*arg->choices)
		arg->choices = NULL;
	if (arg->pattern_text && !*arg->pattern_text)
		arg->pattern_text = NULL;

	decoder_exclude(decoder, place, arg->required && arg->default_value, "required", "default");
	decoder_exclude(decoder, place, arg->choices && arg->pattern_text, "enum", "pattern");
	decoder_exclude(decoder, place, arg->env && arg->build_arg, "env", "buildArg");
	if (arg->build_secret && (arg->required || arg->default_value || arg->choices ||
				  arg->pattern_text || arg->env || arg->build_arg))
		decoder_error(decoder, place,
			      _("only \"description\" may stand beside \"buildSecret\""));
	if (arg->pattern_text)
		compile_pattern(decoder, place, arg);
	if (!v3)
		check_v2_arg(decoder, place, arg);
}

void schema_decode_args(const Decoder *decoder, const Place *args, Kit *kit)
{
	if (place_count(args) > COUNT_LIMIT)
		decoder_error(decoder, args, _("a kit has at most %d arguments"), COUNT_LIMIT);
	PLACE_EACH(place, args)
		decode_arg(decoder, &place, arena_append(kit->arena, &kit->args));
	if (kit->args.count > 0)
		kit->args_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	LIST_EACH(arg, kit->args)
		g_hash_table_insert(kit->args_by_name, (char *)arg->name, arg);
}
