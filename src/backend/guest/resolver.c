#include "backend/guest/resolver.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "backend/channel/protocol.h"

/* 198.19.0.0/16, in the range that RFC 2544 keeps off the Internet. */
#define PLACEHOLDERS 0xc6130000U

enum {
	SLOTS = 65536,
	/* Past this many neighbours a new name replaces an old one, and so memory is bounded. */
	PROBES = 16,
	TIME_TO_LIVE_S = 60,
};

typedef struct __attribute__((packed)) {
	uint16_t name, type, class;
	uint32_t time_to_live;
	uint16_t size;
	in_addr_t address;
} Answer;

static char *names[SLOTS];
static Watch server;

/* By hash, so that a name mostly has the same address after a restart. */
static in_addr_t placeholder_for(const char *name)
{
	uint32_t hash = 2166136261U;
	for (const char *at = name; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 16777619U;

	uint32_t slot = (hash ^ hash >> 16) % SLOTS;
	for (int probe = 1; probe < PROBES && names[slot] && strcmp(names[slot], name) != 0;
	     probe++)
		slot = (slot + 1) % SLOTS;
	free(names[slot]);
	names[slot] = strdup(name);
	return htonl(PLACEHOLDERS | slot);
}

const char *resolver_name(struct in_addr address)
{
	const uint32_t value = ntohl(address.s_addr);
	return value - PLACEHOLDERS < SLOTS ? names[value - PLACEHOLDERS] : NULL;
}

static bool is_within(const char *name, const char *domain)
{
	const char *dot = strrchr(name, '.');
	return strcmp(dot ? dot + 1 : name, domain) == 0;
}

static in_addr_t address_for(const char *name)
{
	if (strcmp(name, GUEST_PROXY_HOST) == 0)
		return inet_addr(GUEST_GATEWAY_ADDRESS);
	return is_within(name, "localhost") ? htonl(INADDR_LOOPBACK) : placeholder_for(name);
}

/* Reads the question's name into @name. Returns the offset just past it, or 0 for a bad one. */
static size_t read_name(const uint8_t *query, size_t size, char name[NS_MAXCDNAME])
{
	size_t at = NS_HFIXEDSZ;
	size_t length = 0;

	for (size_t label; at < size && (label = query[at++]) > 0; name[length++] = '.') {
		if (label > NS_MAXLABEL || at + label > size || length + label >= NS_MAXCDNAME)
			return 0;
		for (; label > 0; label--, at++) {
			if (!isalnum(query[at]) && query[at] != '-' && query[at] != '_')
				return 0;
			name[length++] = (char)tolower(query[at]);
		}
	}
	name[length ? length - 1 : 0] = '\0';
	return length > 0 && at + NS_QFIXEDSZ <= size ? at : 0;
}

/* Turns the query into its response, and returns that size. */
static size_t respond(uint8_t *packet, size_t size)
{
	HEADER *header = (HEADER *)packet;
	char name[NS_MAXCDNAME];
	const size_t type_at = read_name(packet, size, name);
	*header = (HEADER){ .id = header->id, .qr = 1, .aa = 1, .rd = header->rd, .ra = 1 };
	if (type_at == 0) {
		header->rcode = ns_r_formerr;
		return NS_HFIXEDSZ;
	}
	size = type_at + NS_QFIXEDSZ;
	header->qdcount = htons(1);
	if (is_within(name, "arpa") || is_within(name, "invalid")) {
		header->rcode = ns_r_nxdomain;
	} else if (packet[type_at] == 0 && packet[type_at + 1] == ns_t_a) {
		const Answer answer = { htons(NS_CMPRSFLGS << 8 | NS_HFIXEDSZ),
					htons(ns_t_a),
					htons(ns_c_in),
					htonl(TIME_TO_LIVE_S),
					htons(sizeof(in_addr_t)),
					address_for(name) };
		header->ancount = htons(1);
		memcpy(packet + size, &answer, sizeof answer);
		size += sizeof answer;
	}
	return size;
}

static void serve(void *data, uint32_t events)
{
	union {
		HEADER header;
		uint8_t bytes[NS_PACKETSZ];
	} packet;
	struct sockaddr_storage client;
	socklen_t client_size = sizeof client;

	const ssize_t size = recvfrom(server.fd, &packet, sizeof packet, 0,
				      (struct sockaddr *)&client, &client_size);
	if (size >= NS_HFIXEDSZ && !packet.header.qr)
		sendto(server.fd, &packet, respond(packet.bytes, (size_t)size), 0,
		       (struct sockaddr *)&client, client_size);
}

bool resolver_start(Loop *loop)
{
	const struct sockaddr_in address = { AF_INET,
					     htons(NS_DEFAULTPORT),
					     { inet_addr(GUEST_GATEWAY_ADDRESS) } };
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	server.run = serve;
	return fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
	       watch_start(&server, loop, fd, EPOLLIN);
}
