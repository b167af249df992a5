/* What kitbox-init does for a freshly booted kernel, before it can hear from the host. */
#pragma once

/* Mounts the kernel's file systems and loads modules. Returns the channel's port, or -1. */
int machine_prepare(void);
