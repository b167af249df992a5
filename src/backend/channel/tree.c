#include "backend/channel/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/openat2.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	CHUNK = 1024 * 1024,
	LEAST_UNCACHED = 8 * CHUNK,
	MAX_DEPTH = 256,
};

/* Then the name, then the content or the link's target. A directory's entries end with mode 0. */
typedef struct {
	uint32_t mode;
	uint32_t name_size;
	uint64_t size;
	struct timespec modified;
} Entry;

typedef struct {
	Tree *tree;
	uid_t uid;
	gid_t gid;
	unsigned depth;
	alignas(PAGE) char chunk[CHUNK];
} Receiver;

static void close_keeping_errno(const int *fd)
{
	const int cause = errno;
	if (*fd >= 0)
		close(*fd);
	errno = cause;
}
#define auto_close __attribute__((cleanup(close_keeping_errno)))

static bool fail(int cause)
{
	errno = cause;
	return false;
}

static bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
		if (count < 0)
			return false;
		done += (size_t)count;
	}
	return true;
}

static bool read_all(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count =
			TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));
		if (count <= 0)
			return count < 0 ? false : fail(ECONNABORTED);
		done += (size_t)count;
	}
	return true;
}

/* Returns the length to cut the path back to. */
static size_t enter(Tree *tree, const char *name)
{
	const size_t length = strlen(tree->path);
	snprintf(tree->path + length, sizeof tree->path - length, "/%s", name);
	return length;
}

static int open_directory(const Tree *tree, const char *path)
{
	const struct open_how how = { O_PATH | O_DIRECTORY | O_CLOEXEC,
				      .resolve = RESOLVE_NO_SYMLINKS };
	return tree->on_host ? (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how)
			     : open(path, (int)how.flags);
}

/* Opens the directory that holds tree->path, and points *@name, in @room, at what it is there. */
static int open_parent(const Tree *tree, char room[PATH_MAX], const char **name)
{
	char above[PATH_MAX];
	*name = basename(memcpy(room, tree->path, PATH_MAX));
	return open_directory(tree, dirname(memcpy(above, tree->path, PATH_MAX)));
}

static bool send_head(const Tree *tree, const struct stat *status, const char *name, uint64_t size)
{
	const Entry entry = { status->st_mode, (uint32_t)strlen(name), size, status->st_mtim };
	return write_all(tree->fd, &entry, sizeof entry) &&
	       write_all(tree->fd, name, entry.name_size);
}

static bool send_content(const Tree *tree, int fd, off_t size)
{
	for (off_t sent = 0; sent < size;) {
		const ssize_t count =
			TEMP_FAILURE_RETRY(sendfile(tree->fd, fd, &sent, (size_t)(size - sent)));
		if (count <= 0)
			return count < 0 ? false : fail(ENODATA);
	}
	return true;
}

static bool send_entry(Tree *tree, int parent, const char *path, const char *name, bool follow);

static bool send_children(Tree *tree, int fd)
{
	DIR *directory = fdopendir(fcntl(fd, F_DUPFD_CLOEXEC, 0));
	if (!directory)
		return false;
	bool sent = true;
	for (const struct dirent *child; sent && (child = readdir(directory));) {
		if (strcmp(child->d_name, ".") == 0 || strcmp(child->d_name, "..") == 0)
			continue;
		const size_t length = enter(tree, child->d_name);
		if ((sent = send_entry(tree, fd, child->d_name, child->d_name, false)))
			tree->path[length] = '\0';
	}
	const int cause = errno;
	closedir(directory);
	return sent ? write_all(tree->fd, &(Entry){ 0 }, sizeof(Entry)) : fail(cause);
}

static bool send_entry(Tree *tree, int parent, const char *path, const char *name, bool follow)
{
	struct stat status;
	if (fstatat(parent, path, &status, follow ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	if (S_ISLNK(status.st_mode)) {
		char target[PATH_MAX];
		const ssize_t size = readlinkat(parent, path, target, sizeof target);
		return size > 0 && send_head(tree, &status, name, (uint64_t)size) &&
		       write_all(tree->fd, target, (size_t)size);
	}
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return *name || fail(ENOTSUP);

	auto_close int fd =
		openat(parent, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
	if (S_ISDIR(status.st_mode))
		return fd >= 0 && send_head(tree, &status, name, 0) && send_children(tree, fd);
	return fd >= 0 && send_head(tree, &status, name, (uint64_t)status.st_size) &&
	       send_content(tree, fd, status.st_size);
}

bool tree_send(Tree *tree, bool follow)
{
	char room[PATH_MAX];
	const char *name = tree->path;
	auto_close int parent = tree->on_host ? open_parent(tree, room, &name) : AT_FDCWD;
	return parent != -1 && send_entry(tree, parent, name, "", follow);
}

static bool finish(const Receiver *receiver, int fd, const Entry *entry)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, entry->modified };
	return fchown(fd, receiver->uid, receiver->gid) == 0 &&
	       fchmod(fd, entry->mode & 0777) == 0 && futimens(fd, times) == 0;
}

static bool make_file(Receiver *receiver, int parent, const char *name, const Entry *entry)
{
	auto_close int fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	const bool direct = receiver->tree->uncached && entry->size >= LEAST_UNCACHED;
	for (uint64_t left = entry->size; fd >= 0 && left > 0;) {
		const size_t size = left < CHUNK ? left : CHUNK;
		/* Only whole chunks can be. A file system that cannot at all says so here. */
		if (direct && (left == entry->size || size < CHUNK))
			fcntl(fd, F_SETFL, size == CHUNK ? O_DIRECT : 0);
		if (!read_all(receiver->tree->fd, receiver->chunk, size) ||
		    !write_all(fd, receiver->chunk, size))
			return false;
		left -= size;
	}
	return fd >= 0 && finish(receiver, fd, entry);
}

static bool make_link(Receiver *receiver, int parent, const char *name, const Entry *entry)
{
	if (entry->size >= PATH_MAX)
		return fail(ENAMETOOLONG);
	receiver->chunk[entry->size] = '\0';
	const struct timespec mark[] = { { .tv_nsec = UTIME_OMIT }, { TREE_LINK_TIME } };
	return read_all(receiver->tree->fd, receiver->chunk, entry->size) &&
	       symlinkat(receiver->chunk, parent, name) == 0 &&
	       (!receiver->tree->on_host ||
		utimensat(parent, name, mark, AT_SYMLINK_NOFOLLOW) == 0) &&
	       fchownat(parent, name, receiver->uid, receiver->gid, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool read_head(const Tree *tree, Entry *entry, char name[NAME_MAX + 1])
{
	if (!read_all(tree->fd, entry, sizeof *entry))
		return false;
	if (entry->name_size > NAME_MAX)
		return fail(ENAMETOOLONG);
	name[entry->name_size] = '\0';
	return read_all(tree->fd, name, entry->name_size);
}

static bool receive_entry(Receiver *receiver, int parent, const char *name, const Entry *entry);

static bool receive_children(Receiver *receiver, int fd)
{
	Entry entry;
	char name[NAME_MAX + 1];
	while (read_head(receiver->tree, &entry, name)) {
		if (entry.mode == 0)
			return true;
		if (!*name || strchr(name, '/') || strcmp(name, ".") == 0 ||
		    strcmp(name, "..") == 0)
			return fail(EBADMSG);
		const size_t length = enter(receiver->tree, name);
		if (!receive_entry(receiver, fd, name, &entry))
			return false;
		receiver->tree->path[length] = '\0';
	}
	return false;
}

/* One that was there keeps its own mode and owner. */
static bool receive_directory(Receiver *receiver, int parent, const char *name, const Entry *entry)
{
	const bool made = mkdirat(parent, name, 0700) == 0;
	if (!made && errno != EEXIST)
		return false;
	auto_close int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const bool received = fd >= 0 && (++receiver->depth <= MAX_DEPTH || fail(ELOOP)) &&
			      receive_children(receiver, fd) &&
			      (!made || finish(receiver, fd, entry));
	receiver->depth--;
	return received;
}

static bool receive_entry(Receiver *receiver, int parent, const char *name, const Entry *entry)
{
	if (S_ISDIR(entry->mode))
		return receive_directory(receiver, parent, name, entry);

	/* Or a copy to /dev/null would put a file in the device's place. */
	struct stat present;
	if (fstatat(parent, name, &present, AT_SYMLINK_NOFOLLOW) == 0 &&
	    !S_ISREG(present.st_mode) && !S_ISLNK(present.st_mode) && !S_ISDIR(present.st_mode))
		return fail(ENOTSUP);

	char partial[32];
	snprintf(partial, sizeof partial, ".kitbox-cp-%d", getpid());
	if ((S_ISLNK(entry->mode) ? make_link : make_file)(receiver, parent, partial, entry) &&
	    renameat(parent, partial, parent, name) == 0)
		return true;
	const int cause = errno;
	unlinkat(parent, partial, 0);
	return fail(cause);
}

bool tree_receive(Tree *tree, const char *name, uid_t uid, gid_t gid)
{
	Entry entry;
	char ignored[NAME_MAX + 1];
	if (!read_head(tree, &entry, ignored))
		return false;

	char room[PATH_MAX];
	auto_close int parent = open_directory(tree, tree->path);
	if (parent >= 0)
		enter(tree, name);
	else if (S_ISDIR(entry.mode) || tree->path[strlen(tree->path) - 1] != '/')
		parent = open_parent(tree, room, &name);
	Receiver receiver = { tree, uid, gid };
	return parent >= 0 && receive_entry(&receiver, parent, name, &entry);
}
