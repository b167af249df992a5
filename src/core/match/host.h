/* Destinations, the patterns that rules name them by, and an index of many patterns. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
	HOST_NAME_SIZE = 254,		     /* with the NUL */
	HOST_TEXT_SIZE = HOST_NAME_SIZE + 8, /* with brackets and a port */
};

/* IPv6, with IPv4 in its mapped form, so that one address has one value. */
typedef struct {
	uint8_t bytes[16];
} Address;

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

/* Writes "name:port" to @text and returns it. */
const char *host_format(const Host *host, char text[HOST_TEXT_SIZE]);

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

/* A lone "*" is read as "**", and "host.docker.internal" as "localhost", as in host_parse(). */
bool host_pattern_parse(HostPattern *pattern, const char *text, GError **error);

/* The one spelling of @pattern. */
char *host_pattern_format(const HostPattern *pattern);

/* The cost of a look-up follows the host's labels and the patterns that end like it. */
typedef struct HostIndex HostIndex;

HostIndex *host_index_new(void);
void host_index_free(HostIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostIndex, host_index_free)

void host_index_add(HostIndex *index, const HostPattern *pattern, const void *value);

typedef void HostVisitor(HostPatternKind kind, const void *value, void *data);

/* Visits each pattern that matches @host: "**", and ranges for an address or else names. */
void host_index_match(const HostIndex *index, const Host *host, HostVisitor *visit, void *data);

/* Visits each range that holds @address. */
void host_index_match_address(const HostIndex *index, const Address *address, uint16_t port,
			      HostVisitor *visit, void *data);
