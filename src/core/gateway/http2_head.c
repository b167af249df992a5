#include "core/gateway/http2_head.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

void http2_head_add(Http2Head *head, Slice name, Slice value)
{
	/* What is kept is already more than the parser accepts. */
	if (buffer_size(&head->lines) + buffer_size(&head->cookies) > HTTP_MAX_HEAD)
		return;
	if (slice_is(name, ":status")) {
		/* Even "000" must mark a response, which the parser then refuses. */
		head->status = (int)MAX(strtol(value.data, NULL, 10), 1);
	} else if (slice_is(name, ":method")) {
		http_write_slice(&head->method, value);
	} else if (slice_is(name, ":path")) {
		http_write_slice(&head->path, value);
	} else if (slice_is(name, ":authority")) {
		http_write_slice(&head->authority, value);
	} else if (slice_is(name, "content-length")) {
		http_write_slice(&head->length, value);
	} else if (slice_is(name, "cookie")) {
		http_write(&head->cookies, buffer_size(&head->cookies) > 0 ? "; " : "");
		http_write_slice(&head->cookies, value);
	} else if (name.data[0] != ':' &&
		   !(slice_is(name, "host") &&
		     slice_is_word(slice_of(&head->authority), value.data))) {
		http_write_field(&head->lines, name, value);
	}
	head->may_have_trailers |=
		slice_is(name, "trailer") || (slice_is(name, "content-type") &&
					      g_str_has_prefix(value.data, "application/grpc"));
}

static void write_if_given(const char *name, const Buffer *value, Buffer *text)
{
	if (buffer_size(value) > 0)
		http_write_field(text, slice_from(name), slice_of(value));
}

static void write_start(const Http2Head *head, Buffer *text)
{
	if (head->status) {
		http_write(text, "HTTP/1.1 ");
		http_write_number(text, (uint64_t)head->status, 10);
		http_write(text, " \r\nConnection: close\r\n");
		return;
	}
	http_write_slice(text, slice_of(&head->method));
	http_write(text, " ");
	http_write_slice(text, slice_of(buffer_size(&head->path) ? &head->path : &head->authority));
	http_write(text, " HTTP/1.1\r\n");
	write_if_given("Host", &head->authority, text);
}

bool http2_head_write(const Http2Head *head, bool last, Buffer *text)
{
	write_start(head, text);
	write_if_given("cookie", &head->cookies, text);
	http_write_slice(text, slice_of(&head->lines));

	/* HTTP/1.1 has trailers only after chunks, and no length with those. */
	const bool bodiless = last || (head->status && head->status < 200);
	const bool chunked =
		!bodiless && (buffer_size(&head->length) == 0 || head->may_have_trailers);
	/* Some servers refuse POST, PUT and PATCH without a length. */
	const bool needs_length =
		head->status ? head->status >= 200 && head->status != 204 && head->status != 304
			     : slice_of(&head->method).data[0] == 'P';
	if (chunked)
		http_write(text, "Transfer-Encoding: chunked\r\n");
	else if (buffer_size(&head->length) > 0)
		write_if_given("Content-Length", &head->length, text);
	else if (needs_length)
		http_write(text, "Content-Length: 0\r\n");
	http_write(text, "\r\n");
	return chunked;
}

void http2_head_clear(Http2Head *head)
{
	Buffer *const parts[] = { &head->method, &head->path,	 &head->authority,
				  &head->length, &head->cookies, &head->lines };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		buffer_clear(parts[i]);
	*head = (Http2Head){ 0 };
}

/* nghttp2 copies both, and makes the name lower case. */
static void add(Http2Fields *list, Slice name, Slice value)
{
	list->fields[list->count++] = (nghttp2_nv){ (uint8_t *)name.data, (uint8_t *)value.data,
						    name.size, value.size, NGHTTP2_NV_FLAG_NONE };
}

void http2_fields_from(Http2Fields *list, const HttpHead *head, HttpHeadKind kind, bool secure)
{
	list->count = 0;
	if (kind == HTTP_RESPONSE) {
		g_snprintf(list->status, sizeof list->status, "%d", head->status);
		add(list, slice_from(":status"), slice_from(list->status));
	} else if (kind == HTTP_REQUEST) {
		add(list, slice_from(":method"), head->method);
		add(list, slice_from(":scheme"), slice_from(secure ? "https" : "http"));
		add(list, slice_from(":authority"), head->host);
		add(list, slice_from(":path"), head->target);
		if (head->takes_trailers)
			add(list, slice_from("te"), slice_from("trailers"));
	}
	for (size_t i = 0; i < head->field_count; i++)
		add(list, head->fields[i].name, head->fields[i].value);
	if (head->has_length && kind != HTTP_TRAILERS) {
		g_snprintf(list->length, sizeof list->length, "%" G_GUINT64_FORMAT, head->length);
		add(list, slice_from("content-length"), slice_from(list->length));
	}
}
