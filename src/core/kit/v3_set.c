/* Sets: their members, and the arguments that they pin and re-export. */
#include <string.h>

#include "core/kit/v3.h"

typedef struct {
	const char *reference, *digest;
	Place args;
} Member;

static const char *check_digest(const char *text)
{
	if (!*text || (g_str_has_prefix(text, "sha256:") && strlen(text) == 71 &&
		       strspn(text + 7, G_CSET_DIGITS "abcdef") == 64))
		return NULL;
	return N_("a digest is sha256: and 64 hexadecimal digits");
}

static const Field member_fields[] = {
	{ "ref", FIELD_TEXT, offsetof(Member, reference), .required = true },
	{ "digest", FIELD_TEXT, offsetof(Member, digest), .check = check_digest },
	{ "args", FIELD_MAP, offsetof(Member, args) },
	{ 0 },
};

/* Build arguments are filled in here; what remains is a literal or one reference. */
static const YamlNode *decode_member_args(const Decoder *decoder, const Place *args)
{
	YamlNode *map = yaml_new(decoder->arena, YAML_MAP, NULL, NULL);

	PLACE_EACH(pair, args) {
		const char *text = NULL;
		if (!decode_value(decoder, &pair, &(Field){ .type = FIELD_TEXT }, &text))
			continue;
		const KitArg *exported = expand_lone_argument(decoder->kit, text);
		if (!exported || exported->build_arg)
			text = expand_for_build(decoder, &pair);
		YamlNode *value = yaml_put(decoder->arena, map, pair.key,
					   yaml_new(decoder->arena, YAML_STRING, text, NULL));
		value->start = pair.node->start;
	}
	return map;
}

static void decode_member(const Decoder *decoder, const Place *item, Kit *kit, GHashTable *seen)
{
	const Place place = place_get(item, "ref");
	Member member = { 0 };

	if (!decode_fields(decoder, item, member_fields, &member))
		return;

	const char *reference = expand_for_build(decoder, &place);
	const char *digest = member.digest && *member.digest ? member.digest : NULL;
	const char *own_digest = strstr(reference, "@sha256:");
	if (!g_hash_table_add(seen, (char *)reference))
		decoder_error(decoder, &place, _("\"%.100s\" is listed twice"), reference);
	else if (digest && own_digest && !g_str_equal(own_digest + 1, digest))
		decoder_error(decoder, &place,
			      _("the reference has another digest than \"digest\""));
	else if (!digest && kit->source.published)
		decoder_error(decoder, item, _("a published set pins each member to a digest"));
	else if (*reference == '.' || *reference == '/' || g_str_has_prefix(reference, "git+"))
		decoder_concede(decoder, &place,
				_("sbx and publishing need each member to be in a registry"));
	else if (strpbrk(reference, " \t\n") && !strstr(reference, "${{"))
		decoder_error(decoder, &place, _("a reference has no spaces"));
	if (!kit->source.published)
		*arena_append(kit->arena, &kit->parts) =
			(KitPart){ KIT_PART_MEMBER, reference, digest, .node = place.node,
				   .args = decode_member_args(decoder, &member.args) };
}

void v3_decode_members(const Decoder *decoder, const Place *list, Kit *kit)
{
	if (!list->node)
		return;

	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	if (place_count(list) == 0)
		decoder_error(decoder, list, _("this list cannot be empty"));
	PLACE_EACH(item, list)
		decode_member(decoder, &item, kit, seen);
	if (!kit->source.published)
		kit->kind = KIT_SET;
}

/* Whether every value that the set accepts is one that the member does. */
static bool is_as_strict(const KitArg *outer, const KitArg *inner)
{
	if ((inner->required || inner->default_value) && !outer->required && !outer->default_value)
		return false;
	if (inner->pattern_text)
		return g_strcmp0(inner->pattern_text, outer->pattern_text) == 0;
	for (const char *const *choice = outer->choices; inner->choices && choice && *choice;
	     choice++)
		if (!g_strv_contains(inner->choices, *choice))
			return false;
	return !inner->choices || outer->choices;
}

static void check_member_arg(const Decoder *decoder, const Place *pair, const KitPart *part)
{
	const KitArg *inner = kit_find_arg(part->kit, pair->key);
	const KitArg *outer = expand_lone_argument(decoder->kit, pair->node->text);
	g_autoptr(GError) error = NULL;

	if (!inner || inner->build_arg || inner->build_secret)
		decoder_error(decoder, pair,
			      _("%s has no argument \"%.100s\" that can be set at create"),
			      part->reference, pair->key);
	else if (outer && !is_as_strict(outer, inner))
		decoder_error(decoder, pair,
			      _("\"%s\" needs a value, and the pattern or the choices that %s has "
				"for \"%s\""),
			      outer->name, part->reference, inner->name);
	else if (!outer && kit_arg_check(inner, pair->node->text, NULL, &error) != KIT_ARG_VALID)
		decoder_error(decoder, pair, "%s", error->message);
}

void v3_check_members(const Decoder *decoder)
{
	const Kit *kit = decoder->kit;
	const Place root = { kit->root };
	const Place list = place_get(&root, "kits"), kind = place_get(&root, "kind");
	bool all_known = true, has_workload = false;

	LIST_EACH(part, kit->parts) {
		const Place item = { part->node, &list, NULL, (size_t)(part - kit->parts.items) };
		const Place args = { part->args, &item, "args" };
		all_known &= part->kit && part->kit->kind != KIT_SET;
		if (!part->kit)
			continue;
		has_workload |= part->kit->kind == KIT_WORKLOAD;
		PLACE_EACH(pair, &args)
			check_member_arg(decoder, &pair, part);
		LIST_EACH(arg, part->kit->args)
			if (arg->required && !arg->build_arg && !yaml_get(part->args, arg->name))
				decoder_error(
					decoder, &item,
					_("%s requires \"%s\"; pin or re-export it under \"args\""),
					part->reference, arg->name);
	}
	if (all_known && kind.node &&
	    g_strcmp0(kind.node->text, kit_kind_name(has_workload ? KIT_MIXIN : KIT_WORKLOAD)) == 0)
		decoder_error(decoder, &kind, _("the members do not make a %s; write \"set\""),
			      kind.node->text);
}
