#include "backend/share/vhost.h"

#include <linux/vhost_types.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/files.h"

/* With none of the optional protocol features, these are all that QEMU sends. */
typedef enum {
	GET_FEATURES = 1,
	SET_FEATURES,
	SET_OWNER,
	RESET_OWNER,
	SET_MEMORY,
	SET_RING_SIZE = 8,
	SET_RING_ADDRESSES,
	SET_RING_BASE,
	GET_RING_BASE,
	SET_RING_KICK,
	SET_RING_CALL,
	SET_RING_ERROR,
	GET_PROTOCOL_FEATURES,
	SET_PROTOCOL_FEATURES,
	SET_RING_ENABLED = 18,
} Kind;

enum {
	REPLY_FLAGS = 1 | 4, /* version 1, and "this is a reply" */
	RING_INDEX_MASK = 0xff,
	HAS_PROTOCOL_FEATURES = 1 << 30, /* QEMU 7 takes a server without it to have no memory */
};

typedef struct {
	struct {
		uint32_t kind, flags, size;
	} header;
	union {
		uint64_t number;
		struct vhost_vring_state state;
		struct vhost_vring_addr addresses;
		struct {
			uint32_t count;
			RingRegion regions[RING_MAX_REGIONS];
		} memory;
	} body;
	int fds[RING_MAX_REGIONS];
} Order;

static bool read_order(int socket, Order *order)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof order->fds)];
	} control;
	struct msghdr message = { .msg_iov =
					  &(struct iovec){ &order->header, sizeof order->header },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof control };

	memset(order->fds, -1, sizeof order->fds);
	if (recvmsg(socket, &message, MSG_WAITALL) != sizeof order->header)
		return false;
	const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
	if (rights && rights->cmsg_type == SCM_RIGHTS)
		memcpy(order->fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	const size_t size = order->header.size;
	return size == 0 || (size <= sizeof order->body &&
			     recv(socket, &order->body, size, MSG_WAITALL) == (ssize_t)size);
}

static bool reply(int socket, Order *order)
{
	order->header.flags = REPLY_FLAGS;
	order->header.size = sizeof order->body.number;
	return fd_write_all(socket, &order->header, sizeof order->header) &&
	       fd_write_all(socket, &order->body, order->header.size);
}

static bool set_up_ring(int socket, Order *order, Ring *ring)
{
	switch (order->header.kind) {
	case SET_RING_SIZE:
		ring->size = order->body.state.num;
		return ring->size <= RING_MAX_SIZE;
	case SET_RING_ADDRESSES:
		ring->descriptors = order->body.addresses.desc_user_addr;
		ring->available = order->body.addresses.avail_user_addr;
		ring->used = order->body.addresses.used_user_addr;
		return true;
	case SET_RING_BASE:
		ring->next_available = ring->next_used = order->body.state.num;
		return true;
	case GET_RING_BASE:
		fd_clear(&ring->kick_fd);
		order->body.state.num = ring->next_available;
		return reply(socket, order);
	case SET_RING_KICK:
		fd_clear(&ring->kick_fd);
		ring->kick_fd = g_steal_fd(&order->fds[0]);
		/* The guest may have kicked before. */
		eventfd_write(ring->kick_fd, 1);
		return true;
	case SET_RING_CALL:
		fd_clear(&ring->call_fd);
		ring->call_fd = g_steal_fd(&order->fds[0]);
		/* QEMU does not wait for us, so an interrupt may have gone to the old one. */
		eventfd_write(ring->call_fd, 1);
		return true;
	default:
		return order->header.kind == SET_RING_ERROR ||
		       order->header.kind == SET_RING_ENABLED;
	}
}

static bool obey(int socket, Order *order, Ring rings[VHOST_RINGS])
{
	const unsigned index = order->body.state.index & RING_INDEX_MASK;

	switch (order->header.kind) {
	case GET_FEATURES:
		order->body.number = 1ULL << VIRTIO_F_VERSION_1 | 1 << VIRTIO_RING_F_INDIRECT_DESC |
				     HAS_PROTOCOL_FEATURES;
		return reply(socket, order);
	case GET_PROTOCOL_FEATURES:
		order->body.number = 0;
		return reply(socket, order);
	case SET_PROTOCOL_FEATURES:
	case SET_FEATURES:
	case SET_OWNER:
	case RESET_OWNER:
		return true;
	case SET_MEMORY:
		return order->body.memory.count <= RING_MAX_REGIONS &&
		       ring_map_memory(order->body.memory.regions, order->fds,
				       order->body.memory.count);
	default:
		return index < VHOST_RINGS && set_up_ring(socket, order, &rings[index]);
	}
}

bool vhost_receive(int socket, Ring rings[VHOST_RINGS])
{
	Order order = { 0 };
	const bool obeyed = read_order(socket, &order) && obey(socket, &order, rings);
	for (size_t i = 0; i < G_N_ELEMENTS(order.fds); i++)
		fd_clear(&order.fds[i]);
	return obeyed;
}
