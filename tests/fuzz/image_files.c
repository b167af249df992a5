/* One text as each of the files that are read from an image: its accounts and its packages. */
#include "base/files.h"
#include "core/image/contract.h"
#include "core/image/packages.h"
#include "core/image/packer.h"
#include "core/image/tar.h"
#include "core/source/blob.h"
#include "fuzz/fuzz.h"

static void pack(const uint8_t *data, size_t size, int disk)
{
	static const char *const names[] = { "etc/passwd", "etc/group", "var/lib/dpkg/status",
					     "lib/apk/db/installed" };
	auto_fd int layer = files_in_memory("", 0, NULL);
	g_autoptr(TarWriter) tar = tar_writer_new(layer);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		g_assert_true(tar_add_bytes(tar, names[i], data, size, NULL));
	g_assert_true(tar_finish(tar, NULL));

	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", layer);
	g_autofree char *bytes = files_read(path, SIZE_MAX, &size, NULL);
	g_autofree char *digest = digest_of(bytes, size);
	g_autoptr(Packer) packer = packer_new(disk);
	packer_add(packer, path, digest);
	g_assert_true(packer_finish(packer, NULL, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_fd int disk = files_in_memory("", 0, NULL);
	pack(data, size, disk);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", disk);
	g_autoptr(Rootfs) root = rootfs_open(path, NULL);
	g_assert_nonnull(root);

	/* It has no shell. */
	g_assert_false(contract_check(root, "agent:staff", NULL) ||
		       contract_check(root, "1000", NULL));
	g_auto(GStrv) packages = packages_list(root);
	for (char **package = packages; *package; package++)
		g_assert_true(g_str_is_ascii(*package) && !strpbrk(*package, " \r\n\033"));
	return 0;
}
