/* Passes on an HTTP/1.1 body as it arrives: its framing is decoded, then written afresh. */
#pragma once

#include "core/gateway/scrub.h"

typedef enum {
	BODY_ENDED,
	BODY_COUNTED,
	BODY_UNTIL_CLOSE,
	BODY_CHUNK_SIZE,
	BODY_CHUNK_DATA,
	BODY_CHUNK_END,
	BODY_TRAILERS,
} BodyState;

/* A zeroed Body is one that is empty. */
typedef struct {
	BodyState state;
	bool write_chunks;
	Scrubber *scrubber; /* borrowed, for content and trailers; or NULL */
	Buffer *trailers;   /* where they go when no chunks are written; or NULL */
	uint64_t remaining; /* of the body or chunk */
	size_t scanned;
	uint64_t total; /* bytes of content so far */
	const char *problem;
} Body;

/* The body that follows @head. With neither a length nor chunks, its state is @otherwise. */
Body body_after(const HttpHead *head, BodyState otherwise);

/* The same for a final response, perhaps to a request for the head only. */
Body body_of_response(const HttpHead *head, bool head_only);

/* Writes some @content, as a chunk or as it is. */
void body_write_piece(Slice content, bool as_chunk, Buffer *output);

/* Writes the field that tells how @body will be framed. */
void body_write_framing(const Body *body, const HttpHead *head, Buffer *output);

/* Moves what it can from @input to @output. @closed says that the sender has finished. */
HttpProgress body_forward(Body *body, Buffer *input, bool closed, Buffer *output);
