/*
 * The guest kernel and the built-in images, made from Debian's packages and kept in the cache.
 *
 * An _ensure function makes its result if it is missing, which needs the network but not root. It
 * reports progress, can be cancelled, and waits if another process is making the same thing. A
 * _find function only looks, and gives NULL for what is not made yet. The caller frees each path.
 *
 * A result never changes once it is made, so a sandbox may keep it by a hard link.
 */
#pragma once

#include "base/job.h"
#include "core/image/mixins.h"

/* Beside the kernel's files of backend.h: a squashfs layer that holds /usr/lib/modules. */
#define KERNEL_MODULES_LAYER "modules.sqfs"

/* The directory with KERNEL_FILE, KERNEL_BOOT_MODULES and KERNEL_MODULES_LAYER. */
char *image_kernel_ensure(Job *job, GError **error);
char *image_kernel_find(void);

/* The squashfs file of the built-in `shell` workload. The first also holds @mixins' packages. */
char *image_shell_ensure(MixinSet mixins, Job *job, GError **error);
char *image_shell_find(void);

/* The squashfs file that recipes are built in. */
char *image_builder_ensure(Job *job, GError **error);

/* Whether the directory @path holds one of these results, rather than another release's. */
bool image_is_current(const char *path);

/*
 * The http or https URI of the Debian mirror in the `shell` image's apt sources, without
 * credentials; before that image is made, the one that it will get. NULL if the host's apt names
 * none. Borrowed for the life of the process. Cheap, and safe from any thread.
 */
const char *image_shell_mirror(void);
