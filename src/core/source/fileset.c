#include "core/source/fileset.h"

#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "core/source/cache.h"

#define SECTION "trees"

enum {
	PATH_LIMIT = 1024,
	LINK_LIMIT = 40,
};

struct Fileset {
	GHashTable *files;
	uint64_t size;
};

static void file_free(void *data)
{
	FilesetEntry *file = data;
	g_bytes_unref(file->content);
	g_free(file);
}

Fileset *fileset_new(void)
{
	Fileset *tree = g_new0(Fileset, 1);
	tree->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_free);
	return tree;
}

void fileset_free(Fileset *tree)
{
	g_hash_table_unref(tree->files);
	g_free(tree);
}

char *fileset_clean_path(const char *path, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", FILESET_DEPTH_LIMIT + 1);
	g_autoptr(GString) clean = g_string_new(NULL);
	bool is_text = g_utf8_validate(path, -1, NULL);

	for (const char *next = path; *next; next++)
		is_text &= !g_ascii_iscntrl(*next);
	for (char **part = parts; *part; part++) {
		if (**part && !g_str_equal(*part, "."))
			g_string_append_printf(clean, "%s%s", clean->len ? "/" : "", *part);
	}
	if (strlen(path) > PATH_LIMIT || g_strv_length(parts) > FILESET_DEPTH_LIMIT)
		error_set(error, ERROR_INVALID,
			  _("\"%.100s\" is longer than %d bytes or deeper than %d levels"), path,
			  PATH_LIMIT, FILESET_DEPTH_LIMIT);
	else if (!is_text)
		error_set(error, ERROR_INVALID, _("the name \"%s\" is not printable UTF-8"), path);
	else if (*path == '/' || *path == '\\' || g_strv_contains((const char *const *)parts, ".."))
		error_set(error, ERROR_INVALID, _("the path \"%s\" is absolute or climbs out"),
			  path);
	else
		return g_string_free(g_steal_pointer(&clean), FALSE);
	return NULL;
}

bool fileset_refuse_count(GError **error)
{
	return error_set(error, ERROR_INVALID, _("it has more than the limit of %d files"),
			 FILESET_COUNT_LIMIT);
}

bool fileset_has_room(const Fileset *tree, uint64_t size, GError **error)
{
	if (size > FILESET_SIZE_LIMIT - tree->size)
		return error_set(error, ERROR_INVALID,
				 _("its files come to more than the limit of %zu MiB"),
				 FILESET_SIZE_LIMIT >> 20);
	return g_hash_table_size(tree->files) < FILESET_COUNT_LIMIT || fileset_refuse_count(error);
}

bool fileset_add(Fileset *tree, const FilesetEntry *file, GError **error)
{
	g_autofree char *path = fileset_clean_path(file->path, error);

	if (!path || !fileset_has_room(tree, g_bytes_get_size(file->content), error))
		return false;
	if (!*path || fileset_get(tree, path))
		return error_set(error, ERROR_INVALID, _("the name \"%s\" is there twice"),
				 file->path);
	FilesetEntry *copy = g_new(FilesetEntry, 1);
	*copy = (FilesetEntry){ path, file->mode & 0777 ? (file->mode & 0755) | S_IRUSR : 0644,
				file->is_link, g_bytes_ref(file->content) };
	tree->size += g_bytes_get_size(file->content);
	return g_hash_table_insert(tree->files, g_steal_pointer(&path), copy);
}

bool fileset_add_data(Fileset *tree, const char *path, unsigned mode, const void *data, size_t size,
		      GError **error)
{
	g_autoptr(GBytes) content = g_bytes_new(data, size);
	return fileset_add(tree, &(FilesetEntry){ path, mode, false, content }, error);
}

void fileset_remove(Fileset *tree, const char *path)
{
	g_hash_table_remove(tree->files, path);
}

const FilesetEntry *fileset_get(const Fileset *tree, const char *path)
{
	return g_hash_table_lookup(tree->files, path);
}

static int compare_files(const void *a, const void *b)
{
	return strcmp((*(FilesetEntry *const *)a)->path, (*(FilesetEntry *const *)b)->path);
}

GPtrArray *fileset_files(const Fileset *tree)
{
	GPtrArray *files = g_ptr_array_new();
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, tree->files);
	for (void *file; g_hash_table_iter_next(&iter, NULL, &file);)
		g_ptr_array_add(files, file);
	g_ptr_array_sort(files, compare_files);
	return files;
}

char *fileset_link_target(const FilesetEntry *link)
{
	size_t size = 0;
	const char *data = g_bytes_get_data(link->content, &size);
	return size ? g_strndup(data, MIN(size, PATH_MAX)) : g_strdup("");
}

/* Walks @path as the kernel would, through the tree's own links. */
static bool stays_inside(const Fileset *tree, const char *path)
{
	g_autoptr(GString) done = g_string_new(NULL);
	g_autoptr(GString) rest = g_string_new(path);

	for (size_t links = 0, at = 0; at < rest->len;) {
		const size_t length = strcspn(rest->str + at, "/");
		const size_t before = done->len;
		g_autofree char *part = g_strndup(rest->str + at, length);
		at = MIN(at + length + 1, rest->len);
		if (g_str_equal(part, "..") && before == 0)
			return false;
		if (g_str_equal(part, ".."))
			g_string_truncate(done, strrchr(done->str, '/') - done->str);
		else if (*part && !g_str_equal(part, "."))
			g_string_append_printf(done, "/%s", part);

		const FilesetEntry *file =
			done->len > before ? fileset_get(tree, done->str + 1) : NULL;
		if (!file || !file->is_link)
			continue;
		g_autofree char *target = fileset_link_target(file);
		if (++links > LINK_LIMIT || !*target || *target == '/' ||
		    strlen(target) + rest->len - at > PATH_LIMIT)
			return false;
		g_string_truncate(done, before);
		g_string_prepend(g_string_prepend_c(g_string_erase(rest, 0, (gssize)at), '/'),
				 target);
		at = 0;
	}
	return true;
}

bool fileset_check(const Fileset *tree, GError **error)
{
	g_autoptr(GPtrArray) files = fileset_files(tree);

	for (unsigned i = 0; i < files->len; i++) {
		const FilesetEntry *file = files->pdata[i];
		g_autofree char *parent = g_strdup(file->path);
		for (char *slash; (slash = strrchr(parent, '/'));) {
			*slash = '\0';
			if (fileset_get(tree, parent))
				return error_set(error, ERROR_INVALID,
						 _("\"%s\" is a directory, and a file or link too"),
						 parent);
		}
		if (file->is_link && !stays_inside(tree, file->path))
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" is a link that leaves the kit, or loops"),
					 file->path);
	}
	return true;
}

static bool read_entry(Fileset *tree, const FTSENT *entry, const char *path, GError **error)
{
	const bool is_link = entry->fts_info == FTS_SL;
	size_t size = 0;

	if (entry->fts_info == FTS_DEFAULT)
		return error_set(error, ERROR_INVALID, _("\"%s\" is not a file, link or directory"),
				 path);
	if (entry->fts_info != FTS_F && !is_link)
		return error_set(error, ERROR_FAILED, _("cannot read %s: %s"), entry->fts_path,
				 g_strerror(entry->fts_errno));
	if (!fileset_has_room(tree, entry->fts_statp->st_size, error))
		return false;
	char *data = is_link ? g_file_read_link(entry->fts_path, error)
			     : files_read(entry->fts_path, FILESET_SIZE_LIMIT, &size, error);
	g_autoptr(GBytes) content =
		data ? g_bytes_new_take(data, is_link ? strlen(data) : size) : NULL;
	return content &&
	       fileset_add(tree,
			   &(FilesetEntry){ path, entry->fts_statp->st_mode, is_link, content },
			   error);
}

Fileset *fileset_read_directory(const char *directory, FilesetFilter *skip, void *data,
				GError **error)
{
	g_autofree char *root = g_build_filename(directory, ".", NULL);
	FTS *walk = fts_open((char *const[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	g_autoptr(Fileset) tree = fileset_new();
	bool sound = walk || error_set_errno(error, _("cannot read %s"), directory);

	for (FTSENT *entry; sound && (entry = fts_read(walk));) {
		const char *path = entry->fts_path + MIN(strlen(root) + 1, entry->fts_pathlen);
		const bool is_directory = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
		if (g_str_equal(entry->fts_name, ".git") ||
		    (*path && skip && skip(path, is_directory, data)))
			fts_set(walk, entry, FTS_SKIP);
		else if (!is_directory)
			sound = read_entry(tree, entry, path, error);
	}
	if (walk)
		fts_close(walk);
	return sound && fileset_check(tree, error) ? g_steal_pointer(&tree) : NULL;
}

static char *stored_path(const char *key)
{
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	return cache_path(SECTION, name);
}

char *fileset_find_stored(const char *key)
{
	g_autofree char *holder = stored_path(key);
	g_autoptr(GDir) dir = g_dir_open(holder, 0, NULL);
	const char *name = dir ? g_dir_read_name(dir) : NULL;
	return name ? g_build_filename(holder, name, NULL) : NULL;
}

static bool write_file(const char *root, const FilesetEntry *file, GError **error)
{
	g_autofree char *path = g_build_filename(root, file->path, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	g_autofree char *target = file->is_link ? fileset_link_target(file) : NULL;
	size_t size = 0;
	const void *data = g_bytes_get_data(file->content, &size);

	if (g_mkdir_with_parents(parent, 0755) < 0)
		return error_set_errno(error, _("cannot create %s"), parent);
	auto_fd int fd = target ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return (target ? symlink(target, path) == 0
		       : fd >= 0 && fd_write_all(fd, data, size) && fchmod(fd, file->mode) == 0) ||
	       error_set_errno(error, _("cannot write %s"), path);
}

bool fileset_write_directory(const Fileset *tree, const char *root, GError **error)
{
	g_autoptr(GPtrArray) files = fileset_files(tree);
	bool sound = files_make_directory(root, error);
	for (unsigned i = 0; sound && i < files->len; i++)
		sound = write_file(root, files->pdata[i], error);
	return sound;
}

char *fileset_store(const Fileset *tree, const char *key, const char *name, GError **error)
{
	g_autoptr(Scratch) scratch = fileset_check(tree, error) ? cache_scratch_new(error) : NULL;
	if (!scratch)
		return NULL;
	const bool is_name = strspn(name, ".") < strlen(name) && !strchr(name, '/');
	g_autofree char *root = g_build_filename(scratch, is_name ? name : "kit", NULL);
	g_autofree char *holder = stored_path(key);
	return fileset_write_directory(tree, root, error) && cache_commit(scratch, holder, error)
		       ? fileset_find_stored(key)
		       : NULL;
}
