/*
 * Boot templates. A guest is booted once, with nothing of any sandbox in it, and saved; a start
 * continues from there, which is several times quicker than booting. The saved guest has an empty
 * disk mounted. A new sandbox gets a copy of that one; any other mounts its own instead.
 */
#pragma once

#include "backend/microvm/qemu.h"

/*
 * A QEMU whose kitbox-init serves the channel. A stale or damaged template is made again. The first
 * and last of @spec's disks are stand-ins, and the writable @disk, made if it is missing, takes the
 * place of the one whose index is put in @place.
 */
Qemu *template_start(const QemuSpec *spec, const char *disk, unsigned *place, Job *job,
		     GError **error);
