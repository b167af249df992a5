#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

void fd_clear(int *fd)
{
	const int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

bool fd_write_all(int fd, const void *data, size_t size)
{
	for (const char *next = data; size > 0;) {
		const ssize_t count = write(fd, next, size);
		if (count >= 0) {
			next += count;
			size -= (size_t)count;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

char *files_read(const char *path, size_t limit, size_t *size, GError **error)
{
	/* Opened non-blocking so that a FIFO with no writer reads as empty and cannot hang us. */
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	g_autoptr(GString) text = g_string_new(NULL);
	ssize_t count = fd < 0 ? -1 : fcntl(fd, F_SETFL, 0);
	char chunk[32768];

	while (count >= 0 && (count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0) {
		if (text->len + (size_t)count > limit) {
			g_autofree char *most = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
			error_set(error, ERROR_INVALID, _("%s is larger than the limit of %s"),
				  path, most);
			return NULL;
		}
		g_string_append_len(text, chunk, count);
	}
	if (count < 0) {
		error_set_errno(error, _("cannot read %s"), path);
		return NULL;
	}
	if (size)
		*size = text->len;
	return g_string_free(g_steal_pointer(&text), FALSE);
}

bool files_write(const char *path, const void *data, gssize size, mode_t mode, GError **error)
{
	return g_file_set_contents_full(
		path, data, size, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
		(int)mode, error);
}

bool files_create(const char *path, const char *text, GError **error)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0 && fd_write_all(fd, text, strlen(text)))
		return true;
	error_set_errno(error, _("cannot create %s"), path);
	if (fd >= 0)
		unlink(path);
	return false;
}

int files_in_memory(const void *data, size_t size, GError **error)
{
	auto_fd int fd = memfd_create("data", MFD_CLOEXEC);

	if (fd >= 0 && fd_write_all(fd, data, size) && lseek(fd, 0, SEEK_SET) == 0)
		return g_steal_fd(&fd);
	error_set_errno(error, "memfd_create");
	return -1;
}

bool files_make_directory(const char *path, GError **error)
{
	return g_mkdir_with_parents(path, 0700) == 0 ||
	       error_set_errno(error, _("cannot create %s"), path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

bool files_remove_tree(const char *path, GError **error)
{
	return nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
	       errno == ENOENT || error_set_errno(error, _("cannot remove %s"), path);
}

int files_lock(const char *path, bool wait, GError **error)
{
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct flock lock = { .l_type = F_WRLCK };

	if (fd >= 0 && TEMP_FAILURE_RETRY(fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &lock)) == 0)
		return g_steal_fd(&fd);
	if (errno == EAGAIN)
		error_set(error, ERROR_EXISTS, _("%s is locked by another process"), path);
	else
		error_set_errno(error, _("cannot lock %s"), path);
	return -1;
}

bool files_is_locked(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };
	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

char **files_list(const char *directory)
{
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	GPtrArray *names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	for (const char *name; entries && (name = g_dir_read_name(entries));)
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, text_compare_pointed);
	return (char **)g_ptr_array_free(names, FALSE);
}

bool files_path_is_within(const char *path, const char *directory)
{
	const size_t length = g_str_equal(directory, "/") ? 0 : strlen(directory);
	return strncmp(path, directory, length) == 0 && (path[length] == '/' || !path[length]);
}

int files_new_log(size_t size, GError **error)
{
	auto_fd int fd = memfd_create("log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd >= 0 && ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) == 0)
		return g_steal_fd(&fd);
	error_set_errno(error, "memfd_create");
	return -1;
}

char *files_read_log(int fd, unsigned count)
{
	struct stat status = { 0 };
	fstat(fd, &status);
	g_autofree char *text = g_malloc0((size_t)status.st_size + 1);
	return text_last_lines(pread(fd, text, (size_t)status.st_size, 0) < 0 ? "" : text, count);
}
