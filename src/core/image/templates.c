#include "core/image/templates.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "core/image/archive.h"
#include "core/image/layer.h"
#include "core/image/unpack.h"
#include "core/sandbox/assets.h"
#include "core/source/cache.h"
#include "core/supervisor/export.h"

/* An object from name to {"id", "disk", "config", "createdAt"}. A disk is a file beside it. */
#define INDEX "index.json"

enum {
	ID_LENGTH = 12,
	INDEX_LIMIT = 256 << 20,
};

/* The directory that holds them all. */
static char *templates_directory(void)
{
	return paths_data("templates");
}

static char *stored_path(const char *name)
{
	g_autofree char *directory = templates_directory();
	return g_build_filename(directory, name, NULL);
}

void template_free(Template *template)
{
	g_free(template->name);
	g_free(template->id);
	g_free(template->disk);
	json_decref(template->config);
	g_free(template);
}

static json_t *index_read(GError **error)
{
	g_autofree char *path = stored_path(INDEX);
	if (access(path, F_OK) < 0)
		return json_object();
	g_autofree char *text = files_read(path, INDEX_LIMIT, NULL, error);
	json_t *index = text ? json_parse(text, error) : NULL;
	if (text && !index)
		g_prefix_error(error, "%s: ", path);
	return index;
}

/* Deletes the disks that no entry names. */
static void drop_unlisted(json_t *index)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	const char *name = NULL;
	json_t *entry = NULL;
	json_object_foreach(index, name, entry)
		if (json_get_string(entry, "disk"))
			g_hash_table_add(listed, (char *)json_get_string(entry, "disk"));

	g_autofree char *directory = templates_directory();
	g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
	while (files && (name = g_dir_read_name(files))) {
		g_autofree char *path = stored_path(name);
		if (g_str_has_suffix(name, UNPACK_SUFFIX) && !g_hash_table_contains(listed, name))
			unlink(path);
	}
}

/* Sets the entry of @name, whose disk is then taken from @disk; or with NULLs removes it. */
static bool index_change(const char *name, json_t *entry, const char *disk, Job *job,
			 GError **error)
{
	g_autofree char *directory = templates_directory();
	g_autofree char *lock_path = stored_path("lock");
	auto_fd int lock =
		files_make_directory(directory, error) ? files_lock(lock_path, true, error) : -1;
	g_autoptr(json_t) index = lock < 0 ? NULL : index_read(error);
	g_autofree char *kept = entry ? stored_path(json_get_string(entry, "disk")) : NULL;
	if (!index || (kept && access(kept, F_OK) < 0 && !assets_link(disk, kept, job, error)))
		return false;

	if (entry)
		json_object_set(index, name, entry);
	else
		json_object_del(index, name);
	g_autofree char *path = stored_path(INDEX);
	g_autofree char *text = json_format(index, JSON_SORT_KEYS | JSON_INDENT(1));
	if (!files_write(path, text, -1, 0600, error))
		return false;
	drop_unlisted(index);
	return true;
}

static Template *template_new(const char *name, const json_t *entry)
{
	const char *id = json_get_string(entry, "id");
	Template *template = g_new(Template, 1);
	*template = (Template){ g_strdup(name), g_strdup(id ? id : ""),
				stored_path(json_get_string(entry, "disk")),
				json_incref(json_object_get(entry, "config")),
				json_get_integer(entry, "createdAt") };
	struct stat status;
	if (stat(template->disk, &status) == 0)
		template->size = (uint64_t)status.st_size;
	return template;
}

static GPtrArray *template_array_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)template_free);
}

GPtrArray *templates_list(GError **error)
{
	g_autoptr(json_t) index = index_read(error);
	GPtrArray *all = index ? template_array_new() : NULL;
	const char *name = NULL;
	json_t *entry = NULL;
	json_object_foreach(index, name, entry)
		g_ptr_array_add(all, template_new(name, entry));
	return all;
}

static char *full_name(const char *text, GError **error)
{
	g_autoptr(OciName) name = oci_name_parse(text, error);
	if (name && name->digest)
		error_set(error, ERROR_INVALID, _("the name of a template cannot have a digest"));
	return name && !name->digest ? oci_name_format(name) : NULL;
}

Template *templates_find(const char *name, GError **error)
{
	g_autoptr(GPtrArray) all = templates_list(error);
	g_autofree char *full = full_name(name, NULL);
	for (unsigned i = 0; all && i < all->len; i++) {
		const Template *each = all->pdata[i];
		if (g_strcmp0(each->name, full) == 0 || g_str_equal(each->id, name))
			return g_ptr_array_steal_index(all, i);
	}
	if (all)
		error_set(error, ERROR_NOT_FOUND, _("template '%s' not found"), name);
	return NULL;
}

bool templates_remove(const Template *template, GError **error)
{
	return index_change(template->name, NULL, NULL, NULL, error);
}

static Template *store(const OciImage *image, const char *name, Job *job, GError **error)
{
	g_autofree char *disk = unpack_image(image, name, job, error);
	if (!disk)
		return NULL;
	g_autofree char *file = g_path_get_basename(disk);
	g_autoptr(json_t) entry = json_pack(
		"{ss# ss sO* sI}", "id", strchr(image->config_blob.digest, ':') + 1, ID_LENGTH,
		"disk", file, "config", json_object_get(image->config, "config"), "createdAt",
		(json_int_t)g_get_real_time());
	return index_change(name, entry, disk, job, error) ? template_new(name, entry) : NULL;
}

static bool take_bytes(const char *bytes, size_t size, void *writer, GError **error)
{
	return (blob_writer_size(writer) <= IMAGE_SIZE_LIMIT ||
		layer_too_large(IMAGE_SIZE_LIMIT, error)) &&
	       blob_writer_write(writer, bytes, size, error);
}

/* The sandbox's files as one layer, under the config that it was made with. */
static OciImage *snapshot(const Sandbox *sandbox, Job *job, GError **error)
{
	g_autoptr(BlobWriter) writer = blob_writer_new(error);
	if (!writer || !export_files(sandbox, take_bytes, writer, job, error))
		return NULL;
	const uint64_t size = blob_writer_size(writer);
	g_autofree char *digest = blob_writer_commit(writer, NULL, error);
	return digest ? image_of_layer(digest, size, json_object_get(sandbox->image, "config"),
				       error)
		      : NULL;
}

Template *templates_save(const Sandbox *sandbox, const char *name, const char *output, Job *job,
			 GError **error)
{
	g_autofree char *full = full_name(name, error);
	auto_fd int hold = full ? cache_hold(error) : -1;
	g_autoptr(OciImage) image = hold < 0 ? NULL : snapshot(sandbox, job, error);
	if (!image || (output && !image_archive_write(image, full, output, error)))
		return NULL;
	return store(image, full, job, error);
}

static bool store_all(const GPtrArray *images, const char *name, GPtrArray *stored, Job *job,
		      GError **error)
{
	if (name && images->len > 1)
		return error_set(error, ERROR_INVALID, _("it holds %u images, and --tag names one"),
				 images->len);
	for (unsigned i = 0; i < images->len; i++) {
		const ArchivedImage *archived = images->pdata[i];
		const char *const *names = name ? (const char *const[]){ name, NULL }
						: (const char *const *)archived->names;
		if (!*names)
			return error_set(error, ERROR_INVALID,
					 _("its image has no name; give one with --tag"));
		for (; *names; names++) {
			g_autofree char *full = full_name(*names, error);
			Template *template = full ? store(archived->image, full, job, error) : NULL;
			if (!template)
				return false;
			g_ptr_array_add(stored, template);
		}
	}
	return true;
}

GPtrArray *templates_load(const char *path, const char *name, Job *job, GError **error)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		error_set_errno(error, _("cannot read %s"), path);
		return NULL;
	}
	job_report(job, JOB_STEP, _("Reading %s"), path);
	g_autoptr(ImageArchive) archive = image_archive_read(fd, job, error);
	g_autoptr(GPtrArray) images = archive ? image_archive_images(archive, error) : NULL;
	g_autoptr(GPtrArray) stored = template_array_new();
	if (images && store_all(images, name, stored, job, error))
		return g_steal_pointer(&stored);
	g_prefix_error(error, "%s: ", path);
	return NULL;
}
