/* Kits as single files. */
#include <fnmatch.h>
#include <string.h>

#include "base/bom.h"
#include "base/files.h"
#include "core/image/archive.h"
#include "core/source/fetched.h"
#include "core/source/publish.h"

#define IGNORE_FILE ".dockerignore"

typedef struct {
	char **patterns;
	const char *directory;
	const char *output; /* absolute */
} Exclusions;

static bool matches(const char *pattern, const char *path)
{
	const char *anywhere = strstr(pattern, "**/");
	const int flags = FNM_LEADING_DIR | (strstr(pattern, "**") ? 0 : FNM_PATHNAME);
	g_autofree char *without = anywhere ? g_strdup_printf("%.*s%s", (int)(anywhere - pattern),
							      pattern, anywhere + 3)
					    : NULL;

	return fnmatch(pattern, path, flags) == 0 ||
	       (without && fnmatch(without, path, flags) == 0);
}

/* The last pattern that matches decides. A directory is entered if one could bring a file back. */
static bool is_excluded(const char *path, bool is_directory, void *data)
{
	const Exclusions *exclusions = data;
	g_autofree char *absolute = g_build_filename(exclusions->directory, path, NULL);
	bool excluded = false;

	for (char **line = exclusions->patterns; *line; line++) {
		const bool negated = *g_strstrip(*line) == '!';
		g_autofree char *pattern = g_canonicalize_filename(*line + negated, "/");
		if (negated && is_directory)
			excluded = false;
		else if (**line && **line != '#' && matches(pattern + 1, path))
			excluded = !negated;
	}
	return excluded || !g_strcmp0(absolute, exclusions->output);
}

static Fileset *read_context(const Kit *kit, const char *output, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(kit->source.location);
	g_autofree char *ignore = g_build_filename(directory, IGNORE_FILE, NULL);
	g_autofree char *text = g_file_test(ignore, G_FILE_TEST_EXISTS)
					? files_read(ignore, KIT_DESCRIPTOR_LIMIT, NULL, error)
					: g_strdup("");
	if (!text)
		return NULL;
	const size_t mark = bom_length(text);
	g_auto(GStrv) patterns = g_strsplit(text + mark, "\n", -1);
	g_autofree char *absolute = output ? g_canonicalize_filename(output, NULL) : NULL;
	return fileset_read_directory(directory, is_excluded,
				      &(Exclusions){ patterns, directory, absolute }, error);
}

bool publish_names_paths(const Kit *kit)
{
	LIST_EACH(part, kit->parts)
		if (*part->reference == '.' || *part->reference == '/')
			return true;
	return false;
}

GBytes *publish_zip(const Kit *kit, const char *output, GError **error)
{
	const KitSource *source = &kit->source;
	const bool needs_all = kit->recipe || source->recipe || publish_names_paths(kit);
	g_autoptr(Fileset) files = needs_all ? read_context(kit, output, error) : fileset_new();
	g_autofree char *name = g_path_get_basename(source->location);
	if (!files)
		return NULL;

	fileset_remove(files, name);
	bool sound = fileset_add_data(files, name, 0644, source->text, strlen(source->text), error);
	LIST_EACH(file, source->files)
		sound = sound && (fileset_get(files, file->path) ||
				  fileset_add_data(files, file->path, file->mode, file->content,
						   file->size, error));
	return sound ? fileset_write_archive(files, FILESET_ZIP, error) : NULL;
}

static bool save(const char *path, GBytes *bytes, GError **error)
{
	return bytes && files_write(path, g_bytes_get_data(bytes, NULL),
				    (gssize)g_bytes_get_size(bytes), 0666, error);
}

char *publish_pack(const Kit *kit, const char *output, GError **error)
{
	g_autofree char *path =
		output ? g_strdup(output) : g_strconcat(kit->source.handle, ".zip", NULL);
	g_autoptr(GBytes) zip = publish_zip(kit, path, error);
	return save(path, zip, error) ? g_steal_pointer(&path) : NULL;
}

static char *default_name(const OciImage *image, ArtifactKind kind)
{
	static const char *const extensions[] = {
		[ARTIFACT_V1] = "zip", [ARTIFACT_V2] = "tar.gz", [ARTIFACT_V3] = "tar"
	};
	g_autofree char *name = g_path_get_basename(image->name->repository);
	g_autofree char *version = image->name->tag ? g_strdup(image->name->tag)
						    : g_strndup(strchr(image->digest, ':') + 1, 12);
	return g_strdup_printf("%s-%s.%s", name, version, extensions[kind]);
}

static bool save_image(const OciImage *image, const char *path, Job *job, GError **error)
{
	const ArtifactKind kind = artifact_kind(image, NULL);
	const bool wants_zip = g_str_has_suffix(path, ".zip");

	if (kind == ARTIFACT_V3 && wants_zip)
		return error_set(error, ERROR_INVALID,
				 _("a published v3 kit is an image, which is saved as a .tar"));
	if (kind == ARTIFACT_V3) {
		g_autofree char *name = oci_name_format(image->name);
		return oci_image_fetch(image, job, error) &&
		       image_archive_write(image, name, path, error);
	}
	if (kind == ARTIFACT_V2 && wants_zip) {
		g_autoptr(Fileset) files = artifact_read(image, job, error);
		g_autoptr(GBytes) zip =
			files ? fileset_write_archive(files, FILESET_ZIP, error) : NULL;
		return save(path, zip, error);
	}
	g_autoptr(GBytes) layer = artifact_read_layer(image, job, error);
	return save(path, layer, error);
}

char *publish_pull(const char *text, const char *output, Job *job, GError **error)
{
	g_autoptr(Reference) reference = reference_parse(text, REFERENCE_AS_WORKLOAD, NULL, error);
	if (reference && reference->kind != REFERENCE_OCI) {
		error_set(error, ERROR_INVALID, _("only a kit in a registry can be pulled"));
		return NULL;
	}
	g_autoptr(Fetched) fetched =
		reference ? fetched_new(reference, PULL_DEFAULT, job, error) : NULL;
	if (!fetched || !fetched_enforce_signature(fetched, job, error))
		return NULL;
	g_autofree char *path =
		output ? g_strdup(output)
		       : default_name(fetched->image, artifact_kind(fetched->image, NULL));
	return save_image(fetched->image, path, job, error) ? g_steal_pointer(&path) : NULL;
}
