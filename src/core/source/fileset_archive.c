/* Filesets as zip and tar files. */
#include <locale.h>
#include <string.h>

#include "core/source/fileset.h"

#include "base/libarchive.h"

enum {
	AGENT_ID = 1000,
	CHUNK_SIZE = 65536,
	ENTRY_LIMIT = 2 * FILESET_COUNT_LIMIT, /* with directories */
};

/* libarchive reads and writes names in the thread's locale, whatever the archive says. */
static locale_t enter_utf8(void)
{
	return uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
}

static void leave_utf8(locale_t before)
{
	locale_t own = uselocale(before);
	if (own != before)
		freelocale(own);
}

static bool fail(struct archive *archive, GError **error)
{
	const char *cause = archive_error_string(archive);
	return error_set(error, ERROR_INVALID, _("it is not a sound archive: %s"),
			 cause ? cause : _("it is cut short"));
}

static GBytes *read_content(const Fileset *tree, struct archive *archive, GError **error)
{
	g_autoptr(GByteArray) content = g_byte_array_new();
	guint8 chunk[CHUNK_SIZE];
	la_ssize_t size = 0;

	while ((size = archive_read_data(archive, chunk, sizeof chunk)) > 0) {
		if (!fileset_has_room(tree, content->len + size, error))
			return NULL;
		g_byte_array_append(content, chunk, (unsigned)size);
	}
	return size == 0 || fail(archive, error)
		       ? g_byte_array_free_to_bytes(g_steal_pointer(&content))
		       : NULL;
}

static bool read_entry(Fileset *tree, struct archive *archive, struct archive_entry *entry,
		       GError **error)
{
	const char *name = archive_entry_pathname(entry);
	const char *target = archive_entry_symlink(entry);
	const mode_t type = archive_entry_filetype(entry);
	g_autofree char *path = fileset_clean_path(name ? name : "\xff", error);

	if (!path || !fileset_has_room(tree, archive_entry_size(entry), error))
		return false;
	if (archive_entry_is_encrypted(entry))
		return error_set(error, ERROR_INVALID, _("\"%s\" is encrypted"), path);
	if (archive_entry_hardlink(entry) || (type != AE_IFREG && type != AE_IFDIR && !target) ||
	    (type == AE_IFDIR && archive_format(archive) != ARCHIVE_FORMAT_ZIP &&
	     archive_entry_size(entry) > 0))
		return error_set(error, ERROR_INVALID, _("\"%s\" is not a file, link or directory"),
				 path);
	if (type == AE_IFDIR)
		return true;
	g_autoptr(GBytes) content =
		target ? g_bytes_new(target, strlen(target)) : read_content(tree, archive, error);
	return content && fileset_add(tree,
				      &(FilesetEntry){ name, archive_entry_perm(entry),
						       target != NULL, content },
				      error);
}

static bool read_all(Fileset *tree, struct archive *archive, GError **error)
{
	for (unsigned count = 0; count <= ENTRY_LIMIT; count++) {
		struct archive_entry *entry = NULL;
		const int result = archive_read_next_header(archive, &entry);
		if (result == ARCHIVE_EOF)
			return true;
		if (result != ARCHIVE_OK)
			return fail(archive, error);
		if (!read_entry(tree, archive, entry, error))
			return false;
	}
	return fileset_refuse_count(error);
}

Fileset *fileset_read_archive(GBytes *bytes, FilesetFormat format, GError **error)
{
	locale_t locale = enter_utf8();
	struct archive *archive = archive_read_new();
	g_autoptr(Fileset) tree = fileset_new();
	size_t size = 0;
	const void *data = g_bytes_get_data(bytes, &size);

	if (format == FILESET_ZIP) {
		archive_read_support_format_zip_seekable(archive);
	} else {
		archive_read_support_filter_gzip(archive);
		archive_read_support_format_tar(archive);
		archive_read_support_format_empty(archive);
	}
	const bool sound = (archive_read_open_memory(archive, data, size) == ARCHIVE_OK ||
			    fail(archive, error)) &&
			   read_all(tree, archive, error) && fileset_check(tree, error);
	archive_read_free(archive);
	leave_utf8(locale);
	return sound ? g_steal_pointer(&tree) : NULL;
}

static la_ssize_t collect(struct archive *archive, void *output, const void *data, size_t size)
{
	g_byte_array_append(output, data, (unsigned)size);
	return (la_ssize_t)size;
}

/* A @file without content is a directory. */
static bool write_entry(struct archive *archive, const FilesetEntry *file, int owner)
{
	struct archive_entry *entry = archive_entry_new();
	g_autofree char *target = file->is_link ? fileset_link_target(file) : NULL;
	size_t size = 0;
	const void *data = file->content && !target ? g_bytes_get_data(file->content, &size) : NULL;

	archive_entry_set_pathname(entry, file->path);
	archive_entry_set_filetype(entry, target ? AE_IFLNK : file->content ? AE_IFREG : AE_IFDIR);
	archive_entry_set_symlink(entry, target);
	archive_entry_set_perm(entry, file->mode);
	archive_entry_set_uid(entry, owner);
	archive_entry_set_gid(entry, owner);
	archive_entry_set_size(entry, (la_int64_t)size);
	const bool written = archive_write_header(archive, entry) == ARCHIVE_OK &&
			     (!size || archive_write_data(archive, data, size) >= 0);
	archive_entry_free(entry);
	return written;
}

static bool write_all(const Fileset *tree, struct archive *archive, int owner)
{
	g_autoptr(GPtrArray) files = fileset_files(tree);
	const char *previous = "";
	bool sound = true;

	for (unsigned i = 0; sound && i < files->len; i++) {
		const FilesetEntry *file = files->pdata[i];
		for (const char *slash = file->path; sound && (slash = strchr(slash, '/'));) {
			g_autofree char *parent = g_strndup(file->path, ++slash - file->path);
			sound = g_str_has_prefix(previous, parent) ||
				write_entry(archive, &(FilesetEntry){ parent, 0755 }, owner);
		}
		sound = sound && write_entry(archive, file, owner);
		previous = file->path;
	}
	return sound && archive_write_close(archive) == ARCHIVE_OK;
}

/* Readers of zips take a backslash for Windows' separator, and so would move the file. */
static bool check_zip_names(const Fileset *tree, GError **error)
{
	g_autoptr(GPtrArray) files = fileset_files(tree);

	for (unsigned i = 0; i < files->len; i++) {
		const char *path = ((const FilesetEntry *)files->pdata[i])->path;
		if (strchr(path, '\\'))
			return error_set(error, ERROR_INVALID,
					 _("a zip cannot hold \"%s\", which has a backslash"),
					 path);
	}
	return true;
}

GBytes *fileset_write_archive(const Fileset *tree, FilesetFormat format, GError **error)
{
	if (format == FILESET_ZIP && !check_zip_names(tree, error))
		return NULL;

	locale_t locale = enter_utf8();
	struct archive *archive = archive_write_new();
	g_autoptr(GByteArray) output = g_byte_array_new();

	archive_write_set_format(archive, format == FILESET_ZIP
						  ? ARCHIVE_FORMAT_ZIP
						  : ARCHIVE_FORMAT_TAR_PAX_RESTRICTED);
	archive_write_set_bytes_in_last_block(archive, 1);
	if (format == FILESET_TAR_GZIP) {
		archive_write_add_filter_gzip(archive);
		archive_write_set_filter_option(archive, "gzip", "timestamp", NULL);
	}
	const bool sound =
		(archive_write_open(archive, output, NULL, collect, NULL) == ARCHIVE_OK &&
		 write_all(tree, archive, format == FILESET_TAR ? 0 : AGENT_ID)) ||
		fail(archive, error);
	archive_write_free(archive);
	leave_utf8(locale);
	return sound ? g_byte_array_free_to_bytes(g_steal_pointer(&output)) : NULL;
}
