/* One HTTP/1.1 request and its response, passed between two peers in both directions at once. */
#pragma once

#include "core/gateway/body.h"
#include "core/gateway/peer.h"
#include "core/match/host.h"

typedef enum {
	EXCHANGE_RUNNING,
	EXCHANGE_DONE,
	EXCHANGE_UPGRADED, /* from here on the peers speak WebSocket */
	EXCHANGE_BAD_REQUEST,
	EXCHANGE_BAD_RESPONSE,
	EXCHANGE_UNANSWERED, /* the server went away without a word */
} ExchangeResult;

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
} Exchange;

/* Notes what the request in @head asks for. */
void exchange_begin(Exchange *exchange, const HttpHead *head);

/* Writes that head for the server at @host, with @rest of its URL as the target. */
void exchange_write_request(const Exchange *exchange, const HttpHead *head, const Host *host,
			    Slice rest, Buffer *output);

/* Moves what it can between the peers' queues. */
ExchangeResult exchange_step(Exchange *exchange, Peer *client, Peer *server);

/* Answers for ourselves with plain @text. The client is kept only if its request was read whole. */
void exchange_answer(Exchange *exchange, int status, const char *text, Buffer *output);
