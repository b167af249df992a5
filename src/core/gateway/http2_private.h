/* Shared by http2.c, which runs the connection, and http2_lane.c, which translates each stream. */
#pragma once

#include <glib.h>
#include <nghttp2/nghttp2.h>

#include "core/gateway/http.h"
#include "core/gateway/http2.h"
#include "core/gateway/peer.h"

struct Http2 {
	nghttp2_session *session;
	Peer peer;
	Task pump;
	Loop *loop;
	const Http2Ops *ops; /* NULL where we are the client */
	void *data;
	bool secure;
	bool released;
	GQueue lanes;
	unsigned owned; /* those of them that are not yet closed */
};

typedef struct Http2Lane Http2Lane;

/* @id is 0 for a request that is yet to be written. */
Stream *http2_lane_new(Http2 *http2, int32_t id);

/* What nghttp2 reports of a stream. */
void http2_lane_add_field(Http2Lane *lane, Slice name, Slice value);
void http2_lane_add_data(Http2Lane *lane, Slice data);
void http2_lane_end_frame(Http2Lane *lane, const nghttp2_frame *frame);

/* The stream, or its connection, is gone. This may free @lane. */
void http2_lane_detach(Http2Lane *lane, uint32_t cause);
