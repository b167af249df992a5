#include "backend/share/ring.h"

#include <linux/virtio_ring.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

static struct {
	RingRegion region;
	char *memory;
} maps[RING_MAX_REGIONS];
static unsigned map_count;

bool ring_map_memory(const RingRegion *regions, const int *fds, unsigned count)
{
	for (; map_count > 0; map_count--)
		munmap(maps[map_count - 1].memory, maps[map_count - 1].region.size);
	for (; map_count < count; map_count++) {
		const RingRegion *region = &regions[map_count];
		maps[map_count].region = *region;
		maps[map_count].memory =
			mmap(NULL, region->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
			     fds[map_count], (off_t)region->offset);
		if (maps[map_count].memory == MAP_FAILED)
			return false;
	}
	return true;
}

/* Our address of @size bytes, or NULL if they are not all in one region. */
static void *locate(uint64_t address, uint64_t size, bool qemus)
{
	for (unsigned i = 0; i < map_count; i++) {
		const RingRegion *region = &maps[i].region;
		const uint64_t at =
			address - (qemus ? region->qemu_address : region->guest_address);
		if (at < region->size && size <= region->size - at)
			return maps[i].memory + at;
	}
	return NULL;
}

static void *locate_part(const Ring *ring, uint64_t address, size_t entry_size)
{
	const size_t header_size = 2 * sizeof(uint16_t);
	void *part = locate(address, header_size + ring->size * entry_size, true);
	return ring->kick_fd >= 0 && ring->size > 0 && (uintptr_t)part % entry_size % 4 == 0 ? part
											     : NULL;
}

static volatile struct vring_avail *available_part(const Ring *ring)
{
	return locate_part(ring, ring->available, sizeof(uint16_t));
}

static volatile struct vring_used *used_part(const Ring *ring)
{
	return locate_part(ring, ring->used, sizeof(struct vring_used_elem));
}

bool ring_pop(Ring *ring, uint16_t *head)
{
	const volatile struct vring_avail *available = available_part(ring);
	if (!available || available->idx == ring->next_available)
		return false;
	atomic_thread_fence(memory_order_acquire);
	*head = available->ring[ring->next_available++ % ring->size];
	return true;
}

static bool add_part(RingChain *chain, const struct vring_desc *descriptor)
{
	const bool is_output = descriptor->flags & VRING_DESC_F_WRITE;
	const int count = chain->input.count + chain->output.count;
	void *memory = locate(descriptor->addr, descriptor->len, false);
	if (!memory || count == RING_MAX_SIZE || (!is_output && chain->output.count > 0))
		return false;
	chain->parts[count] = (struct iovec){ memory, descriptor->len };
	(is_output ? &chain->output : &chain->input)->count++;
	chain->output.parts = chain->parts + chain->input.count;
	return true;
}

bool ring_read_chain(const Ring *ring, uint16_t head, RingChain *chain)
{
	struct vring_desc descriptor;
	size_t count = ring->size;
	const char *table = locate(ring->descriptors, count * sizeof descriptor, true);
	bool indirect = false;

	chain->input = chain->output = (Span){ chain->parts, 0 };
	for (size_t index = head; table && index < count;) {
		memcpy(&descriptor, table + index * sizeof descriptor, sizeof descriptor);
		/* Or the compiler might read the guest's copy again after ours was checked. */
		atomic_signal_fence(memory_order_seq_cst);
		if (descriptor.flags & VRING_DESC_F_INDIRECT) {
			table = indirect ? NULL : locate(descriptor.addr, descriptor.len, false);
			count = descriptor.len / sizeof descriptor;
			index = 0;
			indirect = true;
		} else if (!add_part(chain, &descriptor)) {
			return false;
		} else if (descriptor.flags & VRING_DESC_F_NEXT) {
			index = descriptor.next;
		} else {
			return true;
		}
	}
	return false;
}

void ring_push(Ring *ring, uint16_t head, size_t size)
{
	volatile struct vring_used *used = used_part(ring);
	if (!used)
		return;
	used->ring[ring->next_used % ring->size].id = head;
	used->ring[ring->next_used % ring->size].len = size;
	atomic_thread_fence(memory_order_release);
	used->idx = ++ring->next_used;
	ring->unannounced = true;
}

void ring_announce(Ring *ring)
{
	const volatile struct vring_avail *available = available_part(ring);
	atomic_thread_fence(memory_order_seq_cst);
	if (ring->unannounced && available && !(available->flags & VRING_AVAIL_F_NO_INTERRUPT))
		eventfd_write(ring->call_fd, 1);
	ring->unannounced = false;
}

void ring_want_kicks(const Ring *ring, bool wanted)
{
	volatile struct vring_used *used = used_part(ring);
	if (used)
		used->flags = wanted ? 0 : VRING_USED_F_NO_NOTIFY;
	atomic_thread_fence(memory_order_seq_cst);
}
