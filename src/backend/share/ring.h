/* A split virtqueue in the guest's memory. A guest that breaks its rules gets no more from it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backend/share/span.h"

enum {
	RING_MAX_REGIONS = 8,
	RING_MAX_SIZE = 1024, /* also the most pieces of one request */
};

/* A part of the guest's memory, as vhost-user describes it. */
typedef struct {
	uint64_t guest_address;
	uint64_t size;
	uint64_t qemu_address;
	uint64_t offset; /* in its file */
} RingRegion;

typedef struct {
	unsigned size;
	uint64_t descriptors, available, used; /* QEMU's addresses */
	uint16_t next_available, next_used;
	int kick_fd; /* -1 while the ring is stopped */
	int call_fd;
	bool unannounced;
} Ring;

/* One request. It is valid until the memory is next mapped. */
typedef struct {
	Span input;
	Span output;
	struct iovec parts[RING_MAX_SIZE];
} RingChain;

/* Replaces the map of the guest's memory. */
bool ring_map_memory(const RingRegion *regions, const int *fds, unsigned count);

/* Takes the number of the next request, if there is one. */
bool ring_pop(Ring *ring, uint16_t *head);

/* False if that request is malformed. */
bool ring_read_chain(const Ring *ring, uint16_t head, RingChain *chain);

/* Hands a request back with @size bytes of output. ring_announce() then interrupts the guest. */
void ring_push(Ring *ring, uint16_t head, size_t size);
void ring_announce(Ring *ring);

/* Whether the guest is to kick for new requests. Pop again after turning that on. */
void ring_want_kicks(const Ring *ring, bool wanted);
