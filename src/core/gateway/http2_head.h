/* Heads and trailers, between HTTP/2's list of fields and HTTP/1.1's text. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "core/gateway/http.h"

/* A list that nghttp2 has checked, gathered field by field. Starts zeroed. */
typedef struct {
	Buffer method;
	Buffer path;
	Buffer authority;
	Buffer length;
	Buffer cookies;
	Buffer lines;
	int status;
	bool may_have_trailers;
} Http2Head;

void http2_head_add(Http2Head *head, Slice name, Slice value);

/* Writes @head, which a body follows unless it is @last. Returns whether that comes in chunks. */
bool http2_head_write(const Http2Head *head, bool last, Buffer *text);

void http2_head_clear(Http2Head *head);

/* Points into the head that it was made from, and into itself. */
typedef struct {
	nghttp2_nv fields[HTTP_MAX_FIELDS + 6];
	size_t count;
	char status[4];
	char length[24];
} Http2Fields;

void http2_fields_from(Http2Fields *list, const HttpHead *head, HttpHeadKind kind, bool secure);
