/* Copies of files that are mostly holes. On failure errno is set. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Copies the data among the first @size bytes of @from to the same offsets in @to. */
bool sparse_copy(int from, int to, off_t size);

/* The same, and slower, but pages of zeros become holes too. */
bool sparse_squeeze(int from, int to, off_t size);
