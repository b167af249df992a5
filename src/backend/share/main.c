/*
 * kitbox-share: the virtiofs server of one microVM. Only virtiofs_start() starts it, confined, as
 * `kitbox-share ROOT [ro|rw PATH]...`, with QEMU's vhost-user socket as descriptor 3.
 */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/share/freshness.h"
#include "backend/share/fuse.h"
#include "backend/share/guard.h"
#include "backend/share/lookout.h"
#include "backend/share/notices.h"
#include "backend/share/operations.h"
#include "backend/share/vhost.h"

enum {
	CHORES_EVERY_US = 4000,
	MOST_SPARE_FDS = 1024,
	SOCKET_FD = 3,
};

static Ring rings[VHOST_RINGS];
static int inotify;

/* The guest's wait for notices. */
static Ring *waiting_ring;
static uint16_t waiting_head;

static void serve(Ring *ring, uint16_t head)
{
	static RingChain chain;
	const ssize_t size =
		ring_read_chain(ring, head, &chain) ? fuse_serve(chain.input, chain.output) : 0;
	if (size == FUSE_LATER && !waiting_ring) {
		waiting_ring = ring;
		waiting_head = head;
		return;
	}
	ring_push(ring, head, MAX(size, 0));
	if (ring != &rings[VHOST_FORGETS])
		ring_announce(ring);
	inodes_tidy();
}

/* Serves at most a ring's worth, so that a busy guest delays no notice. False if it was empty. */
static bool drain(Ring *ring)
{
	unsigned count = 0;
	for (uint16_t head = 0; count < ring->size && ring_pop(ring, &head); count++)
		serve(ring, head);
	ring_announce(ring);
	return count > 0;
}

/*
 * Nobody waits for a FORGET or for an event, and most writes of the guest's cause one. So while
 * they keep coming they are taken in batches, with no kick, interrupt or wake-up for each. Returns
 * when to do so next, or 0 to wait for one.
 */
static int64_t do_chores(void)
{
	Ring *forgets = &rings[VHOST_FORGETS];
	ring_want_kicks(forgets, true);
	const bool forgot = drain(forgets);
	if (!freshness_read_events(inotify) && !forgot)
		return 0;
	ring_want_kicks(forgets, false);
	return g_get_monotonic_time() + CHORES_EVERY_US;
}

static int patience_ms(int64_t chores_at)
{
	if (chores_at)
		return (int)(MAX(chores_at - g_get_monotonic_time(), 0) + 999) / 1000;
	return waiting_ring ? notices_delay() : -1;
}

/* Runs until QEMU has gone. */
static void run(void)
{
	struct pollfd fds[2 + VHOST_RINGS];
	struct pollfd *const socket = fds, *const events = fds + 1, *const kicks = fds + 2;

	for (int64_t chores_at = 0;;) {
		*socket = (struct pollfd){ SOCKET_FD, POLLIN };
		*events = (struct pollfd){ inotify, POLLIN };
		for (size_t i = 0; i < VHOST_RINGS; i++)
			kicks[i] = (struct pollfd){ rings[i].kick_fd, POLLIN };
		if (chores_at)
			events->fd = kicks[VHOST_FORGETS].fd = -1;
		poll(fds, G_N_ELEMENTS(fds), patience_ms(chores_at));
		if (socket->revents) {
			if (!vhost_receive(SOCKET_FD, rings))
				return;
			continue;
		}

		for (size_t i = 0; i < VHOST_RINGS; i++)
			if (kicks[i].revents && eventfd_read(kicks[i].fd, &(eventfd_t){ 0 }) == 0 &&
			    i != VHOST_FORGETS)
				drain(&rings[i]);
		if (chores_at ? g_get_monotonic_time() >= chores_at
			      : kicks[VHOST_FORGETS].revents || events->revents)
			chores_at = do_chores();
		if (waiting_ring)
			serve(g_steal_pointer(&waiting_ring), waiting_head);
	}
}

int main(int argc, char **argv)
{
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);
	const unsigned limit = MIN(files.rlim_cur, INT_MAX);
	const unsigned spare = MIN(limit / 8, MOST_SPARE_FDS);
	/* An open file takes two descriptors, and lookups must go on when no more can be opened. */
	fuse_limit_handles((limit - 2 * spare) / 2);

	for (size_t i = 0; i < VHOST_RINGS; i++)
		rings[i] = (Ring){ .kick_fd = -1, .call_fd = -1 };
	umask(0);
	signal(SIGXFSZ, SIG_IGN);
	inotify = lookout_start();
	if (argc < 2 || !inodes_start(argv[1], spare)) {
		fputs("kitbox-share runs only as a part of a sandbox\n", stderr);
		return EXIT_FAILURE;
	}
	for (int i = 2; i + 1 < argc; i += 2)
		guard_add(argv[i + 1], g_str_equal(argv[i], "ro"));
	run();
	return EXIT_SUCCESS;
}
