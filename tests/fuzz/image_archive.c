/* The files of an image archive, as "NAME\nCONTENT" with a NUL between. They are put in a tar. */
#include <unistd.h>

#include "base/files.h"
#include "core/image/archive.h"
#include "core/image/tar.h"
#include "fuzz/fuzz.h"

static int make_tar(const char *at, const char *end)
{
	const int fd = files_in_memory("", 0, NULL);
	g_autoptr(TarWriter) tar = tar_writer_new(fd);
	while (at < end) {
		g_autofree char *file = g_strndup(at, (size_t)(end - at));
		at += strlen(file) + 1;
		char *content = strchr(file, '\n');
		if (!content)
			continue;
		*content++ = '\0';
		tar_add_bytes(tar, file, content, strlen(content), NULL);
	}
	tar_finish(tar, NULL);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *home = fuzz_home();
	auto_fd int fd = make_tar((const char *)data, (const char *)data + size);
	g_autoptr(GError) error = NULL;
	g_autoptr(ImageArchive) archive = image_archive_read(fd, NULL, &error);
	g_autoptr(GPtrArray) images = archive ? image_archive_images(archive, &error) : NULL;
	g_assert_true(images ? images->len > 0 && !error : error != NULL);
	g_assert_true(files_remove_tree(home, NULL));
	return 0;
}
