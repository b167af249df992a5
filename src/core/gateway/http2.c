#include "core/gateway/http2_private.h"

enum {
	GUEST_WINDOW = 256 * 1024,
	SERVER_WINDOW = 1024 * 1024, /* servers are farther away */
	CONNECTION_WINDOW = 32 * 1024 * 1024,
	ROUNDS_PER_TURN = 16,
};

static Http2Lane *lane_of(const Http2 *http2, int32_t id)
{
	return nghttp2_session_get_stream_user_data(http2->session, id);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
	Http2 *http2 = data;
	if (http2->ops && frame->hd.type == NGHTTP2_HEADERS &&
	    frame->headers.cat == NGHTTP2_HCAT_REQUEST)
		http2->ops->accept(http2_lane_new(http2, frame->hd.stream_id), http2->data);
	return 0;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
		     void *data)
{
	Http2Lane *lane = lane_of(data, frame->hd.stream_id);
	if (lane && frame->hd.type == NGHTTP2_HEADERS)
		http2_lane_add_field(lane, (Slice){ (const char *)name, name_size },
				     (Slice){ (const char *)value, value_size });
	return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
		   size_t size, void *data)
{
	/* Only its own window holds a stream back, so that one that stalls delays no other. */
	nghttp2_session_consume_connection(session, size);
	Http2Lane *lane = lane_of(data, id);
	if (lane)
		http2_lane_add_data(lane, (Slice){ (const char *)bytes, size });
	return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
	Http2Lane *lane = lane_of(data, frame->hd.stream_id);
	if (lane && (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA))
		http2_lane_end_frame(lane, frame);
	return 0;
}

static int on_bad_frame(nghttp2_session *session, const nghttp2_frame *frame, int cause, void *data)
{
	const Http2 *http2 = data;
	if (http2->ops)
		http2->ops->refused(nghttp2_strerror(cause), http2->data);
	return 0;
}

/* Once a response is whole, the rest of its request is of no use. */
static int on_sent(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
	const Http2 *http2 = data;
	const int32_t id = frame->hd.stream_id;
	if (http2->ops && (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
	    frame->hd.flags & NGHTTP2_FLAG_END_STREAM &&
	    !nghttp2_session_get_stream_remote_close(session, id))
		nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
	return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t cause, void *data)
{
	Http2Lane *lane = lane_of(data, id);
	if (lane)
		http2_lane_detach(lane, cause);
	return 0;
}

static bool receive(Http2 *http2)
{
	const Slice input = slice_of(&http2->peer.in);
	const ssize_t used =
		nghttp2_session_mem_recv(http2->session, (const uint8_t *)input.data, input.size);
	buffer_consume(&http2->peer.in, input.size);
	if (used < 0 && http2->ops)
		http2->ops->refused(nghttp2_strerror((int)used), http2->data);
	return used >= 0;
}

static bool produce(Http2 *http2)
{
	ssize_t size = 1;
	while (size > 0 && peer_has_room(&http2->peer)) {
		const uint8_t *bytes = NULL;
		size = nghttp2_session_mem_send(http2->session, &bytes);
		buffer_append(&http2->peer.out, bytes, (size_t)MAX(size, 0));
	}
	return size >= 0;
}

static void disconnect(Http2 *http2)
{
	g_clear_pointer(&http2->session, nghttp2_session_del);
	while (http2->lanes.head)
		http2_lane_detach(http2->lanes.head->data, NGHTTP2_CANCEL);
	peer_clear(&http2->peer);
	task_cancel(&http2->pump);
}

void http2_free(Http2 *http2)
{
	disconnect(http2);
	g_free(http2);
}

static bool is_over(const Http2 *http2)
{
	const Peer *peer = &http2->peer;
	if (peer->ended || (http2->released && http2->owned == 0))
		return true;
	return buffer_size(&peer->out) == 0 && !nghttp2_session_want_read(http2->session) &&
	       !nghttp2_session_want_write(http2->session);
}

static void pump(void *data)
{
	Http2 *http2 = data;
	for (int round = 0; round < ROUNDS_PER_TURN; round++) {
		bool changed = peer_fill(&http2->peer);
		const bool sound =
			(buffer_size(&http2->peer.in) == 0 || receive(http2)) && produce(http2);
		changed |= peer_flush(&http2->peer);
		if (sound && !is_over(http2)) {
			if (changed)
				continue;
			return;
		}
		disconnect(http2);
		if (http2->ops)
			http2->ops->ended(http2->data);
		else if (http2->released)
			http2_free(http2);
		return;
	}
	task_queue(&http2->pump, http2->loop);
}

static void start_session(Http2 *http2)
{
	nghttp2_session_callbacks *callbacks = NULL;
	nghttp2_option *option = NULL;
	if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&option) != 0)
		abort();
	nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_bad_frame);
	nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_sent);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
	nghttp2_option_set_no_auto_window_update(option, 1);
	nghttp2_option_set_no_closed_streams(option, 1);
	nghttp2_option_set_max_send_header_block_length(option, 2 * (size_t)HTTP_MAX_HEAD);

	/* These fail only for want of memory. */
	if ((http2->ops ? nghttp2_session_server_new2
			: nghttp2_session_client_new2)(&http2->session, callbacks, http2, option))
		abort();
	nghttp2_option_del(option);
	nghttp2_session_callbacks_del(callbacks);
}

static Http2 *http2_new(Stream *transport, const Http2Ops *ops, void *data)
{
	Http2 *http2 = g_new(Http2, 1);
	*http2 = (Http2){
		.pump = { pump, http2 }, .loop = transport->loop, .ops = ops, .data = data
	};
	start_session(http2);
	const nghttp2_settings_entry settings[] = {
		{ NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, HTTP2_MAX_STREAMS },
		{ NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HTTP_MAX_HEAD },
		{ NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, ops ? GUEST_WINDOW : SERVER_WINDOW },
		{ NGHTTP2_SETTINGS_ENABLE_PUSH, 0 },
	};
	nghttp2_submit_settings(http2->session, NGHTTP2_FLAG_NONE, settings,
				G_N_ELEMENTS(settings));
	nghttp2_session_set_local_window_size(http2->session, NGHTTP2_FLAG_NONE, 0,
					      CONNECTION_WINDOW);
	peer_attach(&http2->peer, transport, &http2->pump);
	return http2;
}

Http2 *http2_serve(Stream *transport, Buffer *received, const Http2Ops *ops, void *data)
{
	Http2 *http2 = http2_new(transport, ops, data);
	http2->peer.in = *received;
	*received = (Buffer){ 0 };
	return http2;
}

Http2 *http2_connect(Stream *transport, bool secure)
{
	Http2 *http2 = http2_new(transport, NULL, NULL);
	http2->secure = secure;
	return http2;
}

Stream *http2_open(Http2 *http2)
{
	/* Closed streams pile up while a server does not read. */
	if (!http2->session || http2->lanes.length >= 2 * HTTP2_MAX_STREAMS ||
	    !nghttp2_session_check_request_allowed(http2->session) ||
	    http2->lanes.length >= nghttp2_session_get_remote_settings(
					   http2->session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS))
		return NULL;
	return http2_lane_new(http2, 0);
}

void http2_release(Http2 *http2)
{
	http2->released = true;
	if (http2->owned == 0)
		http2_free(http2);
}
