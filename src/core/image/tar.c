#include "core/image/tar.h"

#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum {
	CHUNK = 256 * 1024,
};

/* In any other locale, libarchive recodes or normalises names. In this one it only warns. */
static locale_t enter_plain_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

static int leave_plain_locale(locale_t before, int status)
{
	freelocale(uselocale(before));
	return status == ARCHIVE_WARN ? ARCHIVE_OK : status;
}

TarReader *tar_reader_new(void)
{
	TarReader *tar = archive_read_new();
	archive_read_support_format_tar(tar);
	archive_read_support_format_empty(tar);
	archive_read_set_format_option(tar, "tar", "mac-ext", NULL);
	return tar;
}

int tar_next(TarReader *tar, TarHeader **header)
{
	const locale_t before = enter_plain_locale();
	return leave_plain_locale(before, archive_read_next_header(tar, header));
}

static const char *last_words(struct archive *tar)
{
	const char *words = archive_error_string(tar);
	return words ? words : _("it is cut short");
}

bool tar_fail(TarReader *tar, GError **error)
{
	return error_set(error, ERROR_INVALID, _("it is not a sound tar archive: %s"),
			 last_words(tar));
}

char *tar_clean_path(const char *name, GError **error)
{
	if (!name || strlen(name) >= PATH_MAX) {
		error_set(error, ERROR_INVALID, _("a path is longer than %d bytes"), PATH_MAX - 1);
		return NULL;
	}
	g_autoptr(GString) path = g_string_new(NULL);
	for (size_t length = 0; *(name += strspn(name, "/")); name += length) {
		length = strcspn(name, "/");
		if (length == 2 && name[0] == '.' && name[1] == '.') {
			error_set(error, ERROR_INVALID, _("the path %s%s%s climbs with \"..\""),
				  path->str, path->len ? "/" : "", name);
			return NULL;
		}
		if (length == 1 && name[0] == '.')
			continue;
		if (path->len > 0)
			g_string_append_c(path, '/');
		g_string_append_len(path, name, (gssize)length);
	}
	return g_string_free(g_steal_pointer(&path), FALSE);
}

TarWriter *tar_writer_new(int fd)
{
	TarWriter *tar = archive_write_new();
	archive_write_set_format_gnutar(tar);
	archive_write_set_bytes_per_block(tar, 0);
	archive_write_open_fd(tar, fd);
	return tar;
}

TarHeader *tar_header_new(const char *name, mode_t mode)
{
	TarHeader *header = archive_entry_new();
	archive_entry_set_pathname(header, name);
	archive_entry_set_mode(header, mode);
	return header;
}

static bool write_failed(TarWriter *tar, GError **error)
{
	return error_set(error, ERROR_FAILED, _("cannot write an archive: %s"),
			 archive_errno(tar) > 0 ? g_strerror(archive_errno(tar)) : last_words(tar));
}

static bool add_header(TarWriter *tar, TarHeader *header, GError **error)
{
	const locale_t before = enter_plain_locale();
	return leave_plain_locale(before, archive_write_header(tar, header)) == ARCHIVE_OK ||
	       write_failed(tar, error);
}

static bool add_data(TarWriter *tar, const void *data, size_t size, GError **error)
{
	return size == 0 || archive_write_data(tar, data, size) >= 0 || write_failed(tar, error);
}

bool tar_add(TarWriter *tar, TarHeader *header, const char *path, GError **error)
{
	if (archive_entry_filetype(header) != AE_IFREG)
		return add_header(tar, header, error);

	auto_fd int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_set_errno(error, _("cannot read %s"), path);
	archive_entry_set_size(header, status.st_size);
	if (!add_header(tar, header, error))
		return false;

	g_autofree char *chunk = g_malloc(CHUNK);
	ssize_t count = 0;
	while ((count = TEMP_FAILURE_RETRY(read(fd, chunk, CHUNK))) > 0)
		if (!add_data(tar, chunk, (size_t)count, error))
			return false;
	return count == 0 || error_set_errno(error, _("cannot read %s"), path);
}

bool tar_add_content(TarWriter *tar, TarHeader *header, const void *data, size_t size,
		     GError **error)
{
	archive_entry_set_size(header, (la_int64_t)size);
	return add_header(tar, header, error) && add_data(tar, data, size, error);
}

bool tar_add_bytes(TarWriter *tar, const char *name, const void *data, size_t size, GError **error)
{
	g_autoptr(TarHeader) header = tar_header_new(name, AE_IFREG | 0644);
	return tar_add_content(tar, header, data, size, error);
}

bool tar_finish(TarWriter *tar, GError **error)
{
	return archive_write_close(tar) == ARCHIVE_OK || write_failed(tar, error);
}
