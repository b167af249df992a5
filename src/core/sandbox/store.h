/* The main database, which all kitbox processes of one user share. */
#pragma once

#include "base/database.h"

/* A new connection, which the caller closes. The first one makes the database. */
sqlite3 *store_open(GError **error);
