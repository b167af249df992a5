#include "backend/channel/call.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	READ_SIZE = 16 * 1024,
};

typedef struct {
	Call call;
	size_t limit;
	CallHandler *handler;
} Arrival;

Stream *call_steal_stream(Call *call)
{
	Stream *stream = call->stream;
	buffer_clear(&call->request_bytes);
	buffer_clear(&call->input);
	buffer_clear(&call->replies);
	free(call);
	return stream;
}

static void read_request(void *data)
{
	Arrival *arrival = data;
	Call *call = &arrival->call;
	Buffer *bytes = &call->request_bytes;

	MessageState state = MESSAGE_PARTIAL;
	while ((state = message_take(bytes, &call->request)) == MESSAGE_PARTIAL &&
	       buffer_size(bytes) <= arrival->limit) {
		const ssize_t count = stream_read_into(call->stream, bytes, READ_SIZE);
		if (count < 0 && errno == EAGAIN)
			return;
		if (count <= 0)
			break;
	}
	if (state != MESSAGE_WHOLE) {
		stream_close(call_steal_stream(call));
		return;
	}
	buffer_append(&call->input, buffer_data(bytes), buffer_size(bytes));
	stream_set_handler(call->stream, NULL, NULL);
	arrival->handler(call);
}

void call_accept(Stream *stream, size_t limit, CallHandler *handler, void *data)
{
	Arrival *arrival = allocate(sizeof *arrival);
	arrival->call.stream = stream;
	arrival->call.data = data;
	arrival->limit = limit;
	arrival->handler = handler;
	stream_set_handler(stream, read_request, arrival);
}

static void send_last_replies(void *data)
{
	Call *call = data;
	if (!stream_write_from(call->stream, &call->replies) || buffer_size(&call->replies) == 0)
		stream_close(call_steal_stream(call));
}

void call_finish(Call *call)
{
	stream_set_handler(call->stream, send_last_replies, call);
}

void call_done(Call *call, const char *name, int64_t value)
{
	Buffer fields = { 0 };
	if (name)
		fields_add_number(&fields, name, value);
	message_append_fields(&call->replies, REPLY_DONE, &fields);
	call_finish(call);
}

bool call_fail(Call *call, const char *format, ...)
{
	const char *cause = strerror(errno);
	char what[PATH_MAX];
	va_list args;
	va_start(args, format);
	vsnprintf(what, sizeof what, format, args);
	va_end(args);

	char text[PATH_MAX + 128];
	snprintf(text, sizeof text, "%s: %s", what, cause);
	message_append(&call->replies, REPLY_ERROR, text, strlen(text));
	call_finish(call);
	return false;
}
