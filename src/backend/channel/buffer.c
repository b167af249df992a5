#include "backend/channel/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
	LEAST_CAPACITY = 1024,
};

void *allocate(size_t size)
{
	void *memory = calloc(1, size);
	if (!memory)
		abort();
	return memory;
}

char *buffer_reserve(Buffer *buffer, size_t size)
{
	if (buffer->memory && buffer->capacity - buffer->end >= size)
		return buffer->memory + buffer->end;

	/* Moving no more than was consumed keeps the cost of a byte constant. */
	const size_t held = buffer_size(buffer);
	if (buffer->memory && buffer->start >= held) {
		memmove(buffer->memory, buffer->memory + buffer->start, held);
		buffer->start = 0;
		buffer->end = held;
	}
	size_t capacity = buffer->capacity ? buffer->capacity : LEAST_CAPACITY;
	while (capacity - buffer->end < size)
		capacity *= 2;
	if (!buffer->memory || capacity != buffer->capacity) {
		char *memory = realloc(buffer->memory, capacity);
		if (!memory)
			abort();
		buffer->memory = memory;
		buffer->capacity = capacity;
	}
	return buffer->memory + buffer->end;
}

void buffer_commit(Buffer *buffer, size_t size)
{
	buffer->end += size;
}

void buffer_append(Buffer *buffer, const void *data, size_t size)
{
	if (size == 0)
		return;
	memcpy(buffer_reserve(buffer, size), data, size);
	buffer_commit(buffer, size);
}

void buffer_consume(Buffer *buffer, size_t size)
{
	buffer->start += size;
	if (buffer->start == buffer->end)
		buffer->start = buffer->end = 0;
}

size_t buffer_take(Buffer *buffer, void *data, size_t size)
{
	const size_t count = buffer_size(buffer) < size ? buffer_size(buffer) : size;
	if (count > 0)
		memcpy(data, buffer->memory + buffer->start, count);
	buffer_consume(buffer, count);
	return count;
}

void buffer_clear(Buffer *buffer)
{
	free(buffer->memory);
	*buffer = (Buffer){ 0 };
}
