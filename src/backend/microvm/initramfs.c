#include "backend/microvm/initramfs.h"

#include <sys/mman.h>

#include "backend/backend.h"
#include "base/files.h"
#include "base/libarchive.h"
#include "base/paths.h"

static bool write_init(int fd, GMappedFile *program)
{
	const size_t size = g_mapped_file_get_length(program);
	struct archive *archive = archive_write_new();
	struct archive_entry *entry = archive_entry_new();
	archive_entry_set_pathname(entry, "init");
	archive_entry_set_mode(entry, AE_IFREG | 0755);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)size);

	const bool written = archive_write_set_format_cpio_newc(archive) == ARCHIVE_OK &&
			     archive_write_set_bytes_in_last_block(archive, 4) == ARCHIVE_OK &&
			     archive_write_open_fd(archive, fd) == ARCHIVE_OK &&
			     archive_write_header(archive, entry) == ARCHIVE_OK &&
			     archive_write_data(archive, g_mapped_file_get_contents(program),
						size) == (la_ssize_t)size &&
			     archive_write_close(archive) == ARCHIVE_OK;
	archive_entry_free(entry);
	archive_write_free(archive);
	return written;
}

int initramfs_new(const char *kernel, GError **error)
{
	g_autofree char *init_path = paths_guest_init();
	g_autofree char *modules_path = g_build_filename(kernel, KERNEL_BOOT_MODULES, NULL);
	g_autoptr(GMappedFile) init = g_mapped_file_new(init_path, FALSE, error);
	g_autoptr(GMappedFile) modules =
		init ? g_mapped_file_new(modules_path, FALSE, error) : NULL;
	if (!modules)
		return -1;

	/* The kernel unpacks one archive after another. */
	auto_fd int fd = memfd_create("initramfs", MFD_CLOEXEC);
	if (fd >= 0 && write_init(fd, init) &&
	    fd_write_all(fd, g_mapped_file_get_contents(modules),
			 g_mapped_file_get_length(modules)))
		return g_steal_fd(&fd);
	error_set_errno(error, _("cannot assemble the guest's first file system"));
	return -1;
}
