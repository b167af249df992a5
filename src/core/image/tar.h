/* Tar streams through libarchive, with names as the bytes that they are, whatever the locale. */
#pragma once

#include "base/error.h"
#include "base/libarchive.h"

typedef struct archive TarReader;
typedef struct archive TarWriter;
typedef struct archive_entry TarHeader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarReader, archive_read_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarWriter, archive_write_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarHeader, archive_entry_free)

/* Not yet opened. */
TarReader *tar_reader_new(void);

/* ARCHIVE_OK, ARCHIVE_EOF, or anything else for a failure. */
int tar_next(TarReader *tar, TarHeader **header);

/* Sets @error from a reader's failure, and returns false. */
bool tar_fail(TarReader *tar, GError **error);

/* An entry's @name with no "." and no slash at either end. One with ".." is refused. */
char *tar_clean_path(const char *name, GError **error);

/* Writes to @fd. The same entries always give the same bytes. */
TarWriter *tar_writer_new(int fd);

/* A header that belongs to root and has no time. @mode includes the type. */
TarHeader *tar_header_new(const char *name, mode_t mode);

/* Adds @header, and for a regular file the content of the file at @path. */
bool tar_add(TarWriter *tar, TarHeader *header, const char *path, GError **error);
bool tar_add_content(TarWriter *tar, TarHeader *header, const void *data, size_t size,
		     GError **error);
bool tar_add_bytes(TarWriter *tar, const char *name, const void *data, size_t size, GError **error);
bool tar_finish(TarWriter *tar, GError **error);
