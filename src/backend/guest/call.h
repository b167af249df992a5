/* One request from the host, from its arrival to its last reply. */
#pragma once

#include "backend/channel/protocol.h"
#include "backend/channel/stream.h"

typedef struct {
	Stream *stream;
	Message request;
	Buffer request_bytes; /* what @request points into */
	Buffer input;	      /* what followed the request */
	Buffer replies;
} Call;

/* Takes @call, and ends it, now or later, with call_done() or call_fail(). */
typedef void CallHandler(Call *call);

/* Reads a request from @stream and gives it to @handler. */
void call_accept(Stream *stream, CallHandler *handler);

/* Sends the last reply, with @name=@value unless @name is NULL, and then frees @call. */
void call_done(Call *call, const char *name, int64_t value);

/* The same for an error: the message, then errno's text. Returns false. */
bool call_fail(Call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
