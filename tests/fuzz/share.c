/*
 * A guest's requests to kitbox-share. Each is a byte for its operation, one for its inode, one for
 * its size, and its body. Neither a read-only file nor one outside the share may change.
 */
#include <glib/gstdio.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "backend/share/freshness.h"
#include "backend/share/fuse.h"
#include "backend/share/guard.h"
#include "backend/share/lookout.h"
#include "backend/share/operations.h"
#include "base/files.h"
#include "fuzz/fuzz.h"

enum {
	INODES = 32,
	OPERATIONS = 53,
};

static char *place;
static int inotify;
static uint64_t known[INODES] = { FUSE_ROOT_ID };
static size_t known_count = 1;

static void clean_up(void)
{
	files_remove_tree(place, NULL);
}

static void start(void)
{
	place = g_dir_make_tmp("kitbox-fuzz-XXXXXX", NULL);
	g_assert_true(place && chdir(place) == 0 && g_mkdir_with_parents("share/d", 0700) == 0);
	atexit(clean_up);
	g_assert_true(g_file_set_contents("o", "kept", -1, NULL) &&
		      g_file_set_contents("share/d/r", "kept", -1, NULL));
	inotify = lookout_start();
	fuse_limit_handles(16);
	guard_add("/d/r", true);
	g_assert_true(inodes_start("share", 2));
}

/* Small numbers stand for inodes and handles that exist, or few requests would get anywhere. */
static void translate(uint32_t opcode, uint64_t *first, const Inode *inode)
{
	if (opcode == FUSE_RENAME || opcode == FUSE_RENAME2 || opcode == FUSE_LINK)
		*first = known[*first % INODES];
	else if (*first == UINT8_MAX && inode)
		for (*first = 0; *first < 64 && fuse_handle_fd(*first, inode) < 0;)
			++*first;
}

static void request(uint32_t opcode, uint64_t inode, const uint8_t *data, size_t size)
{
	struct fuse_in_header header = { .opcode = opcode, .nodeid = inode };
	uint64_t body[32] = { 0 };
	memcpy(body, data, size);
	translate(opcode, body, inode_by_id(inode));
	struct {
		struct fuse_out_header header;
		uint64_t body[512];
	} reply = { 0 };
	struct iovec input[] = { { &header, sizeof header }, { body, size } };
	g_assert_cmpint(fuse_serve((Span){ input, 2 },
				   (Span){ &(struct iovec){ &reply, sizeof reply }, 1 }),
			<=, (ssize_t)sizeof reply);
	inodes_tidy();
	if (inode_by_id(reply.body[0]) && reply.body[0] != FUSE_ROOT_ID)
		known[1 + known_count++ % (INODES - 1)] = reply.body[0];
}

static void check_kept(const char *path)
{
	g_autofree char *text = files_read(path, 16, NULL, NULL);
	GStatBuf status;
	g_assert_cmpstr(text, ==, "kept");
	g_assert_true(g_stat(path, &status) == 0 && status.st_nlink == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!place)
		start();
	for (const uint8_t *end = data + size; end - data >= 3;) {
		const size_t length = MIN(data[2], end - data - 3);
		const uint32_t opcode = data[0] % OPERATIONS;
		/* The one would fill the disk, and with the other a fault could reach any file. */
		if (opcode != FUSE_FALLOCATE && opcode != FUSE_SYMLINK)
			request(opcode, known[data[1] % INODES], data + 3, length);
		data += 3 + length;
	}
	freshness_read_events(inotify);
	check_kept("o");
	check_kept("share/d/r");
	return 0;
}
