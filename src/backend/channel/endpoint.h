/* Listening and dialling on this machine, by TCP, UDP or a Unix socket. Failures set errno. */
#pragma once

#include <sys/socket.h>

#include "backend/channel/stream.h"

typedef struct {
	struct sockaddr_storage address;
	socklen_t size;
	bool udp;
} Endpoint;

/* @address is an IPv4 or IPv6 address, or the absolute path of a socket. */
bool endpoint_parse(Endpoint *endpoint, const char *address, unsigned port, bool udp);

/*
 * Fails at once if nobody listens on a loopback port. For UDP, the stream holds each datagram after
 * its size in two bytes, and ends after a minute with none.
 */
Stream *endpoint_dial(Loop *loop, const Endpoint *endpoint);

typedef struct Listener Listener;

/* Takes @stream: a connection or, for UDP, all that passes with one sender. */
typedef void ListenerAccept(Stream *stream, void *data);

Listener *listener_new(Loop *loop, const Endpoint *endpoint, ListenerAccept *accept, void *data);
unsigned listener_port(const Listener *listener);

/* Connections that it accepted stay open. */
void listener_free(Listener *listener);
