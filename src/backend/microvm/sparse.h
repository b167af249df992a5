/* Copies of files that are mostly holes. On failure errno is set. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
	int fd;
	off_t offset;
} FilePlace;

/* Copies the data among the @size bytes at @from, and leaves out the holes. */
bool sparse_copy(FilePlace from, FilePlace to, off_t size);

/* The same, and slower, but pages of zeros become holes too. */
bool sparse_squeeze(FilePlace from, FilePlace to, off_t size);
