/* The top level of a v1 or v2 descriptor. */
#include "core/kit/v2.h"

#include <string.h>

#include "core/kit/shipped.h"

typedef struct {
	PlanPort port;
	const char *protocol;
} Port;

typedef struct {
	PlanMount mount;
	const char *type, *size;
} Volume;

static const char *check_volume_type(const char *text)
{
	return !*text || g_str_equal(text, "tmpfs") ? NULL
						    : N_("the type is tmpfs, or is left out");
}

static const Field port_fields[] = {
	{ "container", FIELD_UNSIGNED, offsetof(Port, port.container), .required = true, .min = 1,
	  .max = UINT16_MAX },
	{ "protocol", FIELD_TEXT, offsetof(Port, protocol), .check = check_transport },
	{ "name", FIELD_TEXT, offsetof(Port, port.name) },
	{ 0 },
};

static const Field volume_fields[] = {
	{ "path", FIELD_TEXT, offsetof(Volume, mount.path), .required = true,
	  .check = check_absolute_path },
	{ "type", FIELD_TEXT, offsetof(Volume, type), .check = check_volume_type },
	{ "size", FIELD_TEXT, offsetof(Volume, size), .check = check_size },
	{ "mode", FIELD_TEXT, offsetof(Volume, mount.mode), .check = check_mode },
	{ 0 },
};

/* The text of a field, or NULL. Its type is checked with the rest, once it is expanded. */
static const char *text_of(const Place *map, const char *key)
{
	const Place place = place_get(map, key);
	return place_is_filled(&place) ? place.node->text : NULL;
}

/* Tutorials print fragments, with no version, kind or name. */
static void report_missing(const Decoder *decoder, const Place *root, const char *key,
			   const char *assumed)
{
	const Place place = place_get(root, key);

	if (yaml_get(root->node, "schemaVersion"))
		decoder_error(decoder, &place, _("\"%s\" is required"), key);
	else
		decoder_concede(decoder, &place, _("sbx needs the line %s: %s"), key, assumed);
}

static void decode_identity(const Decoder *decoder, const Place *root, Kit *kit)
{
	const Place place = place_get(root, "kind");
	const Place name_place = place_get(root, "name");
	const char *kind = text_of(root, "kind"), *name = text_of(root, "name");

	if (!kind)
		report_missing(decoder, root, "kind", "mixin");
	else if (g_str_equal(kind, "sandbox") || g_str_equal(kind, "agent"))
		kit->kind = KIT_WORKLOAD;
	else if (!g_str_equal(kind, "mixin"))
		decoder_error(decoder, &place,
			      _("invalid value \"%.200s\": a kit is a mixin or a sandbox"), kind);
	if (g_strcmp0(kind, "agent") == 0 && decoder_version(decoder) == 2)
		decoder_concede(decoder, &place,
				_("\"agent\" is an early spelling that sbx no longer reads; write "
				  "\"sandbox\""));
	if (name)
		name = v2_early_text(kit, name_place.node);
	else
		report_missing(decoder, root, "name", kit->source.handle);
	if (name && !check_label(name))
		kit->source.handle = name;
	kit->display_name = text_of(root, "displayName");
	kit->description = text_of(root, "description");
	kit->version = text_of(root, "version");
	kit->source_url = text_of(root, "sourceURL");

	const Place licenses = place_get(root, "licenses");
	if (licenses.node && licenses.node->kind == YAML_LIST)
		decode_value(decoder, &licenses, &(Field){ .type = FIELD_TEXT_LIST },
			     &kit->licenses);
}

/* Whether the kit is from when a mixin could say "extends". */
static bool is_early(const Decoder *decoder)
{
	const YamlNode *root = decoder->kit->root;
	return decoder_version(decoder) == 1 || yaml_get(root, "caps") ||
	       yaml_get(root, "commands");
}

static void decode_relatives(const Decoder *decoder, const Place *root, Kit *kit)
{
	const Place parent = place_get(root, "extends"), mixins = place_get(root, "mixins");
	const Place needs = place_get(root, "requires"), agent = place_get(&needs, "agent");
	const char *name = text_of(&needs, "agent");

	if (kit->kind == KIT_WORKLOAD)
		v2_add_part(kit, KIT_PART_PARENT, &parent);
	else if (place_is_filled(&parent) && !is_early(decoder))
		decoder_error(decoder, &parent,
			      _("a mixin cannot extend a kit; write \"requires.agent\" to tie it "
				"to one"));
	else if (place_is_filled(&parent))
		decoder_warn(decoder, &parent, _("\"extends\" has no effect on a mixin"));
	PLACE_EACH(item, &mixins)
		v2_add_part(kit, KIT_PART_MIXIN, &item);
	if (name && kit->kind == KIT_WORKLOAD)
		decoder_error(decoder, &agent, _("only a mixin can require an agent"));
	else if (name)
		*arena_append(kit->arena, &kit->relations) =
			(KitRelation){ KIT_REQUIRES_AGENT, name, name, .node = agent.node };
}

static void decode(const Decoder *decoder, Kit *kit)
{
	const Place root = { kit->root };
	const Place args = place_get(&root, "args");

	if (args.node && args.node->kind == YAML_MAP)
		schema_decode_args(decoder, &args, kit);
	v2_fix_early_values(kit, decoder->values);
	decode_identity(decoder, &root, kit);
	decode_relatives(decoder, &root, kit);
	shipped_read_tree(decoder, kit);
}

/* In PATH itself, $PATH stands for the image's. */
static const char *extend_path(const Builder *builder, const char *value)
{
	const char *known = builder_image_variable(builder, "PATH");

	if (!known)
		return value;

	g_auto(GStrv) parts = g_strsplit(value, ":", -1);
	for (char **part = parts; *part; part++) {
		if (g_str_equal(*part, "$PATH") || g_str_equal(*part, "${PATH}")) {
			g_free(*part);
			*part = g_strdup(known);
			break;
		}
	}

	g_autofree char *joined = g_strjoinv(":", parts);
	return arena_strdup(builder->plan->arena, joined);
}

static void export_variables(Builder *builder)
{
	const Decoder *decoder = builder->decoder;
	const Place root = { decoder->kit->root };
	const Place environment = place_get(&root, "environment");
	Place variables = place_get(&environment, "variables");
	Expander expander = builder_expander(builder);

	if (!variables.node || variables.node->kind != YAML_MAP)
		return;
	if (decoder_version(decoder) == 2)
		variables.node = expand_tree(&expander, &variables);
	PLACE_EACH(pair, &variables) {
		const Place key = place_key(&pair);
		PlanVariable variable = { NULL, "", builder_origin(builder, &pair) };
		if (!decode_value(decoder, &key,
				  &(Field){ .type = FIELD_TEXT, .check = check_identifier },
				  &variable.name) ||
		    ((place_is_given(&pair) || pair.node->tag) &&
		     !decode_value(decoder, &pair, &(Field){ .type = FIELD_TEXT },
				   &variable.value)))
			continue;
		if (g_str_equal(variable.name, "PATH"))
			variable.value = extend_path(builder, variable.value);
		builder_add_variable(builder, &pair, variable, true);
	}
}

/* All but the arguments' own declarations, and the variables, which are done. */
static const YamlNode *expand_root(const Builder *builder, const Place *root)
{
	const Decoder *decoder = builder->decoder;
	Expander expander = builder_expander(builder);

	if (decoder_version(decoder) == 1)
		return root->node;

	YamlNode *map = yaml_new(decoder->arena, YAML_MAP, NULL, NULL);
	map->start = root->node->start;
	PLACE_EACH(pair, root) {
		const bool kept =
			g_str_equal(pair.key, "args") || g_str_equal(pair.key, "environment");
		const YamlNode *value = kept ? pair.node : expand_tree(&expander, &pair);
		*arena_append(decoder->arena, &map->children) = place_key(&pair).node;
		*arena_append(decoder->arena, &map->children) = value;
	}
	return map;
}

/* These versions have no phases: their rules hold throughout. */
static void declare_rules(Builder *builder, const Place *list, bool deny)
{
	Plan *plan = builder->plan;

	if (place_count(list) == 0 || !builder_select(builder, list, FEATURE_NETWORK, true))
		return;
	PLACE_EACH(item, list) {
		const size_t count = plan->rules.count;
		const char *host = NULL;
		if (place_is_given(&item) &&
		    decode_value(builder->decoder, &item, &(Field){ .type = FIELD_TEXT }, &host))
			builder_add_rule(builder, &item, (PlanRule){ KIT_PHASE_RUNTIME, deny });
		if (plan->rules.count == count)
			continue;
		PlanRule early = plan->rules.items[count];
		early.phase = KIT_PHASE_INSTALL;
		*arena_append(plan->arena, &plan->rules) = early;
	}
}

static void declare_ports(Builder *builder, const Place *list)
{
	const bool taken =
		place_count(list) > 0 && builder_select(builder, list, FEATURE_PORT, false);

	PLACE_EACH(item, list) {
		Port decoded = { 0 };
		if (!decode_fields(builder->decoder, &item, port_fields, &decoded) || !taken)
			continue;
		decoded.port.udp = g_strcmp0(decoded.protocol, "udp") == 0;
		builder_add_port(builder, &item, decoded.port);
	}
}

/* An item of a list, or v1's pair of a path and a size. */
static bool decode_volume(const Decoder *decoder, const Place *item, Volume *volume)
{
	Decoder tolerant = *decoder;

	tolerant.tolerant = decoder_version(decoder) == 1;
	if (!item->key)
		return decode_fields(&tolerant, item, volume_fields, volume);

	const Place key = place_key(item);
	return decode_value(decoder, &key,
			    &(Field){ .type = FIELD_TEXT, .check = check_absolute_path },
			    &volume->mount.path) &&
	       (!place_is_given(item) ||
		decode_value(decoder, item, &(Field){ .type = FIELD_TEXT, .check = check_size },
			     &volume->size));
}

static void declare_volumes(Builder *builder, const Place *list, bool tmpfs)
{
	const Decoder *decoder = builder->decoder;
	Place checked;

	if (!place_is_given(list))
		return;
	if ((list->node->kind != YAML_MAP || decoder_version(decoder) == 2) &&
	    !decode_value(decoder, list, &(Field){ .type = FIELD_LIST }, &checked))
		return;

	const bool taken =
		place_count(list) > 0 && builder_select(builder, list, FEATURE_VOLUME, false);
	PLACE_EACH(item, list) {
		Volume volume = { 0 };
		if (!decode_volume(decoder, &item, &volume) || !taken)
			continue;
		volume.mount.tmpfs = tmpfs || g_strcmp0(volume.type, "tmpfs") == 0;
		volume.mount.size = size_value(volume.size);
		builder_add_mount(builder, &item, CLAIM_VOLUME, volume.mount);
	}
}

static void declare_instructions(Builder *builder, const V2Spec *spec)
{
	const Decoder *decoder = builder->decoder;
	const Place *content = place_is_filled(&spec->content) ? &spec->content : &spec->memory;
	Plan *plan = builder->plan;
	const char *text = NULL, *filename = NULL;

	if (place_is_filled(content))
		decode_value(decoder, content, &(Field){ .type = FIELD_TEXT }, &text);
	if (place_is_filled(&spec->filename) && decoder->kit->kind == KIT_MIXIN)
		decoder_warn(decoder, &spec->filename,
			     _("a mixin's \"filename\" is ignored; the workload names the file"));
	else if (place_is_filled(&spec->filename))
		decode_value(decoder, &spec->filename,
			     &(Field){ .type = FIELD_TEXT, .check = check_file_name }, &filename);
	if (!(text || filename) ||
	    !builder_select(builder, text ? content : &spec->filename, FEATURE_CONTEXT, false))
		return;
	if (filename)
		builder_add_profile(builder, &spec->filename, (PlanProfile){ NULL, filename });
	if (text)
		*arena_append(plan->arena, &plan->instructions) =
			(PlanInstruction){ text, NULL, builder->base,
					   builder_origin(builder, content) };
}

static void declare(Builder *builder)
{
	Place root = { builder->decoder->kit->root };
	V2Spec spec = { 0 };

	root.node = expand_root(builder, &root);
	v2_decode_spec(builder->decoder, &root, &spec);
	v2_check_locks(builder->decoder);

	const Place security = place_get(&root, "security");
	const Place *block = spec.agent.node && !spec.sandbox.node ? &spec.agent : &spec.sandbox;
	v2_declare_sandbox(builder, block->node ? block : &(Place){ NULL, &root, "sandbox" },
			   &spec);
	for (size_t i = 0; i < G_N_ELEMENTS(spec.allow); i++) {
		declare_rules(builder, &spec.allow[i], false);
		declare_rules(builder, &spec.deny[i], true);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(spec.ports); i++)
		declare_ports(builder, &spec.ports[i]);
	declare_volumes(builder, &spec.volumes, false);
	declare_volumes(builder, &spec.tmpfs, true);
	declare_instructions(builder, &spec);
	v2_declare_setup(builder, &spec);
	v2_declare_credentials(builder, &spec);
	if (spec.privileged && builder_select(builder, &security, FEATURE_PRIVILEGED, true))
		builder_grant(builder, &security, &builder->plan->privileged);
}

const KitSchema kit_schema_v2 = { decode, export_variables, declare };
