/* What kitbox-share does with requests that no Linux guest would send. */
#include "support/fixture.h"

#include <fcntl.h>
#include <linux/virtio_ring.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/share/fuse.h"
#include "backend/share/lookout.h"
#include "backend/share/operations.h"
#include "backend/share/ring.h"
#include "base/files.h"

enum {
	MEMORY_SIZE = 4096,
};

static union {
	struct fuse_entry_out entry;
	struct fuse_open_out open;
} reply;

/* Gives the errno. */
static int ask(uint32_t opcode, uint64_t inode, const void *body, size_t size)
{
	struct fuse_in_header in = { .opcode = opcode, .nodeid = inode };
	struct fuse_out_header out;
	struct iovec input[] = { { &in, sizeof in }, { (void *)body, size } };
	struct iovec output[] = { { &out, sizeof out }, { &reply, sizeof reply } };
	assert_true(fuse_serve((Span){ input, 2 }, (Span){ output, 2 }) > 0);
	inodes_tidy();
	return -out.error;
}

static uint64_t look_up(uint64_t directory, const char *name)
{
	assert_int_equal(ask(FUSE_LOOKUP, directory, name, strlen(name) + 1), 0);
	return reply.entry.nodeid;
}

static int start(void **state)
{
	fixture_setup(state);
	fixture_write(*state, "outside", "private");
	fixture_write(*state, "share/file", "shared");
	lookout_start();
	fuse_limit_handles(8);
	return !inodes_start(fixture_path(*state, "share"), 0);
}

static void a_name_is_one_step_down(void **state)
{
	static const char *const names[] = { "..", ".", "", "../outside" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		assert_int_equal(ask(FUSE_LOOKUP, FUSE_ROOT_ID, names[i], strlen(names[i])),
				 EINVAL);

	const struct {
		struct fuse_rename_in in;
		char names[16];
	} move = { { FUSE_ROOT_ID }, "file\0../outside" };
	assert_int_equal(ask(FUSE_RENAME, FUSE_ROOT_ID, &move, sizeof move), EINVAL);
}

static void a_link_is_never_followed(void **state)
{
	assert_int_equal(symlink("../outside", fixture_path(*state, "share/link")), 0);
	const uint64_t link = look_up(FUSE_ROOT_ID, "link");
	const struct fuse_open_in open = { O_RDWR };
	const struct {
		struct fuse_create_in in;
		char name[8];
	} create = { { O_RDWR | O_TRUNC }, "link" };

	assert_int_equal(ask(FUSE_LOOKUP, link, "x", 2), ENOTDIR);
	assert_int_equal(ask(FUSE_OPEN, link, &open, sizeof open), EINVAL);
	assert_int_equal(ask(FUSE_OPENDIR, link, &open, sizeof open), ENOTDIR);
	assert_int_equal(ask(FUSE_CREATE, FUSE_ROOT_ID, &create, sizeof create), ESTALE);
	static const uint32_t changes[] = { FATTR_SIZE, FATTR_MODE };
	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		const struct fuse_setattr_in change = { changes[i] };
		assert_int_not_equal(ask(FUSE_SETATTR, link, &change, sizeof change), 0);
	}
	g_autofree char *text = files_read(fixture_path(*state, "outside"), 16, NULL, NULL);
	assert_string_equal(text, "private");
}

static void a_file_that_was_replaced_is_not_taken_for_the_old_one(void **state)
{
	fixture_write(*state, "share/swapped", "old");
	const uint64_t old = look_up(FUSE_ROOT_ID, "swapped");
	assert_int_equal(
		rename(fixture_write(*state, "next", "new"), fixture_path(*state, "share/swapped")),
		0);

	const struct fuse_open_in open = { O_RDWR | O_TRUNC };
	assert_int_equal(ask(FUSE_OPEN, old, &open, sizeof open), ESTALE);
	assert_int_not_equal(look_up(FUSE_ROOT_ID, "swapped"), old);
}

static void nothing_is_written_to_a_file_that_the_host_has_just_replaced(void **state)
{
	const struct fuse_open_in reading = { O_RDONLY }, writing = { O_WRONLY };
	fixture_write(*state, "share/saved", "old");
	const uint64_t old = look_up(FUSE_ROOT_ID, "saved");
	assert_int_equal(ask(FUSE_OPEN, old, &reading, sizeof reading), 0);
	assert_int_equal(
		rename(fixture_write(*state, "next", "new"), fixture_path(*state, "share/saved")),
		0);

	assert_int_equal(ask(FUSE_OPEN, old, &writing, sizeof writing), ESTALE);
	/* The guest insists, so it means the file that it holds, as with /dev/stdout. */
	assert_int_equal(ask(FUSE_OPEN, old, &writing, sizeof writing), 0);
}

static void a_handle_must_be_open_on_its_inode(void **state)
{
	const uint64_t file = look_up(FUSE_ROOT_ID, "file");
	const struct fuse_open_in open = { O_RDONLY };
	assert_int_equal(ask(FUSE_OPEN, file, &open, sizeof open), 0);
	const struct fuse_release_in ours = { reply.open.fh };
	const struct fuse_release_in other = { STDERR_FILENO };

	assert_int_equal(ask(FUSE_RELEASE, file, &other, sizeof other), EBADF);
	assert_int_equal(ask(FUSE_RELEASE, FUSE_ROOT_ID, &ours, sizeof ours), EBADF);
	assert_int_equal(ask(FUSE_RELEASE, file, &ours, 1), EINVAL);
	assert_int_equal(ask(FUSE_RELEASE, file, &ours, sizeof ours), 0);
	assert_int_equal(ask(FUSE_RELEASE, file, &ours, sizeof ours), EBADF);
	assert_int_equal(ask(FUSE_GETATTR, UINT64_MAX, NULL, 0), ESTALE);
}

static void only_a_local_file_system_is_watched(void **state)
{
	assert_true(lookout_add(fixture_path(*state, ""), NULL) >= 0);
	assert_int_equal(lookout_add("/proc/sys", NULL), -1);
}

static void a_chain_stays_in_the_guests_memory_and_ends(void **state)
{
	auto_fd int fd = memfd_create("guest", MFD_CLOEXEC);
	const struct vring_desc table[] = {
		{ MEMORY_SIZE - 8, 8 },
		{ MEMORY_SIZE - 8, 9 },
		{ UINT64_MAX, 8 },
		{ 0, 8, VRING_DESC_F_NEXT, 3 },
		{ 0, 8, VRING_DESC_F_NEXT, 200 },
		{ 5 * sizeof *table, sizeof *table, VRING_DESC_F_INDIRECT },
		{ 0, 8, VRING_DESC_F_WRITE | VRING_DESC_F_NEXT, 0 },
	};
	assert_true(fd_write_all(fd, table, sizeof table) && ftruncate(fd, MEMORY_SIZE) == 0);
	assert_true(ring_map_memory(&(RingRegion){ .size = MEMORY_SIZE }, &fd, 1));

	static RingChain chain;
	const Ring ring = { G_N_ELEMENTS(table) };
	for (unsigned head = 0; head <= ring.size; head++)
		assert_int_equal(ring_read_chain(&ring, head, &chain), head == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_is_one_step_down),
		cmocka_unit_test(a_link_is_never_followed),
		cmocka_unit_test(a_file_that_was_replaced_is_not_taken_for_the_old_one),
		cmocka_unit_test(nothing_is_written_to_a_file_that_the_host_has_just_replaced),
		cmocka_unit_test(a_handle_must_be_open_on_its_inode),
		cmocka_unit_test(only_a_local_file_system_is_watched),
		cmocka_unit_test(a_chain_stays_in_the_guests_memory_and_ends),
	};
	return cmocka_run_group_tests(tests, start, fixture_teardown);
}
