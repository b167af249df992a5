/* What kitbox-init does for a freshly booted kernel, before it can hear from the host. */
#pragma once

#include <stdbool.h>

/* Mounts the kernel's file systems and loads modules. Returns the channel's port, or -1. */
int machine_prepare(void);

/*
 * Says that we are there, and waits to be let go on. A boot template is saved during this call, and
 * each of its clones returns from it.
 */
bool machine_greet(int port);

/* Whether this is a microVM, which is known once that is prepared. */
bool machine_is_virtual(void);
