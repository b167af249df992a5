/* The main database, which all kitbox processes of one user share. */
#pragma once

#include "base/database.h"

/* A new connection, which the caller closes. The first one makes the database. */
sqlite3 *store_open(GError **error);

bool store_exists(void);

/*
 * Even reading the database takes room on the disk, and so does noting a removal. Some is kept in
 * reserve, so that sandboxes can be listed, stopped and removed when the disk is full.
 */
void store_fill_reserve(void);

/* Frees a part of the reserve, unless a lack of room cannot be the @problem. True if it did. */
bool store_use_reserve(const GError *problem);
