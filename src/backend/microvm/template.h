/*
 * Boot templates. A guest is booted once, with nothing of any sandbox in it, and saved; a start
 * continues from there, which is several times quicker than booting.
 */
#pragma once

#include "backend/microvm/qemu.h"

/* A QEMU whose kitbox-init serves the channel. A stale or damaged template is made again. */
Qemu *template_start(const QemuSpec *spec, Job *job, GError **error);
