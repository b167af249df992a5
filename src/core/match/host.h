/* Destinations, and the patterns that rules name them by. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "core/match/address.h"

#define HOST_LOCALHOST "localhost"
#define HOST_LOOPBACK_ALIAS "host.docker.internal"

enum {
	HOST_NAME_SIZE = 254,		     /* with the NUL */
	HOST_TEXT_SIZE = HOST_NAME_SIZE + 8, /* with brackets and a port */
};

typedef struct {
	char name[HOST_NAME_SIZE]; /* lower case, with no final dot; or the address as text */
	uint16_t port;
	bool is_address;
	Address address;
} Host;

/*
 * Reads the @size bytes of NAME, IPV4 or [IPV6], with :PORT unless there is a @default_port. Names
 * that a resolver would take for an address, such as "127.1" or "0x7f000001", are refused.
 */
bool host_parse(Host *host, const char *text, size_t size, uint16_t default_port);

/* Whether @host is this machine, which a guest knows as HOST_LOOPBACK_ALIAS. */
bool host_is_localhost(const Host *host);

/* Writes "name:port" to @text and returns it. */
const char *host_format(const Host *host, char text[HOST_TEXT_SIZE]);
const char *host_join(const char *name, uint16_t port, char text[HOST_TEXT_SIZE]);

typedef enum {
	PATTERN_NAME,  /* example.com */
	PATTERN_GLOB,  /* *.example.com, **.example.com, api[12].example.com */
	PATTERN_RANGE, /* 192.0.2.7, 192.0.2.0/24 */
	PATTERN_ALL,   /* ** */
} HostPatternKind;

typedef struct {
	HostPatternKind kind;
	char name[HOST_NAME_SIZE]; /* of a name or glob */
	uint16_t port;		   /* 0 for any */
	Address address;	   /* of a range, with @bits of 128 fixed */
	unsigned bits;
} HostPattern;

/* A lone "*" is read as "**", and HOST_LOOPBACK_ALIAS as "localhost", as in host_parse(). */
bool host_pattern_parse(HostPattern *pattern, const char *text, GError **error);

/* The one spelling of @pattern. */
char *host_pattern_format(const HostPattern *pattern);

/* Whether @pattern names localhost, or only private addresses. */
bool host_pattern_is_private(const HostPattern *pattern);

/* A host that stands for all that @pattern covers: it has port 0 for any, and keeps wildcards. */
Host host_pattern_sample(const HostPattern *pattern);
