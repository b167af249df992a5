#include "core/image/rootfs.h"

#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/id_table.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <string.h>
#include <sys/stat.h>

enum {
	LINK_LIMIT = 40,
	CHUNK = 1 << 20,
};

typedef sqfs_inode_generic_t Record;

struct Rootfs {
	sqfs_super_t super;
	sqfs_file_t *file;
	sqfs_compressor_t *compressor;
	sqfs_id_table_t *ids;
	sqfs_dir_reader_t *directories;
	sqfs_data_reader_t *data;
};

static bool load(Rootfs *rootfs, const char *disk)
{
	sqfs_super_t *super = &rootfs->super;
	sqfs_file_t *file = rootfs->file = sqfs_open_file(disk, SQFS_FILE_OPEN_READ_ONLY);
	sqfs_compressor_config_t config;
	if (!file || sqfs_super_read(super, file) ||
	    sqfs_compressor_config_init(&config, super->compression_id, super->block_size,
					SQFS_COMP_FLAG_UNCOMPRESS) ||
	    sqfs_compressor_create(&config, &rootfs->compressor))
		return false;

	rootfs->ids = sqfs_id_table_create(0);
	rootfs->directories = sqfs_dir_reader_create(super, rootfs->compressor, file, 0);
	rootfs->data = sqfs_data_reader_create(file, super->block_size, rootfs->compressor, 0);
	return rootfs->ids && rootfs->directories && rootfs->data &&
	       sqfs_id_table_read(rootfs->ids, file, super, rootfs->compressor) == 0 &&
	       sqfs_data_reader_load_fragment_table(rootfs->data, super) == 0;
}

Rootfs *rootfs_open(const char *disk, GError **error)
{
	g_autoptr(Rootfs) rootfs = g_new0(Rootfs, 1);
	if (load(rootfs, disk))
		return g_steal_pointer(&rootfs);
	error_set(error, ERROR_FAILED, _("the disk %s is damaged; delete it and try again"), disk);
	return NULL;
}

void rootfs_free(Rootfs *rootfs)
{
	sqfs_destroy(rootfs->data);
	sqfs_destroy(rootfs->directories);
	sqfs_destroy(rootfs->ids);
	sqfs_destroy(rootfs->compressor);
	sqfs_destroy(rootfs->file);
	g_free(rootfs);
}

static Record *find(Rootfs *rootfs, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	Record *record = NULL;
	if (sqfs_dir_reader_get_root_inode(rootfs->directories, &record))
		return NULL;
	for (char **name = names; *name; name++) {
		if (!**name)
			continue;
		g_autofree Record *directory = g_steal_pointer(&record);
		if (sqfs_dir_reader_open_dir(rootfs->directories, directory, 0) ||
		    sqfs_dir_reader_find(rootfs->directories, *name) ||
		    sqfs_dir_reader_get_inode(rootfs->directories, &record))
			return NULL;
	}
	return record;
}

static char *link_target(const Record *record)
{
	return g_strndup((const char *)record->extra, record->data.slink.target_size);
}

/* @path with its first link replaced by that link's target, or NULL if it has none. */
static char *replace_link(Rootfs *rootfs, const char *path)
{
	for (const char *end = path; *end;) {
		end += 1 + strcspn(end + 1, "/");
		g_autofree char *prefix = g_strndup(path, (size_t)(end - path));
		g_autofree Record *record = find(rootfs, prefix);
		if (!record)
			break;
		if (!S_ISLNK(record->base.mode))
			continue;
		g_autofree char *target = link_target(record);
		g_autofree char *directory = g_path_get_dirname(prefix);
		g_autofree char *joined = g_strconcat(target, end, NULL);
		return g_canonicalize_filename(joined, directory);
	}
	return NULL;
}

static Record *find_file(Rootfs *rootfs, const char *path)
{
	g_autofree char *resolved = g_canonicalize_filename(path, "/");
	char *next = NULL;
	for (int links = 0; links < LINK_LIMIT && (next = replace_link(rootfs, resolved));
	     links++) {
		g_free(resolved);
		resolved = next;
	}
	g_autofree Record *record = find(rootfs, resolved);
	return record && S_ISREG(record->base.mode) ? g_steal_pointer(&record) : NULL;
}

bool rootfs_stat(Rootfs *rootfs, const char *path, RootfsStatus *status)
{
	g_autofree Record *record = find(rootfs, path);
	if (!record)
		return false;
	status->mode = record->base.mode;
	return sqfs_id_table_index_to_id(rootfs->ids, record->base.uid_idx, &status->uid) == 0 &&
	       sqfs_id_table_index_to_id(rootfs->ids, record->base.gid_idx, &status->gid) == 0;
}

static bool same_content(Rootfs *one, const Record *first, Rootfs *other, const Record *second)
{
	sqfs_u64 size = 0, other_size = 0;
	if (sqfs_inode_get_file_size(first, &size) ||
	    sqfs_inode_get_file_size(second, &other_size) || size != other_size)
		return false;
	g_autofree char *left = g_malloc(MIN(size, CHUNK));
	g_autofree char *right = g_malloc(MIN(size, CHUNK));
	for (sqfs_u64 at = 0; at < size; at += CHUNK) {
		const sqfs_u32 count = (sqfs_u32)MIN(size - at, CHUNK);
		if (sqfs_data_reader_read(one->data, first, at, left, count) != (sqfs_s32)count ||
		    sqfs_data_reader_read(other->data, second, at, right, count) !=
			    (sqfs_s32)count ||
		    memcmp(left, right, count) != 0)
			return false;
	}
	return true;
}

bool rootfs_same(Rootfs *one, Rootfs *other, const char *path)
{
	g_autofree Record *first = find(one, path);
	g_autofree Record *second = find(other, path);
	if (!first || !second || first->base.mode != second->base.mode)
		return false;
	if (!S_ISLNK(first->base.mode))
		return same_content(one, first, other, second);
	g_autofree char *target = link_target(first);
	g_autofree char *other_target = link_target(second);
	return g_str_equal(target, other_target);
}

char **rootfs_list(Rootfs *rootfs, const char *path)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	g_autofree Record *record = find(rootfs, path);
	const bool open = record && sqfs_dir_reader_open_dir(rootfs->directories, record, 0) == 0;
	for (sqfs_dir_entry_t *entry;
	     open && sqfs_dir_reader_read(rootfs->directories, &entry) == 0;) {
		g_strv_builder_add(names, (const char *)entry->name);
		sqfs_free(entry);
	}
	return g_strv_builder_end(names);
}

bool rootfs_may_run(Rootfs *rootfs, const char *path, uid_t uid, gid_t gid)
{
	g_autofree Record *record = find_file(rootfs, path);
	sqfs_u32 owner = 0, group = 0;
	if (!record || sqfs_id_table_index_to_id(rootfs->ids, record->base.uid_idx, &owner) ||
	    sqfs_id_table_index_to_id(rootfs->ids, record->base.gid_idx, &group))
		return false;
	const unsigned needed = uid == owner ? S_IXUSR : gid == group ? S_IXGRP : S_IXOTH;
	return record->base.mode & (uid == 0 ? S_IXUSR | S_IXGRP | S_IXOTH : needed);
}

char *rootfs_read(Rootfs *rootfs, const char *path, size_t limit)
{
	g_autofree Record *record = find_file(rootfs, path);
	sqfs_u64 size = 0;
	if (!record || sqfs_inode_get_file_size(record, &size) || size > limit)
		return NULL;
	g_autofree char *text = g_malloc0(size + 1);
	return sqfs_data_reader_read(rootfs->data, record, 0, text, (sqfs_u32)size) ==
			       (sqfs_s32)size
		       ? g_steal_pointer(&text)
		       : NULL;
}

char **rootfs_hidden(Rootfs *rootfs)
{
	sqfs_file_t *file = rootfs->file;
	const uint64_t start = MIN(rootfs->super.bytes_used, file->get_size(file));
	const size_t size = file->get_size(file) - start;
	g_autofree char *list = g_malloc0(size + 2);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	if (file->read_at(file, start, list, size) == 0)
		for (const char *path = list; *path; path += strlen(path) + 1)
			g_strv_builder_add(paths, path);
	return g_strv_builder_end(paths);
}
