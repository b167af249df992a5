/* One HTTP/1.1 request and its response, passed between two peers in both directions at once. */
#pragma once

#include "core/gateway/body.h"
#include "core/gateway/peer.h"
#include "core/gateway/websocket.h"
#include "core/secret/credentials.h"

typedef enum {
	EXCHANGE_RUNNING,
	EXCHANGE_DONE,
	EXCHANGE_UPGRADED, /* from here on the peers speak WebSocket */
	EXCHANGE_BAD_REQUEST,
	EXCHANGE_BAD_RESPONSE,
	EXCHANGE_UNANSWERED, /* the server went away without a word */
} ExchangeResult;

/* A message that is kept back until its body is whole. */
typedef struct {
	Buffer head; /* without its framing; empty when none is held */
	Buffer content;
	int status;
} Held;

typedef struct {
	Body request;
	Body response;
	bool head_only;
	bool old_client;
	bool wants_websocket;
	int status; /* 0 until the head of the final response is passed on */
	bool keep_client;
	bool keep_server;
	bool half_closed;
	const char *problem;

	/* These two are the exchange's own, or NULL. */
	Injection *injection;
	Scrubber *scrubber;
	bool scrubs_errors_only;
	bool upgraded; /* but its frames are scrubbed, so the exchange goes on */
	WebSocket frames;

	Held held_request; /* these are for a token endpoint */
	Held held_response;
} Exchange;

/* How a request is to be addressed. */
typedef struct {
	const Host *host;
	bool secure;
	Slice authority;	 /* the client's own spelling of @host; or empty */
	Slice rest;		 /* of the URL */
	bool for_proxy;		 /* the target is the whole URL */
	const char *proxy_basic; /* that proxy's Basic credentials, or NULL */
} Addressing;

/* Notes what the request in @head asks for. @exchange is zeroed or cleared. */
void exchange_begin(Exchange *exchange, const HttpHead *head);

/* Frees what @exchange owns. */
void exchange_clear(Exchange *exchange);

/* Writes that head for the server, with the injection if there is one. False if that is unusable.
 */
bool exchange_write_request(Exchange *exchange, const HttpHead *head, const Addressing *to,
			    Buffer *output);

/* Moves what it can between the peers' queues. */
ExchangeResult exchange_step(Exchange *exchange, Peer *client, Peer *server);

/* Answers for ourselves with plain @text. The client is kept only if its request was read whole. */
void exchange_answer(Exchange *exchange, int status, const char *text, Buffer *output);

/* The text of the answer that tells a client of @failure. */
char *exchange_explain(const char *failure);
