/* Bytes that lie in pieces in the guest's memory, which can change under us: copy, then check. */
#pragma once

#include <sys/uio.h>

typedef struct {
	struct iovec *parts;
	int count;
} Span;

/* Each copies up to @size bytes from or to the start of @span, drops them, and says how many. */
size_t span_take(Span *span, void *data, size_t size);
size_t span_put(Span *span, const void *data, size_t size);

size_t span_size(const Span *span);

/* Drops all past the first @size bytes. */
void span_limit(Span *span, size_t size);
