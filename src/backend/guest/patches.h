/*
 * The kernel rewrites its own code when some things are first used. Before version 8.1, an
 * emulating QEMU can keep a half-rewritten copy if another CPU first runs that code just then, and
 * the guest dies of "Oops: int3". So what every sandbox uses is used once while the guest is idle.
 */
#pragma once

/* Call it when the network is configured, and before a template is saved. */
void patches_provoke(void);
