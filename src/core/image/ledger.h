/*
 * The files in which a system lists its accounts and packages. A mixin that installs a package
 * ships whole copies of its own base's, which would hide what the kits below have listed.
 */
#pragma once

#include "core/image/rootfs.h"

/* Whether @path is a ledger, a log or a cache: a file that every installation writes anew. */
bool ledger_is_bookkeeping(const char *path);

/* Whether @root has a database of installed packages. */
bool ledger_has_packages(Rootfs *root);

/*
 * A layer that joins each ledger which several of @roots, lowest first, have. It is empty if there
 * is none.
 */
GBytes *ledger_join(const GPtrArray *roots, GError **error);
