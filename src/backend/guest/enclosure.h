/*
 * What kitbox-init does in a fresh container. It moves into namespaces of its own, the same under
 * every engine, and so gives up each capability that the engine gave it. There the host user is
 * `agent`, root is nobody on the host, and the engine's mounts cannot be made writable.
 */
#pragma once

#include <stdbool.h>

/* One of the ids that the host user has in there: LAYOUT_UID or LAYOUT_GID. */
unsigned enclosure_agent_id(const char *which);

/*
 * Also limits what our children can do in there, unless they are a @builder's, which has none of
 * the user's files. Returns the channel, or -1.
 */
int enclosure_prepare(bool builder);

/* Becomes the host's program @argv, as root of such namespaces. Returns only if that fails. */
void enclosure_run(char **argv);
