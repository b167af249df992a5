#include "core/gateway/websocket.h"

#include <glib.h>

enum {
	FINAL = 0x80,
	EXTENSIONS = 0x70,
	CONTROL = 0x08,
	MASKED = 0x80,
	MAX_SHORT = 125,
	LENGTH_IN_2 = 126,
	LENGTH_IN_8 = 127,
};

static void write_frame(uint8_t first_byte, Slice payload, Buffer *output)
{
	const size_t extra = payload.size <= MAX_SHORT ? 0 : payload.size <= UINT16_MAX ? 2 : 8;
	uint8_t head[10] = { first_byte, extra == 0   ? (uint8_t)payload.size
					 : extra == 2 ? LENGTH_IN_2
						      : LENGTH_IN_8 };
	for (size_t i = 0; i < extra; i++)
		head[1 + extra - i] = (uint8_t)((uint64_t)payload.size >> (8 * i));
	buffer_append(output, head, 2 + extra);
	http_write_slice(output, payload);
}

static HttpProgress read_frame_head(WebSocket *socket, Buffer *input)
{
	const uint8_t *head = (const uint8_t *)buffer_data(input);
	if (buffer_size(input) < 2)
		return HTTP_MORE;
	if (head[0] & EXTENSIONS || head[1] & MASKED || (head[0] & CONTROL && head[1] > MAX_SHORT))
		return HTTP_BAD;
	const size_t extra = head[1] == LENGTH_IN_8 ? 8 : head[1] == LENGTH_IN_2 ? 2 : 0;
	if (buffer_size(input) < 2 + extra)
		return HTTP_MORE;
	*socket = (WebSocket){ true, head[0], extra ? 0 : head[1] };
	for (size_t i = 0; i < extra; i++)
		socket->remaining = socket->remaining << 8 | head[2 + i];
	buffer_consume(input, 2 + extra);
	return HTTP_DONE;
}

/* A frame that has come in part goes on as a fragment, which a control frame may not be. */
static HttpProgress pass_payload(WebSocket *socket, Scrubber *scrubber, Buffer *input,
				 Buffer *output)
{
	const Slice piece = { buffer_data(input), MIN(buffer_size(input), socket->remaining) };
	const bool control = socket->first_byte & CONTROL;
	socket->in_frame = piece.size < socket->remaining;
	if (socket->in_frame && (control || piece.size == 0))
		return HTTP_MORE;

	auto_buffer Buffer clean = { 0 };
	const uint8_t first_byte = socket->first_byte & (socket->in_frame ? ~FINAL : ~0);
	if (control)
		scrubber_apply(scrubber, piece, &clean);
	else
		scrubber_feed(scrubber, piece, first_byte & FINAL, &clean);
	const size_t size = control ? MIN(buffer_size(&clean), MAX_SHORT) : buffer_size(&clean);
	write_frame(first_byte, (Slice){ buffer_data(&clean), size }, output);

	socket->first_byte &= FINAL;
	socket->remaining -= piece.size;
	buffer_consume(input, piece.size);
	return HTTP_DONE;
}

bool websocket_scrub(WebSocket *socket, Scrubber *scrubber, Buffer *input, Buffer *output)
{
	HttpProgress progress = HTTP_DONE;
	while (progress == HTTP_DONE)
		progress = socket->in_frame ? pass_payload(socket, scrubber, input, output)
					    : read_frame_head(socket, input);
	return progress != HTTP_BAD;
}
