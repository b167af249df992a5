/* Builds netlink messages. Debian has no static libmnl, and kitbox-init needs only this much. */
#pragma once

#include <linux/netlink.h>
#include <stdbool.h>
#include <stdint.h>

#include "backend/channel/buffer.h"

typedef struct {
	Buffer bytes;
	size_t message;	 /* where the current one starts */
	size_t nests[8]; /* where the open nested attributes start */
	unsigned depth;
	unsigned acknowledged; /* how many messages ask to be */
} Netlink;

/* Starts a request with its family's own @header. */
void netlink_begin(Netlink *link, uint16_t type, uint16_t flags, const void *header, size_t size);

void netlink_put(Netlink *link, uint16_t type, const void *data, size_t size);
void netlink_put_string(Netlink *link, uint16_t type, const char *text);
void netlink_put_be32(Netlink *link, uint16_t type, uint32_t value);
void netlink_nest(Netlink *link, uint16_t type);
void netlink_unnest(Netlink *link);

/* Sends all that was built, and clears it. False, with errno, if the kernel refused any of it. */
bool netlink_send(Netlink *link, int protocol);
