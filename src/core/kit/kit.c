#include "core/kit/kit.h"

#include <string.h>

#include "base/text.h"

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
		.declares_only = source->declares_only,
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
