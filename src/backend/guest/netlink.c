#include "backend/guest/netlink.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void append(Netlink *link, const void *data, size_t size)
{
	buffer_append(&link->bytes, data, size);
	buffer_append(&link->bytes, "\0\0\0", -size % NLMSG_ALIGNTO);
	struct nlmsghdr *message = (void *)(buffer_data(&link->bytes) + link->message);
	message->nlmsg_len = (uint32_t)(buffer_size(&link->bytes) - link->message);
}

void netlink_begin(Netlink *link, uint16_t type, uint16_t flags, const void *header, size_t size)
{
	const struct nlmsghdr message = { .nlmsg_type = type,
					  .nlmsg_flags = flags | NLM_F_REQUEST };
	link->message = buffer_size(&link->bytes);
	link->acknowledged += (flags & NLM_F_ACK) != 0;
	append(link, &message, sizeof message);
	append(link, header, size);
}

void netlink_put(Netlink *link, uint16_t type, const void *data, size_t size)
{
	const struct nlattr attribute = { (uint16_t)(sizeof attribute + size), type };
	append(link, &attribute, sizeof attribute);
	append(link, data, size);
}

void netlink_put_string(Netlink *link, uint16_t type, const char *text)
{
	netlink_put(link, type, text, strlen(text) + 1);
}

void netlink_put_be32(Netlink *link, uint16_t type, uint32_t value)
{
	netlink_put(link, type, &(uint32_t){ htonl(value) }, sizeof value);
}

void netlink_nest(Netlink *link, uint16_t type)
{
	link->nests[link->depth++] = buffer_size(&link->bytes);
	netlink_put(link, type | NLA_F_NESTED, NULL, 0);
}

void netlink_unnest(Netlink *link)
{
	const size_t start = link->nests[--link->depth];
	struct nlattr *attribute = (void *)(buffer_data(&link->bytes) + start);
	attribute->nla_len = (uint16_t)(buffer_size(&link->bytes) - start);
}

bool netlink_send(Netlink *link, int protocol)
{
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
	int cause =
		send(fd, buffer_data(&link->bytes), buffer_size(&link->bytes), 0) < 0 ? errno : 0;

	for (unsigned i = 0; cause == 0 && i < link->acknowledged; i++) {
		struct {
			struct nlmsghdr message;
			struct nlmsgerr result;
		} answer;
		cause = recv(fd, &answer, sizeof answer, MSG_DONTWAIT) < 0 ? errno
									   : -answer.result.error;
	}
	close(fd);
	buffer_clear(&link->bytes);
	*link = (Netlink){ 0 };
	errno = cause;
	return cause == 0;
}
