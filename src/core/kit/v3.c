/* The top level of a v3 descriptor. */
#include "core/kit/v3.h"

#include <string.h>

#include "core/kit/relation.h"

enum {
	RELATION_LIMIT = 1000, /* in each list but provides, which holds an image's packages */
};

static const char *check_kind(const char *text)
{
	for (KitKind kind = KIT_MIXIN; kind <= KIT_SET; kind++)
		if (g_str_equal(text, kit_kind_name(kind)))
			return NULL;
	return N_("a kit is a mixin, a workload or a set");
}

static const char *check_icon(const char *text)
{
	g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;

	if (!*text || (host && *host && g_str_equal(g_uri_get_scheme(uri), "https")))
		return NULL;
	return N_("an icon's address starts with https://");
}

static const Field top_fields[] = {
	{ "schemaVersion", FIELD_TEXT, FIELD_UNUSED },
	{ "kind", FIELD_TEXT, FIELD_UNUSED, .required = true },
	{ "displayName", FIELD_TEXT, offsetof(Kit, display_name) },
	{ "author", FIELD_TEXT, offsetof(Kit, author) },
	{ "description", FIELD_TEXT, offsetof(Kit, description) },
	{ "sourceUrl", FIELD_TEXT, offsetof(Kit, source_url) },
	{ "iconUrl", FIELD_TEXT, offsetof(Kit, icon_url), .check = check_icon },
	{ "version", FIELD_TEXT, offsetof(Kit, version) },
	{ "licenses", FIELD_TEXT_LIST, offsetof(Kit, licenses) },
	{ "provides", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "requires", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "integrates", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "conflicts", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "args", FIELD_MAP, FIELD_UNUSED },
	{ "capabilities", FIELD_LIST, FIELD_UNUSED },
	{ "build", FIELD_TEXT, FIELD_UNUSED },
	{ "dockerfile", FIELD_TEXT, FIELD_UNUSED },
	{ "kits", FIELD_LIST, FIELD_UNUSED },
	{ 0 },
};

static void decode_kind(const Decoder *decoder, const Place *root, Kit *kit)
{
	const Place place = place_get(root, "kind");
	const char *text = NULL;

	if (!place_is_filled(&place) || !place.node->text)
		return;
	if (kit->source.published && g_str_equal(place.node->text, "sandbox"))
		text = kit_kind_name(KIT_WORKLOAD);
	else
		decode_value(decoder, &place, &(Field){ .type = FIELD_TEXT, .check = check_kind },
			     &text);
	for (KitKind kind = KIT_MIXIN; kind <= KIT_SET; kind++)
		if (g_strcmp0(text, kit_kind_name(kind)) == 0)
			kit->kind = kind;
	if (kit->kind == KIT_SET && kit->source.published)
		decoder_error(decoder, &place, _("a published kit is a workload or a mixin"));
}

static void decode_version(const Decoder *decoder, const Place *root, Kit *kit)
{
	const Place place = place_get(root, "version");

	if (!kit->version || !*kit->version) {
		kit->version = NULL;
		return;
	}
	kit->version = expand_for_build(decoder, &place);

	const char *problem = strstr(kit->version, "${{") ? NULL : check_version(kit->version);
	if (problem)
		decoder_error(decoder, &place, _("invalid value \"%.200s\": %s"), kit->version,
			      _(problem));
}

/* Build arguments are filled in wherever they stand. A text with another reference stays. */
static void fill_display_text(const Place *root, Kit *kit)
{
	static const char *const keys[] = { "displayName", "description", "author", "sourceUrl" };
	const char **texts[] = { &kit->display_name, &kit->description, &kit->author,
				 &kit->source_url };
	const char **values = arena_alloc(kit->arena, kit->args.count * sizeof(char *));

	LIST_EACH(arg, kit->args)
		values[arg - kit->args.items] =
			arg->build_arg ? expand_build_value(kit, arg) : NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const char *filled = *texts[i] ? expand_text(kit, kit->arena, values,
							     yaml_get(root->node, keys[i]))
					       : NULL;
		*texts[i] = filled ? filled : *texts[i];
	}
}

static const char *check_provide(const Kit *kit, const KitRelation *relation)
{
	if (kit->source.published)
		return relation->version || kit->version
			       ? NULL
			       : N_("a published kit gives each provide a version");
	if (g_str_has_prefix(relation->name, "deb/") || g_str_has_prefix(relation->name, "apk/"))
		return N_("deb/ and apk/ names come from the image's packages, not from authors");
	return NULL;
}

static void decode_relation(const Decoder *decoder, const Place *place, Kit *kit,
			    KitRelationKind kind)
{
	const char *text =
		kind == KIT_PROVIDES ? expand_for_build(decoder, place) : place->node->text;
	KitRelation relation = { kind, text, .node = place->node };
	const char *problem = relation_parse(kit->arena, &relation);

	if (problem && kind == KIT_PROVIDES && strstr(text, "${{"))
		return;
	if (!problem && kind == KIT_PROVIDES)
		problem = check_provide(kit, &relation);
	if (problem)
		decoder_error(decoder, place, _("invalid value \"%.200s\": %s"), text, _(problem));
	else
		*arena_append(kit->arena, &kit->relations) = relation;
}

static void decode_relations(const Decoder *decoder, const Place *root, Kit *kit)
{
	static const char *const keys[] = { "provides", "requires", "integrates", "conflicts" };

	for (KitRelationKind kind = KIT_PROVIDES; kind <= KIT_CONFLICTS; kind++) {
		const Place list = place_get(root, keys[kind]);
		if (kind != KIT_PROVIDES && place_count(&list) > RELATION_LIMIT)
			decoder_error(decoder, &list, _("this list has at most %d items"),
				      RELATION_LIMIT);
		PLACE_EACH(item, &list)
			if (item.node->text && place_is_given(&item))
				decode_relation(decoder, &item, kit, kind);
	}
	if (kit->relations.count > 0) {
		const char *tagged = version_of_reference(kit->arena, &kit->source);
		LIST_EACH(relation, kit->relations)
			if (relation->kind == KIT_PROVIDES && !relation->version)
				relation->version = tagged ? tagged : kit->version;
	}
	for (const char *const *text = kit->source.provides; text && *text; text++) {
		KitRelation derived = { KIT_PROVIDES, *text, .node = kit->root };
		if (!relation_parse(kit->arena, &derived))
			*arena_append(kit->arena, &kit->relations) = derived;
	}
}

/* The place of @key, absent unless it has the @kind that decoding asked for. */
static Place collection(const Place *root, const char *key, YamlKind kind)
{
	Place place = place_get(root, key);

	if (place.node && place.node->kind != kind)
		place.node = NULL;
	return place;
}

static void decode(const Decoder *decoder, Kit *kit)
{
	const Place root = { kit->root };
	const Place args = collection(&root, "args", YAML_MAP);
	const Place capabilities = collection(&root, "capabilities", YAML_LIST);
	const Place members = collection(&root, "kits", YAML_LIST);

	decode_fields(decoder, &root, top_fields, kit);
	decode_kind(decoder, &root, kit);
	schema_decode_args(decoder, &args, kit);
	expand_check_references(decoder);
	decode_version(decoder, &root, kit);
	fill_display_text(&root, kit);
	decode_relations(decoder, &root, kit);
	v3_decode_recipe(decoder, kit);
	v3_decode_members(decoder, &members, kit);
	v3_survey_capabilities(decoder, &capabilities, kit, false);
}

static void export_variables(Builder *builder)
{
	const Kit *kit = builder->decoder->kit;
	const Place root = { kit->root };

	builder->block = kit->root;
	for (size_t i = 0; builder->values && i < kit->args.count; i++) {
		const KitArg *arg = &kit->args.items[i];
		if (!arg->env)
			continue;
		const Place args = place_get(&root, "args");
		const Place place = { arg->node, &args, arg->name };
		const char *value = builder->values[i];
		if (!value && !builder->creating && (arg->required || arg->default_value))
			value = arena_printf(builder->plan->arena, "${{ kit.args.%s }}", arg->name);

		PlanVariable variable = { arg->env, value, builder_origin(builder, &place) };
		variable.origin.argument = arg->name;
		if (value)
			builder_add_variable(builder, &place, variable, false);
	}
}

static void declare(Builder *builder)
{
	const Place root = { builder->decoder->kit->root };
	const Place capabilities = collection(&root, "capabilities", YAML_LIST);

	v3_declare_recipe(builder);
	v3_declare_capabilities(builder, &capabilities);
}

const KitSchema kit_schema_v3 = { decode, export_variables, declare, .sorted = true };
