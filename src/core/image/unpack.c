#include "core/image/unpack.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "core/image/packer.h"
#include "core/image/shelf.h"

/* Change it when the same layers would give another disk. */
#define FORMAT "disk 1"

static char *key_for(const OciImage *image)
{
	g_autoptr(GString) text = g_string_new(FORMAT);
	LIST_EACH(layer, image->layers)
		g_string_append_printf(text, " %s", layer->diff_id);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* A layer is unpacked while those above it are still on their way. */
static bool pack(const OciImage *image, int fd, Job *job, GError **error)
{
	g_autoptr(OciFetch) fetch = oci_fetch_start(image);
	g_autoptr(Packer) packer = packer_new(fd);
	for (size_t i = 0; i < image->layers.count; i++) {
		g_autofree char *blob = oci_fetch_wait(fetch, i, job, error);
		if (!blob)
			return false;
		packer_add(packer, blob, image->layers.items[i].diff_id);
	}
	return packer_finish(packer, job, error);
}

static bool make(const OciImage *image, const char *path, Job *job, GError **error)
{
	/* The name is fixed so that the next try clears what a killed one left. */
	g_autofree char *draft = g_strconcat(path, ".draft", NULL);
	auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0)
		return error_set_errno(error, _("cannot create %s"), draft);
	const bool made =
		pack(image, fd, job, error) && ((fsync(fd) == 0 && rename(draft, path) == 0) ||
						error_set_errno(error, _("cannot write %s"), path));
	unlink(draft);
	return made;
}

char *unpack_image(const OciImage *image, const char *name, Job *job, GError **error)
{
	g_autofree char *key = key_for(image);
	g_autofree char *path = shelf_path(SHELF_DISKS, key, UNPACK_SUFFIX);
	auto_fd int lock = shelf_lock(SHELF_DISKS, key, job, error);
	if (lock < 0)
		return NULL;
	if (access(path, F_OK) == 0)
		return g_steal_pointer(&path);

	job_report(job, JOB_STEP, _("Preparing the image of %s"), name);
	if (make(image, path, job, error))
		return g_steal_pointer(&path);
	if (job_check(job, NULL))
		g_prefix_error(error, _("image of %s: "), name);
	return NULL;
}
