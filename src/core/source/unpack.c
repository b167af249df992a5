#include "core/source/unpack.h"

#include <string.h>

#include "base/files.h"
#include "core/kit/kit.h"

static const struct {
	const char *in_kit, *in_layer;
} places[] = {
	{ "files/home/", "home/agent/" },
	{ "files/workspace/", "workspace/" },
};

/* What macOS adds to an archive. */
static bool is_litter(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	return g_str_has_prefix(path, "__MACOSX/") || g_str_equal(name, ".DS_Store");
}

/* The one folder that holds everything, with its "/"; or "". */
static char *find_wrapper(const GPtrArray *files)
{
	g_autofree char *wrapper = NULL;

	for (unsigned i = 0; i < files->len; i++) {
		const char *path = ((const FilesetEntry *)files->pdata[i])->path;
		if (is_litter(path))
			continue;
		if (!wrapper)
			wrapper = g_strndup(path, strcspn(path, "/") + 1);
		if (!strchr(path, '/') || !g_str_has_prefix(path, wrapper))
			return g_strdup("");
	}
	return g_strdup(wrapper ? wrapper : "");
}

/* The stem of the only descriptor that is named after its kit, or NULL. */
static char *find_own_name(const GPtrArray *files)
{
	g_autofree char *name = NULL;

	for (unsigned i = 0; i < files->len; i++) {
		const FilesetEntry *file = files->pdata[i];
		g_autofree char *stem = kit_stem(file->path);
		const char *extension = file->path + strlen(stem);
		size_t size = 0;
		const char *text = g_bytes_get_data(file->content, &size);
		if (strchr(file->path, '/') || !size ||
		    !g_strstr_len(text, (gssize)size, "schemaVersion") ||
		    (!g_str_equal(extension, ".yaml") && !g_str_equal(extension, ".yml")))
			continue;
		if (name || g_str_equal(stem, "kit") || g_str_equal(stem, "spec"))
			return NULL;
		name = g_steal_pointer(&stem);
	}
	return g_steal_pointer(&name);
}

/* Sets *@name to what the archive says that its kit is called, or to NULL. */
static Fileset *read_zip(GBytes *bytes, char **name, GError **error)
{
	g_autoptr(Fileset) whole = fileset_read_archive(bytes, FILESET_ZIP, error);
	if (!whole)
		return NULL;

	g_autoptr(GPtrArray) files = fileset_files(whole);
	g_autofree char *wrapper = find_wrapper(files);
	g_autoptr(Fileset) tree = fileset_new();
	for (unsigned i = 0; i < files->len; i++) {
		FilesetEntry file = *(const FilesetEntry *)files->pdata[i];
		if (is_litter(file.path))
			continue;
		file.path += strlen(wrapper);
		if (!fileset_add(tree, &file, error))
			return NULL;
	}
	*name = *wrapper ? g_strndup(wrapper, strlen(wrapper) - 1) : find_own_name(files);
	return g_steal_pointer(&tree);
}

char *unpack_zip(const char *path, char **pin, GError **error)
{
	size_t size = 0;
	char *data = files_read(path, FILESET_SIZE_LIMIT, &size, error);
	if (!data)
		return NULL;
	g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
	g_autofree char *stem = kit_stem(path);
	g_autofree char *digest = digest_of(data, size);
	*pin = g_strconcat(ZIP_PIN_PREFIX, digest, NULL);

	g_autofree char *key = g_strconcat(*pin, " ", stem, NULL);
	char *stored = fileset_find_stored(key);
	g_autofree char *name = NULL;
	g_autoptr(Fileset) tree = stored ? NULL : read_zip(bytes, &name, error);
	return tree ? fileset_store(tree, key, name ? name : stem, error) : stored;
}

ArtifactKind artifact_kind(const OciImage *image, GError **error)
{
	const char *type = json_get_string(image->manifest, "artifactType");

	if (!g_strcmp0(type, KIT_TYPE_V2) ||
	    g_str_equal(image->config_blob.media_type, KIT_TYPE_V2_CONFIG))
		return ARTIFACT_V2;
	LIST_EACH(layer, image->layers)
		if (g_str_equal(layer->media_type, KIT_TYPE_V1_LAYER))
			return ARTIFACT_V1;
	if (image->config && oci_image_annotation(image, KIT_ANNOTATION_DESCRIPTOR))
		return ARTIFACT_V3;
	if (image->config)
		error_set(error, ERROR_INVALID,
			  _("it is a plain image, not a kit; to run one, use --template"));
	else
		error_set(error, ERROR_INVALID,
			  _("it is not a kit, but an artifact of type %.200s"),
			  type ? type : image->config_blob.media_type);
	return ARTIFACT_NONE;
}

bool artifact_is_slight(const OciImage *image)
{
	return image->layers.count == 1 && image->layers.items[0].size <= KIT_DESCRIPTOR_LIMIT;
}

bool artifact_declares_only(const OciImage *image)
{
	g_autoptr(GBytes) layer =
		artifact_is_slight(image)
			? blob_read(image->layers.items[0].digest, KIT_DESCRIPTOR_LIMIT, NULL)
			: NULL;
	g_autoptr(Fileset) files = layer ? fileset_read_archive(layer, FILESET_TAR, NULL) : NULL;
	g_autoptr(GPtrArray) entries = files ? fileset_files(files) : NULL;

	for (unsigned i = 0; entries && i < entries->len; i++) {
		const char *path = ((const FilesetEntry *)entries->pdata[i])->path;
		if (!g_str_has_prefix(path, KIT_STAGE_DIRECTORY) ||
		    g_str_has_suffix(path, "/kit.dockerfile"))
			return false;
	}
	return entries != NULL;
}

GBytes *artifact_read_layer(const OciImage *image, Job *job, GError **error)
{
	const bool zipped = artifact_kind(image, NULL) == ARTIFACT_V1;
	g_autoptr(Fileset) empty = fileset_new();
	const OciBlob *found = NULL;

	LIST_EACH(layer, image->layers) {
		if (!g_str_equal(layer->media_type,
				 zipped ? KIT_TYPE_V1_LAYER : OCI_TYPE_LAYER_GZIP))
			continue;
		if (found) {
			error_set(error, ERROR_INVALID, _("it has more than one layer of files"));
			return NULL;
		}
		found = layer;
	}
	if (!found)
		return fileset_write_archive(empty, FILESET_TAR_GZIP, error);
	return fileset_has_room(empty, found->size, error) &&
			       oci_fetch_blob(image, found, job, error)
		       ? blob_read(found->digest, FILESET_SIZE_LIMIT, error)
		       : NULL;
}

static char *move_path(const char *path, bool to_layer)
{
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		const char *from = to_layer ? places[i].in_kit : places[i].in_layer;
		if (g_str_has_prefix(path, from))
			return g_strconcat(to_layer ? places[i].in_layer : places[i].in_kit,
					   path + strlen(from), NULL);
	}
	return NULL;
}

char *artifact_layer_path(const char *path)
{
	return move_path(path, true);
}

static bool add_layer_files(Fileset *tree, GBytes *bytes, GError **error)
{
	g_autoptr(Fileset) layer = fileset_read_archive(bytes, FILESET_TAR_GZIP, error);
	g_autoptr(GPtrArray) files = layer ? fileset_files(layer) : NULL;

	for (unsigned i = 0; files && i < files->len; i++) {
		const FilesetEntry *file = files->pdata[i];
		g_autofree char *path = move_path(file->path, false);
		if (!path || file->is_link)
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" in its layer is not a regular file below "
					   "home/agent/ or workspace/"),
					 file->path);
		if (!fileset_add(tree, &(FilesetEntry){ path, file->mode, false, file->content },
				 error))
			return false;
	}
	return files != NULL;
}

Fileset *artifact_read(const OciImage *image, Job *job, GError **error)
{
	g_autoptr(GBytes) layer = artifact_read_layer(image, job, error);
	g_autofree char *name = NULL;

	if (!layer)
		return NULL;
	if (artifact_kind(image, NULL) == ARTIFACT_V1)
		return read_zip(layer, &name, error);
	g_autoptr(GBytes) spec = blob_read(image->config_blob.digest, KIT_DESCRIPTOR_LIMIT, error);
	g_autoptr(Fileset) tree = fileset_new();
	return spec &&
			       fileset_add(tree, &(FilesetEntry){ "spec.yaml", 0644, false, spec },
					   error) &&
			       add_layer_files(tree, layer, error)
		       ? g_steal_pointer(&tree)
		       : NULL;
}

char *unpack_artifact(const OciImage *image, Job *job, GError **error)
{
	const char *key = image->manifest_blob.digest;
	char *stored = fileset_find_stored(key);
	g_autoptr(Fileset) tree = stored ? NULL : artifact_read(image, job, error);
	return tree ? fileset_store(tree, key, "kit", error) : stored;
}
