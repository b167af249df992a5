/*
 * HTTP/1.1 framing, strictly: whatever two programs might read differently is refused. Nothing that
 * was read is passed on as it came; it is written again from its parsed form.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "backend/channel/buffer.h"

enum {
	HTTP_MAX_HEAD = 64 * 1024,
	HTTP_MAX_FIELDS = 256,
	HTTP_MAX_METHOD = 31,
};

typedef struct {
	const char *data;
	size_t size;
} Slice;

typedef struct {
	Slice name;
	Slice value;
} HttpField;

typedef enum {
	HTTP_MORE,
	HTTP_DONE,
	HTTP_BAD,
} HttpProgress;

typedef enum {
	HTTP_REQUEST,
	HTTP_RESPONSE,
	HTTP_TRAILERS,
} HttpHeadKind;

/* Its slices point into the buffer that was parsed. */
typedef struct {
	const char *problem; /* after HTTP_BAD */
	size_t size;	     /* after HTTP_DONE, the bytes to consume */

	Slice method;
	Slice target;
	int status;
	Slice phrase;
	bool old; /* HTTP/1.0 */

	/* What the fields about framing and the connection said. */
	Slice host;
	bool has_length;
	uint64_t length;
	bool chunked;
	bool keep_alive;
	bool websocket;
	bool takes_trailers;

	/* All other fields, in order. */
	size_t field_count;
	HttpField fields[HTTP_MAX_FIELDS];
} HttpHead;

/* Parses the start of @input. @scanned starts at 0, and spares reading the same bytes again. */
HttpProgress http_parse_head(HttpHead *head, HttpHeadKind kind, const Buffer *input,
			     size_t *scanned);

/* Splits "http://AUTHORITY/REST", or a @secure URL. @rest may be empty or start with "?". */
bool http_split_url(Slice url, bool *secure, Slice *authority, Slice *rest);

static inline Slice slice_from(const char *text)
{
	return (Slice){ text, strlen(text) };
}

static inline Slice slice_of(const Buffer *buffer)
{
	return (Slice){ buffer->memory ? buffer_data(buffer) : "", buffer_size(buffer) };
}

static inline bool slice_is(Slice slice, const char *text)
{
	return slice.size == strlen(text) && memcmp(slice.data, text, slice.size) == 0;
}

/* The same, whatever the case. */
bool slice_is_word(Slice slice, const char *word);

/* Whether a field's value, or a phrase, may be @text. */
bool http_is_text(Slice text);

static inline void http_write_slice(Buffer *output, Slice text)
{
	buffer_append(output, text.data, text.size);
}

static inline void http_write(Buffer *output, const char *text)
{
	http_write_slice(output, slice_from(text));
}

void http_write_field(Buffer *output, Slice name, Slice value);
void http_write_number(Buffer *output, uint64_t number, unsigned base);
void http_write_fields(Buffer *output, const HttpHead *head);
