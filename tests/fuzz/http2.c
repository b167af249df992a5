/*
 * HTTP/2 from a client or, if the first byte is odd, from a server. The rest is frames, each as its
 * type, flags, stream, and length in one byte, and its payload.
 */
#include <errno.h>
#include <glib.h>

#include "core/gateway/http.h"
#include "core/gateway/http2.h"
#include "fuzz/fuzz.h"

static Buffer wire;
static GPtrArray *streams;

static ssize_t read_wire(Stream *stream, void *data, size_t size)
{
	const size_t count = MIN(size, buffer_size(&wire));
	memcpy(data, slice_of(&wire).data, count);
	buffer_consume(&wire, count);
	errno = EAGAIN;
	return count > 0 ? (ssize_t)count : -1;
}

static ssize_t discard(Stream *stream, const void *data, size_t size)
{
	return (ssize_t)size;
}

static void close_transport(Stream *stream)
{
}

static void adopt(Stream *stream, void *data)
{
	g_ptr_array_add(streams, stream);
}

static void ignore_breach(const char *problem, void *data)
{
}

static void ignore(void *data)
{
}

/* Reads each stream, answers it bit by bit, and closes it at its end. */
static void turn(Loop *loop, Stream *transport, const char *text)
{
	for (guint i = 0; i < streams->len; i++) {
		char piece[4096];
		const ssize_t count = stream_read(streams->pdata[i], piece, sizeof piece);
		if (count > 0)
			stream_write(streams->pdata[i], text, strlen(text));
		else if (count == 0 || errno != EAGAIN)
			g_ptr_array_remove_index(streams, i);
	}
	Task awake = { ignore };
	task_queue(&awake, loop);
	stream_notify(transport);
	loop_turn(loop);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const StreamOps ops = { read_wire, discard, close_transport, close_transport };
	static const Http2Ops callbacks = { adopt, ignore_breach, ignore };
	static const char request[] =
		"PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";
	if (size == 0)
		return 0;
	const bool serving = data[0] % 2 == 0;
	const char *text = !serving	 ? "1\r\nx\r\n0\r\nSum: 1\r\n\r\n"
			   : data[0] & 2 ? "HTTP/1.1 200 OK\r\n\r\n"
					 : "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nx";
	Loop *loop = loop_new();
	Stream transport = { &ops, loop };
	streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_close);
	Http2 *http2 = serving ? http2_serve(&transport, &(Buffer){ 0 }, &callbacks, NULL)
			       : http2_connect(&transport, true);
	for (guint i = 0; !serving && i < 2; i++) {
		adopt(http2_open(http2), NULL);
		stream_write(streams->pdata[i], request, strlen(request));
	}
	http_write(&wire, serving ? "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" : "");
	buffer_append(&wire, "\0\0\0\4\0\0\0\0\0", 9);
	turn(loop, &transport, text);

	for (size_t at = 1; at + 4 <= size && at + 4 + data[at + 3] <= size;
	     at += 4U + data[at + 3]) {
		const uint8_t *frame = data + at;
		buffer_append(&wire,
			      (uint8_t[]){ 0, 0, frame[3], frame[0], frame[1], 0, 0, 0, frame[2] },
			      9);
		buffer_append(&wire, frame + 4, frame[3]);
		turn(loop, &transport, text);
	}
	turn(loop, &transport, text);
	http2_free(http2);
	g_ptr_array_unref(streams);
	buffer_clear(&wire);
	loop_free(loop);
	return 0;
}
