/* From a source to a kit: parsing, the choice of schema, the kits that it names, and validation. */
#include <string.h>

#include "core/kit/v3.h"

enum {
	LARGE_DESCRIPTOR = 64 * 1024,
	NESTING_LIMIT = 5,
	PART_LIMIT = 200, /* below one kit, at all depths */
};

typedef struct KitTrail {
	const struct KitTrail *outer;
	const char *identity;
	unsigned depth;
	unsigned *parts;
} KitTrail;

static const char *identity_of(const KitSource *source)
{
	return source->location ? source->location : source->reference;
}

static bool is_spec_file(const char *file)
{
	g_autofree char *stem = kit_stem(file);
	return g_str_equal(stem, "spec");
}

static bool choose_schema(const Decoder *decoder, Kit *kit)
{
	const Place root = { kit->root };
	const Place place = place_get(&root, "schemaVersion");
	const char *version = place_is_given(&place) && place.node->text ? place.node->text : "";

	if (kit->root->kind != YAML_MAP)
		return decoder_error(
			decoder, &root,
			_("this is not a kit descriptor, which is a YAML map that starts "
			  "with schemaVersion: \"3\""));
	if (!place.node && is_spec_file(kit->source.file)) {
		decoder_concede(decoder, &place,
				_("this is read as version 2, but sbx refuses it; add the line "
				  "schemaVersion: \"2\""));
		version = "2";
	}
	if (!*version)
		return decoder_error(decoder, &place,
				     _("the line schemaVersion: \"3\" is required"));
	if (!strchr("123", *version) || version[1])
		return decoder_error(
			decoder, &place,
			_("unknown schema version \"%.100s\"; write \"1\", \"2\" or \"3\""),
			version);
	kit->schema_version = version;
	kit->schema = *version == '3' ? &kit_schema_v3 : &kit_schema_v2;
	return true;
}

static bool parse(const Decoder *decoder, Kit *kit)
{
	const char *text = kit->source.text;
	g_autoptr(GError) error = NULL;
	YamlMark where = { 0 };

	if (strlen(text) > KIT_DESCRIPTOR_LIMIT) {
		error_set(&error, ERROR_INVALID, _("a descriptor is at most %zu KiB"),
			  KIT_DESCRIPTOR_LIMIT / 1024);
	} else {
		kit->root = yaml_parse(kit->arena, text, &where, &error);
		const char *block =
			yaml_get(kit->root, "schemaVersion") ? NULL : v3_split_comment_form(kit);
		if (block) {
			g_clear_error(&error);
			kit->root = yaml_parse(kit->arena, block, &where, &error);
		}
	}
	if (error)
		decoder_report(decoder, DIAGNOSTIC_ERROR, where, NULL, error->message);
	return !error;
}

static Kit *load(const KitSource *source, const KitOptions *options, bool may_read,
		 Diagnostics *diagnostics, GError **error);

static Kit *fetch_part(const Decoder *decoder, const char *reference, const KitOptions *options,
		       GError **error)
{
	const KitSource *source = &decoder->kit->source;

	if (options->trail->depth > NESTING_LIMIT || ++*options->trail->parts > PART_LIMIT) {
		error_set(error, ERROR_INVALID,
			  _("kits can name other kits %d levels deep, and %d in all"),
			  NESTING_LIMIT, PART_LIMIT);
		return NULL;
	}
	if (options->loader)
		return options->loader(source, reference, options, error);
	LIST_EACH(part, source->parts)
		if (g_strcmp0(part->named_as, reference) == 0)
			return load(part, options, false, NULL, error);
	error_set(error, ERROR_NOT_FOUND, _("it was not loaded"));
	return NULL;
}

static const char *misfit(const KitPart *part, const Kit *loaded)
{
	if (part->role == KIT_PART_PARENT && loaded->kind == KIT_MIXIN)
		return _("a mixin cannot be extended");
	if (part->role == KIT_PART_MIXIN && loaded->kind == KIT_WORKLOAD)
		return _("it is not a mixin");
	if (part->digest && g_strcmp0(part->digest, loaded->source.pin) != 0)
		return _("it does not have the digest that the set pins");
	return NULL;
}

static Place place_of_part(const Place *root, const KitPart *part)
{
	static const char *const keys[] = {
		[KIT_PART_PARENT] = "extends",
		[KIT_PART_MIXIN] = "mixins",
		[KIT_PART_MEMBER] = "kits",
	};
	return (Place){ part->node, root, keys[part->role] };
}

static void load_part(const Decoder *decoder, KitPart *part, const KitOptions *options)
{
	const Place root = { decoder->kit->root };
	const Place place = place_of_part(&root, part);
	g_autoptr(GError) error = NULL;
	/* A digest beats a tag, which may have moved since the set was written. */
	const bool pins = options->loader && part->digest && !strchr(part->reference, '@');
	g_autofree char *wanted = g_strjoin("@", part->reference, pins ? part->digest : NULL, NULL);
	Kit *loaded = fetch_part(decoder, wanted, options, &error);

	if (loaded)
		arena_defer(decoder->arena, (GDestroyNotify)kit_free, loaded);

	const char *problem = loaded ? misfit(part, loaded) : error->message;
	const bool is_path = *part->reference == '.' || *part->reference == '/';
	if (!problem)
		part->kit = loaded;
	else if (loaded || error_is(error, ERROR_INVALID) || error_is(error, ERROR_CANCELLED) ||
		 (is_path && options->loader))
		decoder_error(decoder, &place, _("cannot use \"%.200s\": %s"), part->reference,
			      problem);
	else
		part->problem = arena_printf(decoder->arena, _("cannot load \"%.200s\": %s"),
					     part->reference, problem);
}

static void load_parts(const Decoder *decoder, Kit *kit, const KitOptions *options)
{
	const KitTrail *outer = options->trail;
	unsigned count = 0;
	const KitTrail trail = { outer, identity_of(&kit->source), outer ? outer->depth + 1 : 1,
				 outer ? outer->parts : &count };
	KitOptions inner = *options;

	inner.trail = &trail;
	inner.values = kit->kind == KIT_SET ? NULL : options->values;
	LIST_EACH(part, kit->parts)
		if (decoder->diagnostics->error_count == 0 && !part->problem)
			load_part(decoder, part, &inner);

	memset(&kit->source.parts, 0, sizeof(kit->source.parts));
	LIST_EACH(part, kit->parts) {
		if (!part->kit)
			continue;
		KitSource *stored = arena_append(kit->arena, &kit->source.parts);
		*stored = part->kit->source;
		stored->named_as = part->reference;
	}
}

static void validate(const Decoder *decoder)
{
	const Kit *kit = decoder->kit;
	const Place root = { kit->root };
	g_autoptr(Plan) plan = plan_new_empty();
	g_auto(Builder) builder = { plan, .trial = true, .base = kit->kind != KIT_MIXIN };
	Decoder scratch = *decoder;

	scratch.arena = plan->arena;
	if (decoder_version(decoder) == 3 && strlen(kit->source.text) > LARGE_DESCRIPTOR)
		decoder_warn(decoder, &root,
			     _("a descriptor over %d KiB may not fit in a registry's manifest; "
			       "move long text into files"),
			     LARGE_DESCRIPTOR / 1024);
	builder_enter(&builder, &scratch, NULL);
	kit->schema->export_variables(&builder);
	kit->schema->declare(&builder);
	LIST_EACH(part, kit->parts) {
		const Place place = place_of_part(&root, part);
		if (part->problem)
			decoder_warn(decoder, &place, "%s", part->problem);
	}
}

static Kit *load(const KitSource *source, const KitOptions *options, bool may_read,
		 Diagnostics *diagnostics, GError **error)
{
	for (const KitTrail *trail = options->trail; trail; trail = trail->outer) {
		if (may_read && g_str_equal(trail->identity, identity_of(source))) {
			error_set(error, ERROR_INVALID,
				  _("%s names itself, through extends, mixins or kits"),
				  source->file);
			return NULL;
		}
	}

	g_autoptr(Diagnostics) own = diagnostics ? NULL : diagnostics_new();
	g_autoptr(Kit) kit = g_new0(Kit, 1);
	g_atomic_ref_count_init(&kit->references);
	kit->arena = arena_new();
	kit->source = kit_source_copy(kit->arena, source);

	const Decoder decoder = { kit,
				  kit->arena,
				  diagnostics ? diagnostics : own,
				  options->strict,
				  may_read,
				  .values = options->values };
	if (parse(&decoder, kit) && choose_schema(&decoder, kit)) {
		kit->schema->decode(&decoder, kit);
		load_parts(&decoder, kit, options);
		if (kit->kind == KIT_SET)
			v3_check_members(&decoder);
		validate(&decoder);
	}
	return diagnostics_check(decoder.diagnostics, error) ? g_steal_pointer(&kit) : NULL;
}

Kit *kit_load(const KitSource *source, const KitOptions *options, Diagnostics *diagnostics,
	      GError **error)
{
	KitSource bare = *source;

	memset(&bare.files, 0, sizeof(bare.files));
	memset(&bare.parts, 0, sizeof(bare.parts));
	return load(source->location ? &bare : source, options ? options : &(KitOptions){ 0 }, true,
		    diagnostics, error);
}

Kit *kit_decode(const KitSource *source, Diagnostics *diagnostics, GError **error)
{
	return load(source, &(KitOptions){ 0 }, false, diagnostics, error);
}
