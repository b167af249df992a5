/* The top level of a v3 descriptor. */
#include "core/kit/v3.h"

#include <string.h>

#include "core/kit/expand.h"

#define STAGE_DIRECTORY "/usr/share/sandbox/kit"

static const char *check_kind(const char *text)
{
	for (KitKind kind = KIT_MIXIN; kind <= KIT_SET; kind++)
		if (g_str_equal(text, kit_kind_name(kind)))
			return NULL;
	return N_("a kit is a mixin, a workload or a set");
}

static const char *check_version(const char *text)
{
	const char *rest = text + strspn(text, G_CSET_DIGITS);
	bool valid = rest > text;

	while (valid && *rest) {
		const size_t length = strspn(rest + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-");
		valid = *rest == '.' && length > 0;
		rest += 1 + length;
	}
	if (valid || !*text || strstr(text, "${{"))
		return NULL;
	return N_("a version starts with a number and has dots between its parts, as in 1.2.0");
}

static const char *check_icon(const char *text)
{
	g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;

	if (!*text || (host && *host && g_str_equal(g_uri_get_scheme(uri), "https")))
		return NULL;
	return N_("an icon's address starts with https://");
}

typedef struct {
	const char *schema_version, *kind, *display_name, *author, *description, *version;
	Place args;
} Top;

static const Field top_fields[] = {
	{ "schemaVersion", FIELD_TEXT, offsetof(Top, schema_version), .required = true },
	{ "kind", FIELD_TEXT, offsetof(Top, kind), .required = true, .check = check_kind },
	{ "displayName", FIELD_TEXT, offsetof(Top, display_name) },
	{ "author", FIELD_TEXT, offsetof(Top, author) },
	{ "description", FIELD_TEXT, offsetof(Top, description) },
	{ "sourceUrl", FIELD_TEXT, FIELD_UNUSED },
	{ "iconUrl", FIELD_TEXT, FIELD_UNUSED, .check = check_icon },
	{ "version", FIELD_TEXT, offsetof(Top, version), .check = check_version },
	{ "licenses", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "provides", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "requires", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "integrates", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "conflicts", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "args", FIELD_MAP, offsetof(Top, args) },
	{ "capabilities", FIELD_LIST, FIELD_UNUSED },
	{ "build", FIELD_TEXT, FIELD_UNUSED },
	{ "dockerfile", FIELD_TEXT, FIELD_UNUSED },
	{ "kits", FIELD_LIST, FIELD_UNUSED },
	{ 0 },
};

#define RECIPE_REASON N_("this kit has a recipe (a Dockerfile), and recipes are not supported yet")

/* Top-level fields that the runtime does not act on. */
static const struct {
	const char *key;
	const char *reason;
	bool required;
} unbuilt_fields[] = {
	{ "build", RECIPE_REASON, true },
	{ "dockerfile", RECIPE_REASON, true },
	{ "kits", N_("this kit is a set, and sets are not supported yet"), true },
	{ "requires", N_("\"requires\" is not supported yet"), true },
	{ "conflicts", N_("\"conflicts\" is not supported yet"), true },
	{ "integrates", N_("\"integrates\" is not supported yet, and is skipped"), false },
};

static bool is_set(const Place *root, const char *key)
{
	const YamlNode *node = yaml_get(root->node, key);
	return node && node->kind != YAML_NULL &&
	       (node->text ? *node->text != '\0' : node->children.count > 0);
}

static void check_recipe(const Decoder *decoder, const Place *root)
{
	const Kit *kit = decoder->kit;
	const Place kind = place_get(root, "kind");
	const int recipes = is_set(root, "build") + is_set(root, "kits") +
			    (is_set(root, "dockerfile") || kit->source.recipe);

	if (recipes > 1)
		decoder_error(decoder, root,
			      _("a kit has only one of \"build\", \"kits\" and a Dockerfile"));
	else if (kit->kind == KIT_SET && !is_set(root, "kits"))
		decoder_error(decoder, &kind, _("a set lists its members under \"kits\""));
	else if (kit->kind == KIT_WORKLOAD && recipes == 0 && !kit->source.entrypoint)
		decoder_error(decoder, &kind,
			      _("a workload needs a recipe; a kit without one is a mixin"));
}

static void decode(const Decoder *decoder, Kit *kit)
{
	const Place root = { kit->root };
	Top top = { 0 };

	decode_fields(decoder, &root, top_fields, &top);
	for (KitKind kind = KIT_MIXIN; kind <= KIT_SET; kind++)
		if (g_strcmp0(top.kind, kit_kind_name(kind)) == 0)
			kit->kind = kind;
	kit->schema_version = top.schema_version;
	kit->display_name = top.display_name;
	kit->author = top.author;
	kit->description = top.description;
	kit->version = top.version;
	check_recipe(decoder, &root);
	v3_decode_args(decoder, &top.args, kit);
	expand_check_references(decoder);
}

static void stage_descriptor(Builder *builder, const Place *root)
{
	const KitSource *source = &builder->decoder->kit->source;
	g_autofree char *stem = kit_stem(source->file);
	g_autofree char *path = g_strconcat(STAGE_DIRECTORY "/", stem, "/kit.yaml", NULL);
	const PlanFile file = {
		.path = path,
		.content = source->text,
		.size = strlen(source->text),
		.mode = 0644,
		.stage = PLAN_FILE_BEFORE_INSTALL,
		.root_owned = true,
		.overwrite = true,
		.staged = true,
	};
	builder_add_file(builder, root, &file);
}

static void declare(Builder *builder)
{
	const Kit *kit = builder->decoder->kit;
	const Place root = { kit->root };
	const Place capabilities = place_get(&root, "capabilities");

	if (kit->source.recipe && !is_set(&root, "dockerfile"))
		builder_skip(builder, &root, "dockerfile", true, "%s", _(RECIPE_REASON));
	for (size_t i = 0; i < G_N_ELEMENTS(unbuilt_fields); i++) {
		const Place place = place_get(&root, unbuilt_fields[i].key);
		if (!is_set(&root, place.key))
			continue;
		builder_skip(builder, &place, place.key, unbuilt_fields[i].required, "%s",
			     _(unbuilt_fields[i].reason));
	}
	stage_descriptor(builder, &root);
	if (capabilities.node && capabilities.node->kind == YAML_LIST)
		v3_declare_capabilities(builder, &capabilities);
}

const KitSchema kit_schema_v3 = { decode, declare };
