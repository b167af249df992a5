#include "backend/guest/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "backend/guest/account.h"
#include "backend/guest/assembly.h"

enum {
	CHUNK = 64 * 1024,
	MAX_READ = 4 * 1024 * 1024,
	MAX_REMEMBERED = 64 * 1024 * 1024,
};

bool make_directories(const char *path, size_t length)
{
	char prefix[PATH_MAX];
	struct stat above = { 0 };
	if (length >= sizeof prefix) {
		errno = ENAMETOOLONG;
		return false;
	}
	for (size_t end = 1; end <= length; end++) {
		if (end < length && path[end] != '/')
			continue;
		memcpy(prefix, path, end);
		prefix[end] = '\0';
		struct stat status;
		if (stat(prefix, &status) == 0)
			above = status;
		else if (mkdir(prefix, 0755) < 0 ||
			 (above.st_uid != 0 && chown(prefix, above.st_uid, above.st_gid) < 0))
			return false;
	}
	return true;
}

static bool write_all(int fd, const char *data, size_t size)
{
	for (ssize_t count = 0; size > 0; data += count, size -= (size_t)count)
		if ((count = write(fd, data, size)) < 0)
			return false;
	return true;
}

/* Closes @fd, keeping errno, and passes on @result. */
static bool close_with(int fd, bool result)
{
	const int cause = errno;
	if (fd >= 0)
		close(fd);
	errno = cause;
	return result;
}

bool write_text(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	return close_with(fd, fd >= 0 && write_all(fd, text, strlen(text)));
}

static bool has_content(const char *path, const Buffer *content)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char chunk[CHUNK];
	size_t at = 0;
	ssize_t count = 0;

	while ((count = read(fd, chunk, sizeof chunk)) > 0 &&
	       at + (size_t)count <= buffer_size(content) &&
	       memcmp(chunk, buffer_data(content) + at, (size_t)count) == 0)
		at += (size_t)count;
	return close_with(fd, count == 0 && at == buffer_size(content));
}

/* The path and the owner that a request names. */
typedef struct {
	char path[PATH_MAX];
	uid_t uid; /* -1 if it names none */
	gid_t gid;
	int64_t mode; /* likewise */
} Place;

/* Fails the call if it names a user that the image lacks. */
static bool find_place(Call *call, Place *place)
{
	const char *path = message_field(&call->request, "path");
	const char *user = message_field(&call->request, "user");
	Account owner = { (uid_t)-1, (gid_t)-1 };
	if (user && !account_find(user, &owner))
		return call_fail(call, "cannot find the user %s", user);

	const bool at_home = strncmp(path, "~/", 2) == 0;
	*place = (Place){ .uid = owner.uid,
			  .gid = owner.gid,
			  .mode = message_number(&call->request, "mode", -1) };
	errno = ENAMETOOLONG;
	return snprintf(place->path, PATH_MAX, "%s%s", at_home ? owner.home : "", path + at_home) <
		       PATH_MAX ||
	       call_fail(call, "cannot use %s", path);
}

static bool store(const Buffer *content, const Place *place, FileWhen when)
{
	const char *path = place->path;
	const char *name = strrchr(path, '/');
	if (name && !make_directories(path, (size_t)(name - path)))
		return false;

	/* Non-blocking, so that a FIFO in the file's place cannot stop process 1. */
	const int flags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	const int fd = open(path, flags | (when == FILE_APPEND ? O_APPEND : O_TRUNC), 0644);
	return close_with(
		fd, fd >= 0 &&
			    (place->uid == (uid_t)-1 || fchown(fd, place->uid, place->gid) == 0) &&
			    (place->mode < 0 || fchmod(fd, (mode_t)place->mode) == 0) &&
			    write_all(fd, buffer_data(content), buffer_size(content)));
}

/* What was at a path before a request changed it. */
typedef struct Former {
	Place place;
	size_t present; /* the length of the part of the path that existed */
	Buffer content;
	struct Former *earlier;
} Former;

static bool journal_is_open;
static Former *journal;

static bool read_whole(const char *path, Buffer *content)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	ssize_t count = -1;
	while (fd >= 0 && buffer_size(content) <= MAX_REMEMBERED &&
	       (count = read(fd, buffer_reserve(content, CHUNK), CHUNK)) > 0)
		buffer_commit(content, (size_t)count);
	if (count > 0)
		errno = EFBIG;
	return close_with(fd, count == 0);
}

/* False if the file could not be put back afterwards. Sets errno. */
static bool remember(const char *path)
{
	if (!journal_is_open)
		return true;
	char part[PATH_MAX];
	struct stat status = { 0 };
	snprintf(part, sizeof part, "%s", path);
	for (char *slash; stat(part, &status) < 0 && (slash = strrchr(part, '/'));)
		*slash = '\0';

	Buffer content = { 0 };
	if (strcmp(part, path) == 0 && !read_whole(path, &content)) {
		buffer_clear(&content);
		return false;
	}
	Former *former = allocate(sizeof *former);
	*former = (Former){ { "", status.st_uid, status.st_gid, status.st_mode & ALLPERMS },
			    strlen(part),
			    content,
			    journal };
	snprintf(former->place.path, PATH_MAX, "%s", path);
	journal = former;
	return true;
}

static bool put_back(Former *former)
{
	char *path = former->place.path;
	if (former->present == strlen(path))
		return store(&former->content, &former->place, FILE_REPLACE);
	/* The file, and then each directory that was made for it. */
	for (char *slash; strlen(path) > former->present && (slash = strrchr(path, '/'));
	     *slash = '\0')
		remove(path);
	return true;
}

void file_journal_call(Call *call)
{
	const JournalStep step = (JournalStep)message_number(&call->request, "step", JOURNAL_KEEP);
	bool whole = true;
	for (Former *former; (former = journal); free(former)) {
		journal = former->earlier;
		whole &= step != JOURNAL_UNDO || put_back(former);
		buffer_clear(&former->content);
	}
	journal_is_open = step == JOURNAL_OPEN;
	if (whole)
		call_done(call, NULL, 0);
	else
		call_fail(call, "cannot put a file back");
}

static void receive_content(void *data)
{
	Call *call = data;
	ssize_t count = 0;
	while ((count = stream_read_into(call->stream, &call->input, CHUNK)) > 0)
		continue;
	if (count < 0 && errno == EAGAIN)
		return;

	Place place;
	if (!find_place(call, &place))
		return;
	const char *path = place.path;
	const FileWhen when = (FileWhen)message_number(&call->request, "when", FILE_REPLACE);
	if (when == FILE_ANEW)
		unlink(path);
	struct statfs holder;
	const bool exists = statfs(path, &holder) == 0;
	const bool users_own =
		exists && (holder.f_type == FUSE_SUPER_MAGIC || assembly_is_shared(path));

	if (exists && when == FILE_REMOVE && !users_own && has_content(path, &call->input) &&
	    remember(path))
		unlink(path);
	if (when == FILE_REMOVE || (exists && when == FILE_IF_MISSING))
		call_done(call, NULL, 0);
	else if (users_own)
		call_done(call, "skipped", !has_content(path, &call->input));
	else if (count == 0 && remember(path) && store(&call->input, &place, when))
		call_done(call, NULL, 0);
	else
		call_fail(call, "cannot write %s", path);
}

void file_call(Call *call)
{
	stream_set_handler(call->stream, receive_content, call);
}

void file_read_call(Call *call)
{
	Place place;
	if (!find_place(call, &place))
		return;
	const int fd = open(place.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char chunk[CHUNK];
	ssize_t count = fd < 0 && errno != ENOENT ? -1 : 0;

	while (fd >= 0 && (count = read(fd, chunk, sizeof chunk)) > 0 &&
	       buffer_size(&call->replies) < MAX_READ)
		message_append(&call->replies, REPLY_STDOUT, chunk, (size_t)count);
	if (count > 0)
		errno = EFBIG;
	if (close_with(fd, count == 0))
		call_done(call, NULL, 0);
	else
		call_fail(call, "cannot read %s", place.path);
}

void file_directory_call(Call *call)
{
	Place place;
	if (!find_place(call, &place))
		return;
	const char *shown = message_field(&call->request, "bind");

	if (make_directories(place.path, strlen(place.path)) &&
	    (place.uid == (uid_t)-1 || chown(place.path, place.uid, place.gid) == 0) &&
	    (place.mode < 0 || chmod(place.path, (mode_t)place.mode) == 0) &&
	    (!shown || mount(shown, place.path, NULL, MS_BIND | MS_REC, NULL) == 0))
		call_done(call, NULL, 0);
	else
		call_fail(call, "cannot prepare %s", place.path);
}
