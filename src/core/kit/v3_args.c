#include "core/kit/v3.h"

static const Field arg_fields[] = {
	{ "default", FIELD_TEXT, offsetof(KitArg, default_value) },
	{ "required", FIELD_FLAG, offsetof(KitArg, required) },
	{ "description", FIELD_TEXT, offsetof(KitArg, description) },
	{ "enum", FIELD_TEXT_LIST, offsetof(KitArg, choices) },
	{ "pattern", FIELD_TEXT, offsetof(KitArg, pattern_text) },
	{ "env", FIELD_TEXT, offsetof(KitArg, env), .check = check_identifier },
	{ "buildArg", FIELD_TEXT, offsetof(KitArg, build_arg), .check = check_identifier },
	{ "buildSecret", FIELD_TEXT, offsetof(KitArg, build_secret), .check = check_identifier },
	{ 0 },
};

static void exclude(const Decoder *decoder, const Place *arg, bool both, const char *first,
		    const char *second)
{
	if (!both)
		return;
	const Place place = place_get(arg, second);
	decoder_error(decoder, &place, _("an argument cannot have both \"%s\" and \"%s\""), first,
		      second);
}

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

static void decode_arg(const Decoder *decoder, const Place *place, KitArg *arg)
{
	const char *problem = check_identifier(place->key);

	arg->name = place->key;
	arg->node = place->node;
	if (problem)
		decoder_report(decoder, DIAGNOSTIC_ERROR,
			       place->parent->node->children.items[2 * place->index]->start, place,
			       _(problem));
	if (place->node->kind != YAML_NULL)
		decode_fields(decoder, place, arg_fields, arg);
	if (arg->choices && !*arg->choices)
		arg->choices = NULL;
	if (arg->pattern_text && !*arg->pattern_text)
		arg->pattern_text = NULL;

	exclude(decoder, place, arg->required && arg->default_value, "required", "default");
	exclude(decoder, place, arg->choices && arg->pattern_text, "enum", "pattern");
	exclude(decoder, place, arg->env && arg->build_arg, "env", "buildArg");
	if (arg->build_secret && (arg->required || arg->default_value || arg->choices ||
				  arg->pattern_text || arg->env || arg->build_arg))
		decoder_error(decoder, place,
			      _("only \"description\" may stand beside \"buildSecret\""));
	if (arg->pattern_text)
		compile_pattern(decoder, place, arg);
}

void v3_decode_args(const Decoder *decoder, const Place *args, Kit *kit)
{
	for (size_t i = 0; i < place_count(args); i++) {
		const Place place = place_at(args, i);
		decode_arg(decoder, &place, arena_append(kit->arena, &kit->args));
	}
	if (kit->args.count > 0)
		kit->args_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	LIST_EACH(arg, kit->args)
		g_hash_table_insert(kit->args_by_name, (char *)arg->name, arg);
}
