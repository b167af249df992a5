/* A queue of bytes. A zeroed Buffer is empty. Running out of memory aborts, so callers cap sizes.
 */
#pragma once

#include <stddef.h>

typedef struct {
	char *memory;
	size_t start;
	size_t end;
	size_t capacity;
} Buffer;

static inline size_t buffer_size(const Buffer *buffer)
{
	return buffer->end - buffer->start;
}

static inline char *buffer_data(const Buffer *buffer)
{
	return buffer->memory ? buffer->memory + buffer->start : NULL;
}

/* Room for @size more bytes. Fill some of it, then commit how many. */
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_commit(Buffer *buffer, size_t size);

void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_consume(Buffer *buffer, size_t size);

/* Moves up to @size bytes to @data, and returns how many. */
size_t buffer_take(Buffer *buffer, void *data, size_t size);

/* Empties @buffer and frees its memory. */
void buffer_clear(Buffer *buffer);
#define auto_buffer __attribute__((cleanup(buffer_clear)))

/* Zeroed memory, for code that cannot use GLib. Aborts when there is none. */
void *allocate(size_t size);
