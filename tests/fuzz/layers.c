/* Any bytes as two layers, split at the first "SPLIT". What packs must read back as a disk. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "core/image/collision.h"
#include "core/image/inflater.h"
#include "core/image/ledger.h"
#include "core/image/packer.h"
#include "fuzz/fuzz.h"

#define SPLIT "SPLIT"

static char *path_of(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* Otherwise nearly every change to a header would end at its checksum. */
static void mend_checksums(uint8_t *data, size_t size)
{
	enum {
		BLOCK = 512,
		CHECKSUM = 148,
		MAGIC = 257
	};
	for (uint8_t *block = data; block + BLOCK <= data + size; block += BLOCK) {
		if (memcmp(block + MAGIC, "ustar", 5) != 0)
			continue;
		memset(block + CHECKSUM, ' ', 8);
		unsigned sum = 0;
		for (int i = 0; i < BLOCK; i++)
			sum += block[i];
		g_snprintf((char *)block + CHECKSUM, 7, "%06o", sum);
	}
}

/* Returns the descriptor that holds the layer. */
static int add_layer(Packer *packer, const uint8_t *data, size_t size)
{
	const int fd = memfd_create("layer", 0);
	g_autofree uint8_t *mended = memcpy(g_malloc(size + 1), data, size);
	mend_checksums(mended, size);
	if (!fd_write_all(fd, mended, size))
		abort();
	lseek(fd, 0, SEEK_SET);
	g_autoptr(Inflater) inflater = inflater_new(fd);
	const void *bytes = NULL;
	for (int i = 0; i < 64 && inflater_read(inflater, &bytes, NULL) > 0; i++)
		continue;
	g_autofree char *digest = inflater_digest(inflater);
	g_autofree char *path = path_of(fd);
	packer_add(packer, path, digest);
	return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *split = memmem(data, size, SPLIT, strlen(SPLIT));
	const size_t lower_size = split ? (size_t)(split - data) : size;
	const size_t upper_start = split ? lower_size + strlen(SPLIT) : size;

	auto_fd int disk = memfd_create("disk", 0);
	auto_fd int lower = -1;
	auto_fd int upper = -1;
	g_autoptr(Packer) packer = packer_new(disk);
	lower = add_layer(packer, data, lower_size);
	upper = add_layer(packer, data + upper_start, size - upper_start);
	g_autoptr(GError) error = NULL;
	if (!packer_finish(packer, NULL, &error)) {
		g_assert(error_is(error, ERROR_INVALID));
		return 0;
	}

	g_autofree char *path = path_of(disk);
	g_autoptr(Rootfs) root = rootfs_open(path, NULL);
	RootfsStatus status;
	g_assert(root && rootfs_stat(root, "/", &status));
	g_auto(GStrv) names = rootfs_list(root, "/");
	for (char **name = names; *name; name++) {
		g_assert(rootfs_stat(root, *name, &status));
		g_free(rootfs_read(root, *name, 1 << 20));
	}
	collision_check(root, root, "itself", NULL);
	g_autoptr(GString) remarks = g_string_new(NULL);
	collision_check_workload(root, root, "itself", remarks, NULL);
	g_autoptr(GPtrArray) roots = g_ptr_array_new();
	g_ptr_array_add(roots, root);
	g_ptr_array_add(roots, root);
	g_autoptr(GBytes) joined = ledger_join(roots, NULL);
	g_assert(joined);
	return 0;
}
