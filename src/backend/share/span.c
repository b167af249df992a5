#include "backend/share/span.h"

#include <glib.h>

#include <string.h>

static size_t move(Span *span, char *to, const char *from, size_t size)
{
	size_t done = 0;
	while (done < size && span->count > 0) {
		struct iovec *part = span->parts;
		const size_t length = MIN(size - done, part->iov_len);
		memcpy(to ? to + done : part->iov_base, from ? from + done : part->iov_base,
		       length);
		done += length;
		*part = (struct iovec){ (char *)part->iov_base + length, part->iov_len - length };
		if (part->iov_len == 0)
			*span = (Span){ part + 1, span->count - 1 };
	}
	return done;
}

size_t span_take(Span *span, void *data, size_t size)
{
	return move(span, data, NULL, size);
}

size_t span_put(Span *span, const void *data, size_t size)
{
	return move(span, NULL, data, size);
}

size_t span_size(const Span *span)
{
	size_t size = 0;
	for (int i = 0; i < span->count; i++)
		size += span->parts[i].iov_len;
	return size;
}

void span_limit(Span *span, size_t size)
{
	for (int i = 0; i < span->count; i++) {
		span->parts[i].iov_len = MIN(span->parts[i].iov_len, size);
		size -= span->parts[i].iov_len;
	}
}
