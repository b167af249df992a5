#include "core/gateway/body.h"

#include <glib.h>
#include <string.h>

enum {
	MAX_CHUNK_LINE = 4096,
	MAX_CHUNK_DIGITS = 16,
};

Body body_after(const HttpHead *head, BodyState otherwise)
{
	if (head->chunked)
		return (Body){ .state = BODY_CHUNK_SIZE, .write_chunks = true };
	if (head->has_length)
		return (Body){ .state = head->length > 0 ? BODY_COUNTED : BODY_ENDED,
			       .remaining = head->length };
	return (Body){ .state = otherwise };
}

Body body_of_response(const HttpHead *head, bool head_only)
{
	const bool empty = head_only || head->status == 204 || head->status == 304;
	return empty ? (Body){ 0 } : body_after(head, BODY_UNTIL_CLOSE);
}

void body_write_framing(const Body *body, const HttpHead *head, Buffer *output)
{
	if (body->write_chunks) {
		http_write(output, "Transfer-Encoding: chunked\r\n");
	} else if (head->has_length && !body->scrubber) {
		http_write(output, "Content-Length: ");
		http_write_number(output, head->length, 10);
		http_write(output, "\r\n");
	}
}

static HttpProgress refuse(Body *body, const char *problem)
{
	body->problem = problem;
	return HTTP_BAD;
}

void body_write_piece(Slice content, bool as_chunk, Buffer *output)
{
	if (content.size == 0)
		return;
	if (as_chunk) {
		http_write_number(output, content.size, 16);
		http_write(output, "\r\n");
	}
	http_write_slice(output, content);
	if (as_chunk)
		http_write(output, "\r\n");
}

static void write_content(const Body *body, Slice content, bool last, Buffer *output)
{
	auto_buffer Buffer clean = { 0 };
	if (body->scrubber)
		scrubber_feed(body->scrubber, content, last, &clean);
	body_write_piece(body->scrubber ? slice_of(&clean) : content, body->write_chunks, output);
}

static void move_content(Body *body, Buffer *input, size_t size, Buffer *output)
{
	write_content(body, (Slice){ buffer_data(input), size }, false, output);
	buffer_consume(input, size);
	body->total += size;
}

static void end_content(Body *body, const HttpHead *trailers, Buffer *output)
{
	body->state = BODY_ENDED;
	write_content(body, slice_from(""), true, output);
	if (body->write_chunks)
		http_write(output, "0\r\n");
	else if (!(output = body->trailers))
		return;
	const size_t start = buffer_size(output);
	if (trailers)
		http_write_fields(output, trailers);
	if (body->scrubber)
		scrubber_apply_to_tail(body->scrubber, output, start);
	http_write(output, "\r\n");
}

/* Each step below gives HTTP_DONE when it has used some of @input, which is not empty. */

static HttpProgress read_counted(Body *body, Buffer *input, Buffer *output, BodyState next)
{
	const size_t size = (size_t)MIN(body->remaining, buffer_size(input));
	move_content(body, input, size, output);
	body->remaining -= size;
	if (body->remaining == 0 && next == BODY_ENDED)
		end_content(body, NULL, output);
	else if (body->remaining == 0)
		body->state = next;
	return HTTP_DONE;
}

static HttpProgress read_chunk_size(Body *body, Buffer *input)
{
	const char *line = buffer_data(input);
	const size_t size = MIN(buffer_size(input), (size_t)MAX_CHUNK_LINE);
	const char *end = memchr(line, '\n', size);
	if (!end)
		return size < MAX_CHUNK_LINE ? HTTP_MORE : refuse(body, "a chunk line is too long");

	const char *at = line;
	for (; g_ascii_isxdigit(*at) && at - line < MAX_CHUNK_DIGITS; at++)
		body->remaining = body->remaining << 4 | (uint64_t)g_ascii_xdigit_value(*at);
	if (at == line || end[-1] != '\r')
		return refuse(body, "a chunk's size is malformed");
	while (*at == ' ' || *at == '\t')
		at++;
	const Slice extensions = { at, (size_t)(end - 1 - at) };
	if (extensions.size > 0 && (*at != ';' || !http_is_text(extensions)))
		return refuse(body, "a chunk's size is malformed");

	body->state = body->remaining > 0 ? BODY_CHUNK_DATA : BODY_TRAILERS;
	buffer_consume(input, (size_t)(end + 1 - line));
	return HTTP_DONE;
}

static HttpProgress read_chunk_end(Body *body, Buffer *input)
{
	if (buffer_size(input) < 2)
		return HTTP_MORE;
	if (memcmp(buffer_data(input), "\r\n", 2) != 0)
		return refuse(body, "a chunk does not end where its size says");
	buffer_consume(input, 2);
	body->state = BODY_CHUNK_SIZE;
	return HTTP_DONE;
}

static HttpProgress read_trailers(Body *body, Buffer *input, Buffer *output)
{
	HttpHead trailers;
	const HttpProgress progress =
		http_parse_head(&trailers, HTTP_TRAILERS, input, &body->scanned);
	body->problem = trailers.problem;
	if (progress == HTTP_DONE) {
		end_content(body, &trailers, output);
		buffer_consume(input, trailers.size);
	}
	return progress;
}

static HttpProgress step(Body *body, Buffer *input, Buffer *output)
{
	switch (body->state) {
	case BODY_COUNTED:
		return read_counted(body, input, output, BODY_ENDED);
	case BODY_CHUNK_SIZE:
		return read_chunk_size(body, input);
	case BODY_CHUNK_DATA:
		return read_counted(body, input, output, BODY_CHUNK_END);
	case BODY_CHUNK_END:
		return read_chunk_end(body, input);
	case BODY_TRAILERS:
		return read_trailers(body, input, output);
	default:
		move_content(body, input, buffer_size(input), output);
		return HTTP_DONE;
	}
}

HttpProgress body_forward(Body *body, Buffer *input, bool closed, Buffer *output)
{
	HttpProgress progress = HTTP_DONE;
	while (progress == HTTP_DONE && body->state != BODY_ENDED && buffer_size(input) > 0)
		progress = step(body, input, output);
	if (progress == HTTP_BAD)
		return HTTP_BAD;

	if (closed && body->state == BODY_UNTIL_CLOSE)
		end_content(body, NULL, output);
	if (body->state == BODY_ENDED)
		return HTTP_DONE;
	return closed ? refuse(body, "the body was cut short") : HTTP_MORE;
}
