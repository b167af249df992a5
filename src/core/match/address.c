#include "core/match/address.h"

#include <arpa/inet.h>
#include <string.h>

typedef struct {
	Address first;
	unsigned bits;
} Block;

#define V4_BLOCK(a, b, c, d, bits)                                                                 \
	{                                                                                          \
		{ { [10] = 0xff, 0xff, a, b, c, d } }, ADDRESS_V4_OFFSET + (bits)                  \
	}

const Address address_loopback = { { [10] = 0xff, 0xff, 127, 0, 0, 1 } };

static const Block all_v4 = V4_BLOCK(0, 0, 0, 0, 0);

static const Block private_blocks[] = {
	V4_BLOCK(0, 0, 0, 0, 8), /* Linux takes 0.0.0.0 for loopback */
	V4_BLOCK(10, 0, 0, 0, 8),
	V4_BLOCK(100, 64, 0, 0, 10), /* carrier NAT, and mesh VPNs */
	V4_BLOCK(127, 0, 0, 0, 8),
	V4_BLOCK(168, 63, 129, 16, 32), /* Azure's services for the machine itself */
	V4_BLOCK(169, 254, 0, 0, 16),
	V4_BLOCK(172, 16, 0, 0, 12),
	V4_BLOCK(192, 0, 0, 0, 24),
	V4_BLOCK(192, 168, 0, 0, 16),
	V4_BLOCK(198, 18, 0, 0, 15),
	V4_BLOCK(224, 0, 0, 0, 3),		   /* multicast, reserved, broadcast */
	{ { { 0 } }, 96 },			   /* ::, ::1 and ::a.b.c.d */
	{ { { 0, 0x64, 0xff, 0x9b, 0, 1 } }, 48 }, /* a site's own NAT64 */
	{ { { 0xfc } }, 7 },			   /* unique local */
	{ { { 0xfe, 0x80 } }, 9 },		   /* link-local and site-local */
	{ { { 0xff } }, 8 },			   /* multicast */
};

/* NAT64 and 6to4, whose prefixes are followed by the IPv4 address that they lead to. */
static const Block translated_blocks[] = {
	{ { { 0, 0x64, 0xff, 0x9b } }, 96 },
	{ { { 0x20, 0x02 } }, 16 },
};

Address address_from_v4(const void *bytes)
{
	Address address = all_v4.first;
	memcpy(address.bytes + ADDRESS_V4_OFFSET / 8, bytes, sizeof(struct in_addr));
	return address;
}

bool address_is_v4(const Address *address)
{
	return memcmp(address, &all_v4.first, ADDRESS_V4_OFFSET / 8) == 0;
}

bool address_equal(const Address *a, const Address *b)
{
	return memcmp(a, b, sizeof *a) == 0;
}

bool address_parse(Address *address, const char *text)
{
	struct in_addr v4;
	if (inet_pton(AF_INET, text, &v4) != 1)
		return inet_pton(AF_INET6, text, address) == 1;
	*address = address_from_v4(&v4);
	return true;
}

const char *address_format(const Address *address, char text[ADDRESS_TEXT_SIZE])
{
	if (address_is_v4(address))
		return inet_ntop(AF_INET, address->bytes + ADDRESS_V4_OFFSET / 8, text,
				 ADDRESS_TEXT_SIZE);
	return inet_ntop(AF_INET6, address, text, ADDRESS_TEXT_SIZE);
}

Address address_mask(const Address *address, unsigned bits)
{
	Address masked = { 0 };
	memcpy(&masked, address, bits / 8);
	if (bits % 8)
		masked.bytes[bits / 8] = address->bytes[bits / 8] & (uint8_t)(0xff00U >> bits % 8);
	return masked;
}

static bool block_holds(const Block *block, const Address *address, unsigned bits)
{
	const Address masked = address_mask(address, block->bits);
	return bits >= block->bits && address_equal(&masked, &block->first);
}

static bool in_private_block(const Address *address, unsigned bits)
{
	for (size_t i = 0; i < sizeof private_blocks / sizeof *private_blocks; i++)
		if (block_holds(&private_blocks[i], address, bits))
			return true;
	return false;
}

bool address_is_private(const Address *address, unsigned bits)
{
	for (size_t i = 0; i < sizeof translated_blocks / sizeof *translated_blocks; i++) {
		const Block *block = &translated_blocks[i];
		if (block_holds(block, address, bits)) {
			const Address v4 = address_from_v4(address->bytes + block->bits / 8);
			return in_private_block(&v4, ADDRESS_V4_OFFSET + bits - block->bits);
		}
	}
	return in_private_block(address, bits);
}
