/* Files and directories that the host asks for. */
#pragma once

#include "backend/channel/call.h"

void file_call(Call *call);
void file_journal_call(Call *call);
void file_read_call(Call *call);
void file_directory_call(Call *call);

/*
 * Makes the directory named by the first @length bytes of @path, and its missing parents. Each gets
 * the owner of the one above, so that what is made in a home is its user's. Sets errno.
 */
bool make_directories(const char *path, size_t length);

/* Replaces the content of @path, a kernel control file for one. Sets errno. */
bool write_text(const char *path, const char *text);
