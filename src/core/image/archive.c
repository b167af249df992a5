#include "core/image/archive.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/files.h"
#include "core/image/layer.h"
#include "core/image/tar.h"
#include "core/source/cache.h"

#define NAME_ANNOTATION "io.containerd.image.name"
#define TAG_ANNOTATION "org.opencontainers.image.ref.name"

enum {
	CHUNK = 256 * 1024,
	ENTRY_LIMIT = 10000,
	JSON_LIMIT = 8 << 20,
};

struct ImageArchive {
	json_t *files; /* from path to the digest of a blob */
	json_t *links; /* from path to path */
	uint64_t size;
	int hold;
};

void image_archive_free(ImageArchive *archive)
{
	json_decref(archive->files);
	json_decref(archive->links);
	fd_clear(&archive->hold);
	g_free(archive);
}

static char *store_file(ImageArchive *archive, TarReader *tar, Job *job, GError **error)
{
	g_autoptr(BlobWriter) writer = blob_writer_new(error);
	g_autofree char *chunk = g_malloc(CHUNK);
	la_ssize_t count = 0;
	while (writer && (count = archive_read_data(tar, chunk, CHUNK)) > 0)
		if (!job_check(job, error) ||
		    !blob_writer_write(writer, chunk, (size_t)count, error))
			return NULL;
	if (count < 0)
		tar_fail(tar, error);
	return writer && count == 0 ? blob_writer_commit(writer, NULL, error) : NULL;
}

/* Compression must not let a small file fill the disk. */
static bool check_size(ImageArchive *archive, int fd, uint64_t size, GError **error)
{
	struct stat status;
	const bool known = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	const uint64_t limit =
		known ? MIN(IMAGE_SIZE_LIMIT,
			    LAYER_ALLOWANCE + LAYER_RATIO_LIMIT * (uint64_t)status.st_size)
		      : IMAGE_SIZE_LIMIT;
	archive->size += MIN(size, limit + 1);
	return archive->size <= limit || layer_too_large(limit, error);
}

static bool read_entry(ImageArchive *archive, TarReader *tar, TarHeader *header, Job *job,
		       GError **error)
{
	g_autofree char *path = tar_clean_path(archive_entry_pathname(header), error);
	if (!path)
		return false;
	if (json_object_get(archive->files, path) || json_object_get(archive->links, path))
		return error_set(error, ERROR_INVALID, _("it holds %s twice"), path);

	/* Docker links a layer that an image has twice. The link is only ever looked up here. */
	const char *hard = archive_entry_hardlink(header);
	const char *target = hard ? hard : archive_entry_symlink(header);
	if (target) {
		g_autofree char *from = g_strconcat("/", hard ? "" : path, "/..", NULL);
		g_autofree char *resolved = g_canonicalize_filename(target, from);
		json_object_set_new(archive->links, path,
				    json_text(resolved + strspn(resolved, "/")));
	} else if (archive_entry_filetype(header) == AE_IFREG) {
		g_autofree char *digest = store_file(archive, tar, job, error);
		json_object_set_new(archive->files, path, json_text(digest));
		return digest;
	}
	return true;
}

static bool read_entries(ImageArchive *archive, int fd, Job *job, GError **error)
{
	g_autoptr(TarReader) tar = tar_reader_new();
	archive_read_support_filter_gzip(tar);
	archive_read_support_filter_xz(tar);
	archive_read_support_filter_zstd(tar);
	if (archive_read_open_fd(tar, fd, CHUNK) != ARCHIVE_OK)
		return tar_fail(tar, error);

	TarHeader *header = NULL;
	int status = ARCHIVE_OK;
	for (unsigned count = 0; (status = tar_next(tar, &header)) == ARCHIVE_OK; count++) {
		if (count == ENTRY_LIMIT)
			return error_set(error, ERROR_INVALID, _("it has more than %d entries"),
					 ENTRY_LIMIT);
		if (!check_size(archive, fd, (uint64_t)archive_entry_size(header), error) ||
		    !read_entry(archive, tar, header, job, error))
			return false;
	}
	return status == ARCHIVE_EOF || tar_fail(tar, error);
}

ImageArchive *image_archive_read(int fd, Job *job, GError **error)
{
	g_autoptr(ImageArchive) archive = g_new(ImageArchive, 1);
	*archive = (ImageArchive){ json_object(), json_object(), .hold = cache_hold(error) };
	return archive->hold >= 0 && read_entries(archive, fd, job, error)
		       ? g_steal_pointer(&archive)
		       : NULL;
}

static const char *find_file(const ImageArchive *archive, const char *name, GError **error)
{
	g_autofree char *path = tar_clean_path(name ? name : "", error);
	const char *target = path ? json_get_string(archive->links, path) : NULL;
	const char *digest = path ? json_get_string(archive->files, target ? target : path) : NULL;
	if (path && !digest)
		error_set(error, ERROR_NOT_FOUND, _("it lacks the file \"%s\""), path);
	return digest;
}

json_t *image_archive_json(const ImageArchive *archive, const char *name, GError **error)
{
	const char *digest = find_file(archive, name, error);
	g_autoptr(GBytes) bytes = digest ? blob_read(digest, JSON_LIMIT, error) : NULL;
	json_t *json = bytes ? json_parse(g_bytes_get_data(bytes, NULL), error) : NULL;
	if (digest && !json)
		g_prefix_error(error, "%s: ", name);
	return json;
}

/* Stores @json, and gives its descriptor. */
static json_t *store_json(const json_t *json, const char *media_type, GError **error)
{
	g_autofree char *text = json_format(json, JSON_COMPACT | JSON_SORT_KEYS);
	g_autofree char *digest = blob_add(text, strlen(text), error);
	return digest ? oci_blob_json(&(OciBlob){ media_type, digest, strlen(text) }) : NULL;
}

/* Takes @described, the descriptor of a stored config, which is NULL after a failure. */
static OciImage *store_manifest(json_t *described, json_t *layers, GError **error)
{
	if (!described)
		return NULL;
	g_autoptr(json_t) manifest =
		json_pack("{si ss so sO}", "schemaVersion", 2, "mediaType", OCI_TYPE_MANIFEST,
			  "config", described, "layers", layers);
	g_autoptr(json_t) stored = store_json(manifest, OCI_TYPE_MANIFEST, error);
	return stored ? oci_image_open(json_get_string(stored, "digest"), error) : NULL;
}

OciImage *image_assemble(const json_t *config, json_t *layers, GError **error)
{
	return store_manifest(store_json(config, OCI_TYPE_CONFIG, error), layers, error);
}

OciImage *image_of_layer(const char *digest, uint64_t size, json_t *config, GError **error)
{
	g_autoptr(json_t) whole =
		json_pack("{ss ss sO* s{ss s[s]}}", "architecture", "amd64", "os", "linux",
			  "config", config, "rootfs", "type", "layers", "diff_ids", digest);
	g_autoptr(json_t) layers =
		json_pack("[o]", oci_blob_json(&(OciBlob){ OCI_TYPE_LAYER, digest, size }));
	return image_assemble(whole, layers, error);
}

static json_t *describe_file(const ImageArchive *archive, const char *name, const char *media_type,
			     GError **error)
{
	const char *digest = find_file(archive, name, error);
	if (!digest)
		return NULL;
	g_autofree char *path = blob_path(digest);
	struct stat status = { 0 };
	stat(path, &status);
	return oci_blob_json(&(OciBlob){ media_type, digest, (uint64_t)status.st_size });
}

/* The config keeps its bytes, so that the image has the id that Docker shows. */
static OciImage *open_docker_image(const ImageArchive *archive, const json_t *entry, GError **error)
{
	g_autoptr(json_t) layers = json_array();
	g_auto(GStrv) names = json_to_strv(json_object_get(entry, "Layers"));
	for (char **name = names; *name; name++)
		if (json_array_append_new(layers,
					  describe_file(archive, *name, OCI_TYPE_LAYER, error)) < 0)
			return NULL;
	return store_manifest(
		describe_file(archive, json_get_string(entry, "Config"), OCI_TYPE_CONFIG, error),
		layers, error);
}

static OciImage *open_oci_image(const json_t *entry, GError **error)
{
	const char *digest = json_get_string(entry, "digest");
	if (digest_is_valid(digest) && blob_exists(digest))
		return oci_image_open(digest, error);
	error_set(error, ERROR_INVALID, _("it lacks a manifest that its index names"));
	return NULL;
}

/* An OCI layout may give only a tag, which names nothing. */
static char **oci_names(const json_t *entry)
{
	const json_t *annotations = json_object_get(entry, "annotations");
	const char *name = json_get_string(annotations, NAME_ANNOTATION);
	if (!name)
		name = json_get_string(annotations, TAG_ANNOTATION);
	return g_strdupv((char *[]){ name && strpbrk(name, ":/") ? (char *)name : NULL, NULL });
}

static void archived_image_free(void *data)
{
	ArchivedImage *archived = data;
	oci_image_free(archived->image);
	g_strfreev(archived->names);
	g_free(archived);
}

static bool add_image(GPtrArray *images, const ImageArchive *archive, const json_t *entry,
		      bool docker, GError **error)
{
	OciImage *image =
		docker ? open_docker_image(archive, entry, error) : open_oci_image(entry, error);
	if (!image)
		return false;
	const ArchivedImage found = { image,
				      docker ? json_to_strv(json_object_get(entry, "RepoTags"))
					     : oci_names(entry) };
	g_ptr_array_add(images, g_memdup2(&found, sizeof found));
	return image->config || error_set(error, ERROR_INVALID, _("it holds no Linux image"));
}

GPtrArray *image_archive_images(const ImageArchive *archive, GError **error)
{
	const bool docker = json_object_get(archive->files, "manifest.json");
	if (!docker && !json_object_get(archive->files, "index.json")) {
		error_set(error, ERROR_INVALID,
			  _("it is not an image archive, having neither manifest.json nor "
			    "index.json"));
		return NULL;
	}
	g_autoptr(json_t) top =
		image_archive_json(archive, docker ? "manifest.json" : "index.json", error);
	const json_t *entries = docker ? top : json_object_get(top, "manifests");
	g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(archived_image_free);
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (!add_image(images, archive, json_array_get(entries, i), docker, error))
			return NULL;
	if (top && images->len == 0)
		error_set(error, ERROR_INVALID, _("it holds no Linux image"));
	return images->len > 0 ? g_steal_pointer(&images) : NULL;
}

/* Takes @json. */
static bool write_json(TarWriter *tar, const char *name, json_t *json, GError **error)
{
	g_autofree char *text = json_format(json, JSON_COMPACT);
	json_decref(json);
	return tar_add_bytes(tar, name, text, strlen(text), error);
}

static char *blob_name(const OciBlob *blob)
{
	return g_strdelimit(g_strconcat("blobs/", blob->digest, NULL), ":", '/');
}

static bool write_blob(TarWriter *tar, const OciBlob *blob, GError **error)
{
	g_autofree char *name = blob_name(blob);
	g_autofree char *path = blob_path(blob->digest);
	g_autoptr(TarHeader) header = tar_header_new(name, AE_IFREG | 0644);
	return tar_add(tar, header, path, error);
}

static bool write_image(int fd, const OciImage *image, const char *name, GError **error)
{
	g_autoptr(TarWriter) tar = tar_writer_new(fd);
	g_autoptr(json_t) layers = json_array();
	LIST_EACH(layer, image->layers) {
		g_autofree char *file = blob_name(layer);
		json_array_append_new(layers, json_text(file));
		if (!write_blob(tar, layer, error))
			return false;
	}
	g_autofree char *config = blob_name(&image->config_blob);
	g_autoptr(json_t) manifest = oci_blob_json(&image->manifest_blob);
	json_object_set_new(manifest, "annotations",
			    json_pack("{ss ss}", NAME_ANNOTATION, name, TAG_ANNOTATION, name));
	return write_blob(tar, &image->config_blob, error) &&
	       write_blob(tar, &image->manifest_blob, error) &&
	       write_json(tar, "oci-layout", json_pack("{ss}", "imageLayoutVersion", "1.0.0"),
			  error) &&
	       write_json(tar, "index.json",
			  json_pack("{si s[O]}", "schemaVersion", 2, "manifests", manifest),
			  error) &&
	       write_json(tar, "manifest.json",
			  json_pack("[{ss s[s] sO}]", "Config", config, "RepoTags", name, "Layers",
				    layers),
			  error) &&
	       tar_finish(tar, error);
}

bool image_archive_write(const OciImage *image, const char *name, const char *path, GError **error)
{
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(error, ERROR_INVALID, _("%s is not a regular file"), path);
	g_autoptr(Draft) draft = draft_new(path, error);
	return draft && write_image(draft->fd, image, name, error) && draft_commit(draft, error);
}
