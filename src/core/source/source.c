#include "core/source/source.h"

#include <string.h>

#include "base/text.h"
#include "core/image/image.h"
#include "core/source/directory.h"
#include "core/source/fetched.h"
#include "core/source/history.h"

enum {
	LISTED_LIMIT = 30,
};

/* How one kit is loaded. That kit's parts get a copy, which says where it lies. */
typedef struct {
	Job *job;
	PullPolicy pull;
	PullPolicy parts_pull;
	ReferenceRole role;
	const char *base;	/* where relative paths start; NULL for the working directory */
	bool is_confined;	/* named by a kit that is not the user's own */
	const char *inner_root; /* of that kit, if it is unpacked */
	const char *const *build_args;
} Loading;

static Kit *load(const char *text, const Loading *loading, const KitOptions *options,
		 Diagnostics *diagnostics, GError **error);

static Kit *load_part(const KitSource *from, const char *reference, const KitOptions *options,
		      GError **error)
{
	return load(reference, options->data, options, NULL, error);
}

static Kit *decode(const KitSource *source, const Loading *for_parts, const KitOptions *options,
		   Diagnostics *diagnostics, GError **error)
{
	Loading loading = *for_parts;
	KitOptions own = *options;

	loading.role = REFERENCE_AS_PART;
	loading.pull = loading.parts_pull;
	loading.build_args = NULL;
	own.loader = load_part;
	own.data = &loading;
	return kit_load(source, &own, diagnostics, error);
}

static const char *const *config_list(Arena *arena, const OciImage *image, const char *key)
{
	g_auto(GStrv) words =
		json_to_strv(json_object_get(json_object_get(image->config, "config"), key));
	return *words ? arena_strdupv(arena, (const char *const *)words) : NULL;
}

static KitSource published_source(Arena *arena, const OciImage *image)
{
	g_autofree char *pinned = oci_name_pinned(image->name, image->digest);

	return (KitSource){
		.text = oci_image_annotation(image, KIT_ANNOTATION_DESCRIPTOR),
		.entrypoint = config_list(arena, image, "Entrypoint"),
		.command = config_list(arena, image, "Cmd"),
		.image = arena_strdup(arena, pinned),
		.published = true,
		.declares_only = artifact_declares_only(image),
	};
}

/* Replaces @error, which says that the copy at @directory is no kit, with the kits inside it. */
static void list_kits(const Fetched *fetched, GError **error)
{
	g_auto(GStrv) found = source_find(fetched->path);

	for (char **path = found; *path; path++) {
		g_autofree char *whole = *path;
		*path = g_build_filename(fetched->reference->path,
					 whole + MIN(strlen(fetched->path) + 1, strlen(whole)),
					 NULL);
	}
	if (!*found)
		return;
	g_autofree char *list = text_list((const char *const *)found, LISTED_LIMIT);
	g_clear_error(error);
	error_set(error, ERROR_NOT_FOUND, _("it holds no descriptor; name a kit with dir=: %s"),
		  list);
}

static bool read_source(const Fetched *fetched, Arena *arena, KitSource *source, GError **error)
{
	const Reference *reference = fetched->reference;

	if (!fetched->path) {
		*source = published_source(arena, fetched->image);
	} else if (!directory_read_kit(fetched->path, arena, source, error)) {
		if (reference->kind == REFERENCE_GIT)
			list_kits(fetched, error);
		return false;
	}
	if (reference->source || reference->shortcut) {
		g_autofree char *handle = reference_handle(reference);
		source->handle = arena_strdup(arena, handle);
	}
	/* A path into the cache would tell a reader nothing. */
	if (fetched->is_copy) {
		g_autofree char *name = source->file ? g_path_get_basename(source->file)
						     : g_strconcat(source->handle, ".yaml", NULL);
		source->file = arena_strdup(arena, name);
	}
	source->pin = fetched->pin;
	return true;
}

static Kit *load_fetched(const char *text, const Reference *reference, const Loading *loading,
			 const KitOptions *options, Diagnostics *diagnostics, GError **error)
{
	g_autoptr(Fetched) fetched = fetched_new(reference, loading->pull, loading->job, error);
	g_autoptr(Arena) arena = arena_new();
	KitSource source;

	if (!fetched || !fetched_enforce_signature(fetched, loading->job, error) ||
	    !read_source(fetched, arena, &source, error))
		return NULL;
	source.reference = text;
	if (reference->source)
		history_note(text);

	g_autofree char *base = fetched->is_copy ? g_strdup(fetched->path)
				: g_file_test(reference->path, G_FILE_TEST_IS_DIR)
					? g_strdup(reference->path)
					: g_path_get_dirname(reference->path);
	Loading for_parts = *loading;
	for_parts.base = base;
	for_parts.is_confined = fetched->is_copy;
	for_parts.inner_root = fetched->path;
	return decode(&source, &for_parts, options, diagnostics, error);
}

/* A directory that needs no policy of its own: the author's, or one inside a kit that passed. */
static Kit *load_plain(const char *text, const char *path, const Loading *loading,
		       const KitOptions *options, Diagnostics *diagnostics, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	KitSource source;

	if (!directory_read_kit(path, arena, &source, error))
		return NULL;
	source.reference = text;
	source.build_args = loading->build_args;

	g_autofree char *base = g_path_get_dirname(source.location);
	Loading for_parts = *loading;
	for_parts.base = base;
	return decode(&source, &for_parts, options, diagnostics, error);
}

static Kit *load_parsed(const char *text, const Reference *reference, const Loading *loading,
			const KitOptions *options, Diagnostics *diagnostics, GError **error)
{
	if (reference->kind == REFERENCE_BUILTIN)
		return mixins_find(text) ? mixins_kit(text, error)
					 : kit_shell(image_shell_mirror(), error);
	if (!loading->is_confined || reference->source || reference->shortcut)
		return load_fetched(text, reference, loading, options, diagnostics, error);
	if (loading->inner_root && directory_holds(loading->inner_root, reference->path))
		return load_plain(text, reference->path, loading, options, diagnostics, error);
	error_set(error, ERROR_INVALID,
		  _("a kit from a zip, git or a registry cannot name a path outside itself"));
	return NULL;
}

static Kit *load(const char *text, const Loading *loading, const KitOptions *options,
		 Diagnostics *diagnostics, GError **error)
{
	if (!job_check(loading->job, error))
		return NULL;

	g_autoptr(Reference) reference = reference_parse(text, loading->role, loading->base, error);
	Kit *kit = reference ? load_parsed(text, reference, loading, options, diagnostics, error)
			     : NULL;
	if (!kit) {
		g_autofree char *shown = reference_redact(text);
		g_prefix_error(error, _("kit \"%s\": "), shown);
	}
	return kit;
}

Kit *source_load_with(const char *reference, const KitOptions *options, Job *job,
		      Diagnostics *diagnostics, GError **error)
{
	const Loading loading = { job, .parts_pull = PULL_NEVER };
	return load(reference, &loading, options, diagnostics, error);
}

Kit *source_load(const char *reference, Job *job, Diagnostics *diagnostics, GError **error)
{
	return source_load_with(reference, &(KitOptions){ 0 }, job, diagnostics, error);
}

Kit *source_load_cached(const char *reference, Job *job, Diagnostics *diagnostics, GError **error)
{
	const Loading loading = { job, PULL_NEVER, PULL_NEVER };
	return load(reference, &loading, &(KitOptions){ 0 }, diagnostics, error);
}

Kit *source_load_own(const char *path, const char *const *build_args, PullPolicy parts_pull,
		     Job *job, GError **error)
{
	const Loading loading = { job, .parts_pull = parts_pull, .build_args = build_args };
	Kit *kit = NULL;

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		kit = load_plain(path, path, &loading, &(KitOptions){ 0 }, NULL, error);
	else
		error_set(error, ERROR_NOT_FOUND, _("there is no such directory"));
	if (!kit)
		g_prefix_error(error, _("kit \"%s\": "), path);
	return kit;
}

static bool load_into(GPtrArray *kits, const char *const *references, ReferenceRole role,
		      const KitValues *values, PullPolicy pull, Job *job, GError **error)
{
	for (; references && *references; references++) {
		Kit *kit = load(*references, &(Loading){ job, pull, pull, .role = role },
				&(KitOptions){ .values = values }, NULL, error);
		if (!kit)
			return false;
		g_ptr_array_add(kits, kit);
	}
	return true;
}

GPtrArray *source_load_all(const char *const *references, const KitValues *values, Job *job,
			   GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	return load_into(kits, references, REFERENCE_AS_KIT, values, PULL_DEFAULT, job, error)
		       ? g_steal_pointer(&kits)
		       : NULL;
}

Kit *source_load_named(const char *reference, const KitValues *values, PullPolicy pull, Job *job,
		       GError **error)
{
	const Loading loading = { job, pull, pull, .role = REFERENCE_AS_WORKLOAD };
	return load(reference, &loading, &(KitOptions){ .values = values }, NULL, error);
}

static bool load_workload(GPtrArray *kits, const char *reference, const KitValues *values,
			  PullPolicy pull, Job *job, GError **error)
{
	if (!load_into(kits, (const char *const[]){ reference, NULL }, REFERENCE_AS_WORKLOAD,
		       values, pull, job, error))
		return false;
	if (((const Kit *)kits->pdata[0])->kind == KIT_MIXIN)
		return error_set(error, ERROR_INVALID,
				 _("kit \"%s\" is a mixin, not a workload; use: %s --kit %s"),
				 reference, KIT_SHELL, reference);
	return true;
}

static gboolean is_workload_called(const void *data, const void *handle)
{
	const Kit *kit = data;
	return kit->kind == KIT_WORKLOAD && g_str_equal(kit->source.handle, handle);
}

GPtrArray *source_load_composition(const char *workload, const char *const *mixins,
				   const KitValues *values, PullPolicy pull, Job *job,
				   GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(GPtrArray) rest = kit_array_new();
	unsigned index = 0;
	if (!load_into(rest, mixins, REFERENCE_AS_KIT, values, pull, job, error))
		return NULL;
	if (workload &&
	    g_ptr_array_find_with_equal_func(rest, workload, is_workload_called, &index))
		g_ptr_array_add(kits, g_ptr_array_steal_index(rest, index));
	else if (workload && !load_workload(kits, workload, values, pull, job, error))
		return NULL;
	g_ptr_array_extend_and_steal(kits, g_steal_pointer(&rest));
	return g_steal_pointer(&kits);
}
