#include "backend/guest/export.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <tar.h>
#include <unistd.h>

#define CAPABILITIES "security.capability"
#define PAX_HEADER 'x'

enum {
	BLOCK = 512,
	CHUNK = 256 * 1024,
};

typedef struct {
	char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type;
	char target[100], magic[6], version[2], rest[247];
} Header;

/* The first name of a file that has several. */
typedef struct {
	dev_t device;
	ino_t inode;
	char *path;
} Original;

static _Noreturn void give_up(const char *path, int cause)
{
	dprintf(STDERR_FILENO, "%s: %s\n", path, strerror(cause));
	_exit(EXIT_FAILURE);
}

static void pad(uint64_t size)
{
	static const char zeros[BLOCK];
	fwrite(zeros, 1, -size % BLOCK, stdout);
}

static void put_header(char type, mode_t mode, size_t size)
{
	Header header = { "entry", .type = type, .magic = TMAGIC, .version = { '0', '0' } };
	snprintf(header.mode, sizeof header.mode, "%o", mode & ALLPERMS);
	snprintf(header.size, sizeof header.size, "%o", (unsigned)size);
	/* Readers go by the pax records, but some only if this is not empty. */
	header.target[0] = type == LNKTYPE || type == SYMTYPE ? '.' : '\0';
	memset(header.checksum, ' ', sizeof header.checksum);
	uint16_t sum = 0;
	for (size_t i = 0; i < sizeof header; i++)
		sum += ((const unsigned char *)&header)[i];
	snprintf(header.checksum, sizeof header.checksum, "%06o", sum);
	fwrite(&header, sizeof header, 1, stdout);
}

/* A record starts with its own length. */
static void add_record(Buffer *records, const char *key, const char *value, size_t size)
{
	const size_t rest = strlen(key) + size + strlen(" =\n");
	char head[64];
	size_t length = rest;
	while (length != rest + (size_t)snprintf(head, sizeof head, "%zu", length))
		length++;
	buffer_append(records, head, (size_t)snprintf(head, sizeof head, "%zu %s=", length, key));
	buffer_append(records, value, size);
	buffer_append(records, "\n", 1);
}

static void add_number(Buffer *records, const char *key, long long value)
{
	char text[24];
	add_record(records, key, text, (size_t)snprintf(text, sizeof text, "%lld", value));
}

static void put_entry(const FTSENT *entry, char type, const char *target, off_t size)
{
	const struct stat *status = entry->fts_statp;
	auto_buffer Buffer records = { 0 };
	add_record(&records, "path", entry->fts_path, strlen(entry->fts_path));
	if (target)
		add_record(&records, "linkpath", target, strlen(target));
	add_number(&records, "size", size);
	add_number(&records, "uid", status->st_uid);
	add_number(&records, "gid", status->st_gid);
	add_number(&records, "mtime", status->st_mtime);
	char value[64];
	const ssize_t length =
		type == REGTYPE ? lgetxattr(entry->fts_path, CAPABILITIES, value, sizeof value) : 0;
	if (length > 0)
		add_record(&records, "SCHILY.xattr." CAPABILITIES, value, (size_t)length);

	put_header(PAX_HEADER, 0, buffer_size(&records));
	fwrite(buffer_data(&records), 1, buffer_size(&records), stdout);
	pad(buffer_size(&records));
	put_header(type, status->st_mode, 0);
}

/* Reads a chunk of @entry, which is open as @fd, into @content. False at the end. */
static bool read_more(const FTSENT *entry, int fd, Buffer *content)
{
	const ssize_t count = fd < 0 ? -1 : read(fd, buffer_reserve(content, CHUNK), CHUNK);
	if (count < 0)
		give_up(entry->fts_path, errno);
	buffer_commit(content, (size_t)count);
	return count > 0;
}

static void put_file(const FTSENT *entry)
{
	static Buffer content;
	const int fd = open(entry->fts_path, O_RDONLY);
	put_entry(entry, REGTYPE, NULL, entry->fts_statp->st_size);
	for (off_t left = entry->fts_statp->st_size; left > 0 && read_more(entry, fd, &content);) {
		fwrite(buffer_data(&content), 1, buffer_size(&content), stdout);
		left -= (off_t)buffer_size(&content);
		buffer_consume(&content, buffer_size(&content));
	}
	pad((uint64_t)entry->fts_statp->st_size);
	close(fd);
}

static void put_file_without(const FTSENT *entry, const char *text)
{
	auto_buffer Buffer content = { 0 };
	auto_buffer Buffer kept = { 0 };
	const int fd = open(entry->fts_path, O_RDONLY);
	while (read_more(entry, fd, &content))
		continue;
	close(fd);
	for (const char *found;
	     (found = memmem(buffer_data(&content), buffer_size(&content), text, strlen(text)));) {
		const size_t before = (size_t)(found - buffer_data(&content));
		buffer_append(&kept, buffer_data(&content), before);
		buffer_consume(&content, before + strlen(text));
	}
	buffer_append(&kept, buffer_data(&content), buffer_size(&content));
	put_entry(entry, REGTYPE, NULL, (off_t)buffer_size(&kept));
	fwrite(buffer_data(&kept), 1, buffer_size(&kept), stdout);
	pad(buffer_size(&kept));
}

static int compare_originals(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(Original, path));
}

/* The name under which this file was already written, or NULL. */
static const char *find_original(const FTSENT *entry)
{
	static void *seen;
	if (entry->fts_statp->st_nlink < 2)
		return NULL;
	Original *own = allocate(sizeof *own);
	*own = (Original){ entry->fts_statp->st_dev, entry->fts_statp->st_ino,
			   strdup(entry->fts_path) };
	Original *const *first = tsearch(own, &seen, compare_originals);
	return first && *first != own ? (*first)->path : NULL;
}

static void put(const FTSENT *entry, const Message *request)
{
	const mode_t mode = entry->fts_statp->st_mode;
	const char *original = S_ISREG(mode) ? find_original(entry) : NULL;
	char target[PATH_MAX] = "";

	if (original)
		put_entry(entry, LNKTYPE, original, 0);
	else if (S_ISREG(mode) && strcmp(entry->fts_path + 1, GUEST_CA_BUNDLE) == 0)
		put_file_without(entry, message_field(request, "certificate"));
	else if (S_ISREG(mode))
		put_file(entry);
	else if (S_ISLNK(mode) && readlink(entry->fts_path, target, sizeof target - 1) > 0)
		put_entry(entry, SYMTYPE, target, 0);
	else if (S_ISDIR(mode) || S_ISFIFO(mode))
		put_entry(entry, S_ISDIR(mode) ? DIRTYPE : FIFOTYPE, NULL, 0);
}

static bool is_skipped(const FTSENT *entry, const Message *request)
{
	for (const char *path = NULL; (path = message_next(request, "skip", path));)
		if (strcmp(entry->fts_path + 1, path) == 0)
			return true;
	return false;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

void export_root(const Message *request)
{
	static char buffer[CHUNK];
	setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
	close_range(STDERR_FILENO + 1, ~0U, 0);

	/* A copy of the one mount shows what the others cover. */
	const int root = open_tree(AT_FDCWD, "/", OPEN_TREE_CLONE);
	FTS *walk = root < 0 || fchdir(root) < 0
			    ? NULL
			    : fts_open((char *[]){ (char[]){ "." }, NULL },
				       FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
	if (!walk)
		give_up("/", errno);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_errno)
			give_up(entry->fts_path, entry->fts_errno);
		if (is_skipped(entry, request))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_DP)
			put(entry, request);
	}
	fwrite((char[2 *BLOCK]){ 0 }, 2, BLOCK, stdout);
	if (errno || fflush(stdout) != 0)
		give_up("/", errno);
	_exit(EXIT_SUCCESS);
}
