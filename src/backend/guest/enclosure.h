/*
 * What kitbox-init does in a fresh container. It moves into namespaces of its own, the same under
 * every engine, and so gives up each capability that the engine gave it. There the host user is
 * `agent`, root is nobody on the host, and the engine's mounts cannot be made writable.
 */
#pragma once

enum {
	ENCLOSURE_AGENT = 1000, /* as a user and as a group */
};

/* Also limits what our children can do. Returns the channel, or -1. */
int enclosure_prepare(void);

/* Becomes the host's program @argv, as root of such namespaces. Returns only if that fails. */
void enclosure_run(char **argv);
