#include "core/image/layer.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "core/image/inflater.h"
#include "core/image/tar.h"

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

enum {
	ATTRIBUTE_LIMIT = 65536,
	WRITEBACK_STEP = 8 << 20,
};

typedef struct {
	Layer *layer;
	LayerSink *sink;
	Inflater *inflater;
	struct archive *tar;
	GError *problem;	   /* from below libarchive */
	uint64_t limit;		   /* for each of the next two */
	uint64_t inflated, stored; /* they differ by sparse files */
	uint64_t settled;	   /* the disk is being written out up to here */
} Reader;

void layer_free(Layer *layer)
{
	arena_free(layer->arena);
}

bool layer_too_large(uint64_t limit, GError **error)
{
	g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
	return error_set(error, ERROR_INVALID, _("it expands to more than its limit of %s"), size);
}

static la_ssize_t supply(struct archive *tar, void *data, const void **bytes)
{
	Reader *reader = data;
	if (reader->problem)
		return -1;
	const ssize_t count = inflater_read(reader->inflater, bytes, &reader->problem);
	if (count <= 0)
		return count;
	reader->inflated += (uint64_t)count;
	if (reader->inflated > reader->limit)
		layer_too_large(reader->limit, &reader->problem);
	else if (reader->sink->stopped)
		error_set(&reader->problem, ERROR_CANCELLED, _("cancelled"));
	return reader->problem ? -1 : count;
}

static bool fail(Reader *reader, GError **error)
{
	if (!reader->problem)
		return tar_fail(reader->tar, error);
	g_propagate_error(error, g_steal_pointer(&reader->problem));
	return false;
}

static bool count_names(Reader *reader, size_t size, GError **error)
{
	return atomic_fetch_add(&reader->sink->names, size) + size <= IMAGE_NAMES_LIMIT ||
	       error_set(error, ERROR_INVALID,
			 _("the image has more than %u MiB of names and attributes"),
			 (unsigned)(IMAGE_NAMES_LIMIT >> 20));
}

static char *clean_path(Reader *reader, const char *name, GError **error)
{
	char *path = tar_clean_path(name, error);
	char *kept = path && count_names(reader, strlen(path), error)
			     ? arena_strdup(reader->layer->arena, path)
			     : NULL;
	g_free(path);
	return kept;
}

/* Other attributes mean nothing in a guest, or would give orders to its overlay. */
static bool attribute_is_kept(const char *name, size_t size)
{
	return size <= ATTRIBUTE_LIMIT && strlen(name) <= NAME_MAX &&
	       (g_str_equal(name, "security.capability") ||
		(g_str_has_prefix(name, "user.") && !g_str_equal(name, "user.") &&
		 !g_str_has_prefix(name, "user.overlay.")));
}

static bool read_attributes(Reader *reader, struct archive_entry *header, Inode *inode,
			    GError **error)
{
	Arena *arena = reader->layer->arena;
	Attribute found;
	archive_entry_xattr_reset(header);
	while (archive_entry_xattr_next(header, &found.name, &found.value, &found.size) ==
	       ARCHIVE_OK) {
		if (!attribute_is_kept(found.name, found.size))
			continue;
		if (!count_names(reader, sizeof found + strlen(found.name) + found.size, error))
			return false;
		*arena_append(arena, &inode->attributes) = (Attribute){
			arena_strdup(arena, found.name),
			memcpy(arena_alloc(arena, found.size + 1), found.value, found.size),
			found.size,
		};
	}
	return true;
}

static bool write_at(Reader *reader, const char *data, size_t size, uint64_t offset, GError **error)
{
	const int fd = reader->sink->fd;
	for (ssize_t count = 0; size > 0; data += count, size -= (size_t)count) {
		if ((count = TEMP_FAILURE_RETRY(pwrite(fd, data, size, (off_t)offset))) < 0)
			return error_set_errno(error, _("cannot write to the cache"));
		offset += (uint64_t)count;
	}
	/* The drive works while we do, so that the final sync has little to wait for. */
	if (offset - reader->settled > WRITEBACK_STEP) {
		sync_file_range(fd, (off_t)reader->settled, (off_t)(offset - reader->settled),
				SYNC_FILE_RANGE_WRITE);
		reader->settled = offset;
	}
	return true;
}

static bool read_content(Reader *reader, int64_t size, Inode *inode, GError **error)
{
	if (size < 0 || (reader->stored += (uint64_t)size) > reader->limit)
		return layer_too_large(reader->limit, error);
	inode->size = (uint64_t)size;
	inode->offset = atomic_fetch_add(&reader->sink->end, inode->size);
	if (inode->offset + inode->size > IMAGE_SIZE_LIMIT)
		return layer_too_large(IMAGE_SIZE_LIMIT, error);

	const void *data = NULL;
	size_t count = 0;
	la_int64_t at = 0;
	int status = ARCHIVE_OK;
	while ((status = archive_read_data_block(reader->tar, &data, &count, &at)) == ARCHIVE_OK) {
		if (at < 0 || (uint64_t)at + count > inode->size)
			return error_set(error, ERROR_INVALID,
					 _("a sparse file has data past its end"));
		if (!write_at(reader, data, count, inode->offset + (uint64_t)at, error))
			return false;
	}
	return status == ARCHIVE_EOF || fail(reader, error);
}

static bool read_inode(Reader *reader, struct archive_entry *header, LayerEntry *entry,
		       GError **error)
{
	const uint64_t uid = (uint64_t)archive_entry_uid(header);
	const uint64_t gid = (uint64_t)archive_entry_gid(header);
	if (uid >= UINT32_MAX || gid >= UINT32_MAX)
		return error_set(error, ERROR_INVALID, _("the owner of /%s is out of range"),
				 entry->path);

	Inode *inode = entry->inode = arena_make(reader->layer->arena, Inode);
	*inode = (Inode){ archive_entry_mode(header), (uint32_t)uid, (uint32_t)gid,
			  (uint32_t)CLAMP(archive_entry_mtime(header), 0, UINT32_MAX) };
	if (S_ISLNK(inode->mode)) {
		const char *target = archive_entry_symlink(header);
		if (!target || !*target || strlen(target) >= PATH_MAX)
			return error_set(error, ERROR_INVALID,
					 _("the link /%s has no usable target"), entry->path);
		inode->target = arena_strdup(reader->layer->arena, target);
		return count_names(reader, strlen(target), error);
	}
	return read_attributes(reader, header, inode, error) &&
	       (!S_ISREG(inode->mode) ||
		read_content(reader, archive_entry_size(header), inode, error));
}

/* Whether @path is a whiteout. If so, it is rewritten to name what that hides. */
static bool read_whiteout(char *path, LayerEntry *entry)
{
	char *slash = strrchr(path, '/');
	char *name = slash ? slash + 1 : path;
	if (!g_str_has_prefix(name, WHITEOUT))
		return false;

	const char *hidden = name + strlen(WHITEOUT);
	if (g_str_equal(name, OPAQUE)) {
		entry->kind = ENTRY_OPAQUE;
		*(slash ? slash : path) = '\0';
	} else if (strspn(hidden, ".") == strlen(hidden) && strlen(hidden) <= 2) {
		entry->kind = ENTRY_DROPPED;
	} else {
		entry->kind = ENTRY_WHITEOUT;
		memmove(name, hidden, strlen(hidden) + 1);
	}
	return true;
}

static bool read_entry(Reader *reader, struct archive_entry *header, GError **error)
{
	if (atomic_fetch_add(&reader->sink->entries, 1) >= IMAGE_ENTRY_LIMIT)
		return error_set(error, ERROR_INVALID, _("the image has more than %d entries"),
				 IMAGE_ENTRY_LIMIT);
	char *path = clean_path(reader, archive_entry_pathname(header), error);
	if (!path)
		return false;
	LayerEntry *entry = arena_append(reader->layer->arena, &reader->layer->entries);
	entry->path = path;
	if (read_whiteout(path, entry))
		return true;

	const mode_t type = archive_entry_filetype(header);
	if (archive_entry_hardlink(header)) {
		entry->kind = ENTRY_HARD_LINK;
		entry->original = clean_path(reader, archive_entry_hardlink(header), error);
		return entry->original;
	}
	if (type == AE_IFREG || type == AE_IFDIR || type == AE_IFLNK || type == AE_IFIFO)
		return read_inode(reader, header, entry, error);
	entry->kind = ENTRY_DROPPED;
	return true;
}

static bool read_entries(Reader *reader, GError **error)
{
	if (archive_read_open(reader->tar, reader, NULL, supply, NULL) != ARCHIVE_OK)
		return fail(reader, error);
	struct archive_entry *header = NULL;
	int status = ARCHIVE_OK;
	while ((status = tar_next(reader->tar, &header)) == ARCHIVE_OK)
		if (!read_entry(reader, header, error))
			return false;

	/* The digest covers the padding after the last entry. */
	const void *rest = NULL;
	while (status == ARCHIVE_EOF && supply(reader->tar, reader, &rest) > 0)
		continue;
	return (status == ARCHIVE_EOF && !reader->problem) || fail(reader, error);
}

Layer *layer_read(const char *path, const char *diff_id, LayerSink *sink, GError **error)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0) {
		error_set_errno(error, _("cannot read %s"), path);
		return NULL;
	}
	Arena *arena = arena_new();
	g_autoptr(Layer) layer = arena_make(arena, Layer);
	layer->arena = arena;
	g_autoptr(Inflater) inflater = inflater_new(fd);
	g_autoptr(TarReader) tar = tar_reader_new();
	Reader reader = { layer, sink, inflater, tar,
			  .limit = LAYER_ALLOWANCE + LAYER_RATIO_LIMIT * (uint64_t)status.st_size };
	if (!read_entries(&reader, error))
		return NULL;

	g_autofree char *digest = inflater_digest(inflater);
	if (g_str_equal(digest, diff_id))
		return g_steal_pointer(&layer);
	error_set(error, ERROR_INVALID, _("its content has the digest %s, and the image says %s"),
		  digest, diff_id);
	return NULL;
}
