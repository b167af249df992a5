#include <errno.h>
#include <string.h>

#include "core/gateway/body.h"
#include "core/gateway/http2_head.h"
#include "core/gateway/http2_private.h"

enum {
	QUEUE_LIMIT = 64 * 1024,
};

/* Freed once its owner has closed it and nghttp2 is done with it. */
struct Http2Lane {
	Stream stream;
	GList link;
	Http2 *http2; /* NULL once detached */
	int32_t id;
	bool closed;
	int failure;	/* for reading, once detached */
	bool head_only; /* the request's method is HEAD */

	/* From the peer, for the owner to read. */
	Http2Head head;
	Buffer text;
	size_t unacknowledged;
	bool got_head;
	bool chunked;
	bool got_end;

	/* From the owner, for the peer. */
	Buffer written;
	size_t scanned;
	Body body;
	Buffer content;
	Buffer trailers;
	bool sent_head;
	bool was_reset;
};

static bool is_whole(const Http2Lane *lane)
{
	return lane->sent_head && lane->body.state == BODY_ENDED;
}

static void wake_connection(const Http2Lane *lane)
{
	task_queue(&lane->http2->pump, lane->stream.loop);
}

static void reset(Http2Lane *lane, uint32_t cause)
{
	if (!lane->http2 || lane->was_reset)
		return;
	lane->was_reset = true;
	nghttp2_submit_rst_stream(lane->http2->session, NGHTTP2_FLAG_NONE, lane->id, cause);
	wake_connection(lane);
}

void http2_refuse(Stream *stream)
{
	reset((Http2Lane *)stream, NGHTTP2_REFUSED_STREAM);
}

void http2_lane_add_field(Http2Lane *lane, Slice name, Slice value)
{
	http2_head_add(&lane->head, name, value);
}

void http2_lane_add_data(Http2Lane *lane, Slice data)
{
	lane->unacknowledged += data.size;
	body_write_piece(data, lane->chunked, &lane->text);
	stream_notify(&lane->stream);
}

void http2_lane_end_frame(Http2Lane *lane, const nghttp2_frame *frame)
{
	Http2Head *head = &lane->head;
	lane->got_end = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
	/* No window limits a server's interim responses, and nghttp2 lets empty DATA follow one. */
	if (!lane->got_head &&
	    (buffer_size(&lane->text) > QUEUE_LIMIT || frame->hd.type == NGHTTP2_DATA)) {
		lane->got_end = false;
		reset(lane, NGHTTP2_CANCEL);
	} else if (!lane->got_head) {
		lane->head_only |= slice_is(slice_of(&head->method), "HEAD");
		lane->chunked = http2_head_write(head, lane->got_end, &lane->text);
		lane->got_head = head->status == 0 || head->status >= 200;
	} else if (lane->got_end && lane->chunked) {
		http_write(&lane->text, "0\r\n");
		http_write_slice(&lane->text, slice_of(&head->lines));
		http_write(&lane->text, "\r\n");
	}
	http2_head_clear(head);
	stream_notify(&lane->stream);
}

/* The end of a request is not the end of the stream, which would say that the client has left. */
static ssize_t lane_read(Stream *stream, void *data, size_t size)
{
	Http2Lane *lane = (Http2Lane *)stream;
	const size_t count = MIN(size, buffer_size(&lane->text));
	if (count == 0) {
		errno = lane->http2 ? EAGAIN : lane->failure;
		return !lane->http2 && lane->got_end ? 0 : -1;
	}
	memcpy(data, buffer_data(&lane->text), count);
	buffer_consume(&lane->text, count);
	if (lane->http2 && lane->unacknowledged > 0 && buffer_size(&lane->text) < QUEUE_LIMIT) {
		nghttp2_session_consume_stream(lane->http2->session, lane->id,
					       lane->unacknowledged);
		lane->unacknowledged = 0;
		wake_connection(lane);
	}
	return (ssize_t)count;
}

static bool submit_trailers(Http2Lane *lane)
{
	HttpHead head;
	if (http_parse_head(&head, HTTP_TRAILERS, &lane->trailers, &lane->scanned) != HTTP_DONE ||
	    head.field_count == 0)
		return false;
	Http2Fields list;
	http2_fields_from(&list, &head, HTTP_TRAILERS, false);
	return nghttp2_submit_trailer(lane->http2->session, lane->id, list.fields, list.count) == 0;
}

static ssize_t give_content(nghttp2_session *session, int32_t id, uint8_t *data, size_t size,
			    uint32_t *flags, nghttp2_data_source *source, void *unused)
{
	Http2Lane *lane = source->ptr;
	const size_t count = MIN(size, buffer_size(&lane->content));
	if (count > 0) {
		memcpy(data, buffer_data(&lane->content), count);
		buffer_consume(&lane->content, count);
		stream_notify(&lane->stream);
	}
	if (buffer_size(&lane->content) > 0 || !is_whole(lane))
		return count > 0 ? (ssize_t)count : NGHTTP2_ERR_DEFERRED;
	*flags |= NGHTTP2_DATA_FLAG_EOF;
	if (submit_trailers(lane))
		*flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
	return (ssize_t)count;
}

static bool submit_head(Http2Lane *lane, const HttpHead *head, HttpHeadKind kind)
{
	nghttp2_session *session = lane->http2->session;
	Http2Fields list;
	http2_fields_from(&list, head, kind, lane->http2->secure);
	if (kind == HTTP_RESPONSE && head->status < 200)
		return nghttp2_submit_headers(session, NGHTTP2_FLAG_NONE, lane->id, NULL,
					      list.fields, list.count, NULL) == 0;
	lane->sent_head = true;
	lane->body = kind == HTTP_REQUEST ? body_after(head, BODY_ENDED)
					  : body_of_response(head, lane->head_only);
	lane->body.write_chunks = false;
	lane->body.trailers = &lane->trailers;

	const nghttp2_data_provider provider = { { .ptr = lane }, give_content };
	const nghttp2_data_provider *body = is_whole(lane) ? NULL : &provider;
	if (kind == HTTP_RESPONSE)
		return nghttp2_submit_response(session, lane->id, list.fields, list.count, body) ==
		       0;
	lane->id = nghttp2_submit_request(session, NULL, list.fields, list.count, body, lane);
	return lane->id > 0;
}

static bool translate(Http2Lane *lane)
{
	const HttpHeadKind kind = lane->http2->ops ? HTTP_RESPONSE : HTTP_REQUEST;
	while (!lane->sent_head) {
		HttpHead head;
		const HttpProgress progress =
			http_parse_head(&head, kind, &lane->written, &lane->scanned);
		if (progress != HTTP_DONE || !submit_head(lane, &head, kind))
			return progress == HTTP_MORE;
		buffer_consume(&lane->written, head.size);
	}
	nghttp2_session_resume_data(lane->http2->session, lane->id);
	return body_forward(&lane->body, &lane->written, false, &lane->content) != HTTP_BAD;
}

/* Gives up on what the owner was writing. */
static void abandon(Http2Lane *lane)
{
	if (!lane->http2)
		return;
	if (lane->id > 0)
		reset(lane, lane->http2->ops ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_CANCEL);
	else
		http2_lane_detach(lane, NGHTTP2_CANCEL);
}

static ssize_t lane_write(Stream *stream, const void *data, size_t size)
{
	Http2Lane *lane = (Http2Lane *)stream;
	if (!lane->http2 || lane->was_reset || is_whole(lane)) {
		errno = EPIPE;
		return -1;
	}
	if (buffer_size(&lane->content) >= QUEUE_LIMIT) {
		errno = EAGAIN;
		return -1;
	}
	buffer_append(&lane->written, data, size);
	wake_connection(lane);
	if (!translate(lane))
		abandon(lane);
	return (ssize_t)size;
}

static void lane_shutdown(Stream *stream)
{
	Http2Lane *lane = (Http2Lane *)stream;
	if (!is_whole(lane))
		abandon(lane);
}

static void free_if_unused(Http2Lane *lane)
{
	if (lane->http2 || !lane->closed)
		return;
	http2_head_clear(&lane->head);
	buffer_clear(&lane->text);
	buffer_clear(&lane->written);
	buffer_clear(&lane->content);
	buffer_clear(&lane->trailers);
	g_free(lane);
}

static void lane_close(Stream *stream)
{
	Http2Lane *lane = (Http2Lane *)stream;
	/* A whole response is still delivered, but a request whose answer nobody awaits is not. */
	if (lane->http2 && (!lane->http2->ops || !is_whole(lane)))
		abandon(lane);
	lane->closed = true;
	Http2 *http2 = lane->http2;
	if (http2 && --http2->owned == 0 && http2->released)
		http2_free(http2);
	else
		free_if_unused(lane);
}

void http2_lane_detach(Http2Lane *lane, uint32_t cause)
{
	lane->failure = cause == NGHTTP2_REFUSED_STREAM ? ECONNREFUSED : ECONNRESET;
	wake_connection(lane);
	g_queue_unlink(&lane->http2->lanes, &lane->link);
	lane->http2->owned -= !lane->closed;
	lane->http2 = NULL;
	lane->stream.peer_gone = true;
	stream_notify(&lane->stream);
	free_if_unused(lane);
}

Stream *http2_lane_new(Http2 *http2, int32_t id)
{
	static const StreamOps ops = { lane_read, lane_write, lane_shutdown, lane_close };
	Http2Lane *lane = g_new(Http2Lane, 1);
	*lane = (Http2Lane){ { &ops, http2->loop }, { .data = lane }, http2, id };
	g_queue_push_tail_link(&http2->lanes, &lane->link);
	http2->owned++;
	if (id > 0)
		nghttp2_session_set_stream_user_data(http2->session, id, lane);
	return &lane->stream;
}
