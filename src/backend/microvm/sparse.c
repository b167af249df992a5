#include "backend/microvm/sparse.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
	PAGE = 4096,
};

typedef bool RangeCopy(FilePlace from, FilePlace to, off_t size);

static bool copy_range(FilePlace from, FilePlace to, off_t size)
{
	if (lseek(to.fd, to.offset, SEEK_SET) < 0)
		return false;
	for (const off_t end = from.offset + size; from.offset < end;)
		if (sendfile(to.fd, from.fd, &from.offset, (size_t)(end - from.offset)) <= 0)
			return false;
	return true;
}

static bool squeeze_range(FilePlace from, FilePlace to, off_t size)
{
	static const char zeros[PAGE];
	char page[PAGE];

	for (off_t at = 0; at < size; at += PAGE) {
		const ssize_t count =
			pread(from.fd, page, (size_t)MIN(PAGE, size - at), from.offset + at);
		if (count <= 0 || (memcmp(page, zeros, (size_t)count) != 0 &&
				   pwrite(to.fd, page, (size_t)count, to.offset + at) != count))
			return false;
	}
	return true;
}

static bool each_range(FilePlace from, FilePlace to, off_t size, RangeCopy *copy)
{
	const off_t limit = from.offset + size;
	for (off_t end = from.offset;;) {
		const off_t start = lseek(from.fd, end, SEEK_DATA);
		if (start < 0 || start >= limit)
			return start >= limit || errno == ENXIO;
		end = lseek(from.fd, start, SEEK_HOLE);
		if (end < 0 || !copy((FilePlace){ from.fd, start },
				     (FilePlace){ to.fd, to.offset + start - from.offset },
				     MIN(end, limit) - start))
			return false;
	}
}

bool sparse_copy(FilePlace from, FilePlace to, off_t size)
{
	return each_range(from, to, size, copy_range);
}

bool sparse_squeeze(FilePlace from, FilePlace to, off_t size)
{
	return each_range(from, to, size, squeeze_range);
}
