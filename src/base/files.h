/* Files, directories and descriptors, with errors that name the path. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Closes *@fd unless it is negative, and sets it to -1. Keeps errno. */
void fd_clear(int *fd);
#define auto_fd __attribute__((cleanup(fd_clear)))

/* Writes all of @data, waiting if @fd is non-blocking. On failure errno is set. */
bool fd_write_all(int fd, const void *data, size_t size);

/* Reads a regular file or a pipe of at most @limit bytes. NUL-terminated; @size may be NULL. */
char *files_read(const char *path, size_t limit, size_t *size, GError **error);

/* Replaces @path atomically and durably. A negative @size means a string. */
bool files_write(const char *path, const void *data, gssize size, mode_t mode, GError **error);

/* Writes a new file for the user, or nothing. Whatever is at @path stays, and gives ERROR_EXISTS.
 */
bool files_create(const char *path, const char *text, GError **error);

/* A descriptor at the start of a nameless file that holds @data, or -1. */
int files_in_memory(const void *data, size_t size, GError **error);

/* Makes @path and its missing parents, for the owner alone. */
bool files_make_directory(const char *path, GError **error);

/* Removes @path and all below it, following no link. A missing @path is fine. */
bool files_remove_tree(const char *path, GError **error);

/*
 * Takes an exclusive lock on @path, which is made if missing, and returns the descriptor that
 * holds it, or -1. Without @wait, a lock that another holds gives ERROR_EXISTS.
 */
int files_lock(const char *path, bool wait, GError **error);

/* Whether a live process holds that lock. Asking never disturbs a taker. */
bool files_is_locked(const char *path);

/* The names in a directory, sorted; none if it cannot be read. */
char **files_list(const char *directory);

/* Whether @path is @directory or below it, by their text. Both are absolute and clean. */
bool files_path_is_within(const char *path, const char *directory);

/* A file in memory for a child's complaints, which cannot grow past @size. Gives -1 on failure. */
int files_new_log(size_t size, GError **error);

/* Its last @count lines, cleaned of control characters. */
char *files_read_log(int fd, unsigned count);
