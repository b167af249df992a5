/* IP addresses. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	ADDRESS_BITS = 128,
	ADDRESS_V4_OFFSET = 96, /* the bits before an IPv4 address */
	ADDRESS_TEXT_SIZE = INET6_ADDRSTRLEN,
};

/* IPv6, with IPv4 in its mapped form, so that one address has one value. */
typedef struct {
	uint8_t bytes[ADDRESS_BITS / 8];
} Address;

typedef struct {
	Address address;
	uint16_t port;
} Endpoint;

extern const Address address_loopback; /* 127.0.0.1 */

/* Reads dotted decimal, or IPv6 with no brackets. */
bool address_parse(Address *address, const char *text);
const char *address_format(const Address *address, char text[ADDRESS_TEXT_SIZE]);

/* From the four bytes of an IPv4 address. */
Address address_from_v4(const void *bytes);
bool address_is_v4(const Address *address);
bool address_equal(const Address *a, const Address *b);

/* The first @bits of @address, and zeros. */
Address address_mask(const Address *address, unsigned bits);

/*
 * Whether all addresses that share the first @bits of @address are loopback, link-local, private
 * or otherwise no part of the public internet.
 */
bool address_is_private(const Address *address, unsigned bits);
