/* The host's end of a copy. No link that a guest may have made leads it elsewhere. */
#pragma once

#include "core/supervisor/copy.h"

/*
 * That end's absolute path, with every link on the way followed or refused. The guest can still put
 * another there, so the caller must follow none.
 */
char *copy_path_resolve(const Sandbox *sandbox, const CopySpec *spec, GError **error);
