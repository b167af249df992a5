#include "core/kit/kit.h"

#include <string.h>

#include "base/text.h"
#include "core/kit/builder.h"

const char *kit_kind_name(KitKind kind)
{
	static const char *const names[] = {
		[KIT_MIXIN] = "mixin",
		[KIT_WORKLOAD] = "workload",
		[KIT_SET] = "set",
	};
	return names[kind];
}

const KitArg *kit_find_arg(const Kit *kit, const char *name)
{
	return kit->args_by_name ? g_hash_table_lookup(kit->args_by_name, name) : NULL;
}

const char *kit_nearest_arg(const Kit *kit, const char *name)
{
	g_autofree const char **names = g_new0(const char *, kit->args.count + 1);

	for (size_t i = 0; i < kit->args.count; i++)
		names[i] = kit->args.items[i].name;
	return text_nearest(name, names);
}

char *kit_stem(const char *path)
{
	char *name = g_path_get_basename(path);
	char *extension = strrchr(name, '.');

	/* The stem becomes a directory's name, so it is never empty, "." or "..". */
	if (extension && extension > name + strspn(name, "."))
		*extension = '\0';
	return name;
}

KitSource kit_source_copy(Arena *arena, const KitSource *source)
{
	KitSource copy = {
		.reference = arena_strdup(arena, source->reference),
		.location = arena_strdup(arena, source->location),
		.handle = arena_strdup(arena, source->handle),
		.file = arena_strdup(arena, source->file),
		.text = arena_strdup(arena, source->text),
		.recipe = arena_strdup(arena, source->recipe),
		.entrypoint = arena_strdupv(arena, source->entrypoint),
		.command = arena_strdupv(arena, source->command),
		.builtin = source->builtin,
		.published = source->published,
		.pin = arena_strdup(arena, source->pin),
		.image = arena_strdup(arena, source->image),
		.build_args = arena_strdupv(arena, source->build_args),
		.provides = arena_strdupv(arena, source->provides),
		.named_as = arena_strdup(arena, source->named_as),
	};

	LIST_EACH(file, source->files)
		*arena_append(arena, &copy.files) =
			(KitFile){ arena_strdup(arena, file->path),
				   arena_strndup(arena, file->content, file->size), file->size,
				   file->mode };
	LIST_EACH(part, source->parts) {
		const KitSource nested = kit_source_copy(arena, part);
		*arena_append(arena, &copy.parts) = nested;
	}
	return copy;
}

static const KitSchema *choose_schema(const Decoder *decoder, const Place *root)
{
	const Place place = place_get(root, "schemaVersion");
	const char *version = place.node && place.node->text ? place.node->text : "";

	if (root->node->kind != YAML_MAP)
		decoder_error(decoder, root,
			      _("this is not a kit descriptor, which is a YAML map that starts "
				"with schemaVersion: \"3\""));
	else if (g_str_equal(version, "3"))
		return &kit_schema_v3;
	else if (g_str_equal(version, "1") || g_str_equal(version, "2"))
		decoder_error(decoder, &place,
			      _("schema version %s is not supported yet; only \"3\" is"), version);
	else if (*version)
		decoder_error(decoder, &place, _("unknown schema version \"%.100s\"; write \"3\""),
			      version);
	else
		decoder_error(decoder, &place, _("the line schemaVersion: \"3\" is required"));
	return NULL;
}

static void decode(const Decoder *decoder, Kit *kit)
{
	g_autoptr(GError) error = NULL;
	YamlMark where = { 0 };

	if (strlen(kit->source.text) > KIT_DESCRIPTOR_LIMIT)
		error_set(&error, ERROR_INVALID, _("a descriptor is at most %zu KiB"),
			  KIT_DESCRIPTOR_LIMIT / 1024);
	else
		kit->root = yaml_parse(kit->arena, kit->source.text, &where, &error);
	if (error) {
		decoder_report(decoder, DIAGNOSTIC_ERROR, where, NULL, error->message);
		return;
	}
	kit->schema = choose_schema(decoder, &(Place){ kit->root });
	if (!kit->schema)
		return;
	kit->schema->decode(decoder, kit);

	g_autoptr(Plan) trial = plan_new_empty();
	g_auto(Builder) builder = { .plan = trial };
	builder_add_kit(&builder, &(Decoder){ kit, trial->arena, decoder->diagnostics }, NULL);
}

Kit *kit_decode(const KitSource *source, Diagnostics *diagnostics, GError **error)
{
	g_autoptr(Diagnostics) own = diagnostics ? NULL : diagnostics_new();
	g_autoptr(Kit) kit = g_new0(Kit, 1);

	g_atomic_ref_count_init(&kit->references);
	kit->arena = arena_new();
	kit->source = kit_source_copy(kit->arena, source);

	const Decoder decoder = { kit, kit->arena, diagnostics ? diagnostics : own };
	decode(&decoder, kit);
	return diagnostics_check(decoder.diagnostics, error) ? g_steal_pointer(&kit) : NULL;
}

Kit *kit_load(const KitSource *source, const KitOptions *options, Diagnostics *diagnostics,
	      GError **error)
{
	return kit_decode(source, diagnostics, error);
}

Kit *kit_ref(const Kit *kit)
{
	Kit *shared = (Kit *)kit;

	g_atomic_ref_count_inc(&shared->references);
	return shared;
}

void kit_free(Kit *kit)
{
	if (!kit || !g_atomic_ref_count_dec(&kit->references))
		return;
	g_clear_pointer(&kit->args_by_name, g_hash_table_unref);
	arena_free(kit->arena);
	g_free(kit);
}

GPtrArray *kit_array_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)kit_free);
}
