/* The serving end of a call, from the arrival of its request to its last reply. */
#pragma once

#include "backend/channel/protocol.h"
#include "backend/channel/stream.h"

typedef struct {
	Stream *stream;
	Message request;
	Buffer request_bytes; /* what @request points into */
	Buffer input;	      /* what followed the request */
	Buffer replies;
	void *data; /* as given to call_accept() */
} Call;

/* Takes @call, and ends it, now or later, with one of the functions below. */
typedef void CallHandler(Call *call);

/* Reads a request from @stream and gives it to @handler. One above @limit bytes is dropped. */
void call_accept(Stream *stream, size_t limit, CallHandler *handler, void *data);

/* Frees @call and returns its stream, which is then the caller's. */
Stream *call_steal_stream(Call *call);

/* Sends what is in the replies, and then frees @call. */
void call_finish(Call *call);

/* Finishes with REPLY_DONE, which has @name=@value unless @name is NULL. */
void call_done(Call *call, const char *name, int64_t value);

/* Finishes with REPLY_ERROR: the message, then errno's text. Returns false. */
bool call_fail(Call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
