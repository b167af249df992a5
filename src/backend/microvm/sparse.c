#include "backend/microvm/sparse.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
	PAGE = 4096,
};

typedef bool RangeCopy(int from, int to, off_t start, off_t end);

static bool copy_range(int from, int to, off_t start, off_t end)
{
	if (lseek(to, start, SEEK_SET) < 0)
		return false;
	while (start < end)
		if (sendfile(to, from, &start, (size_t)(end - start)) <= 0)
			return false;
	return true;
}

static bool squeeze_range(int from, int to, off_t start, off_t end)
{
	static const char zeros[PAGE];
	char page[PAGE];

	for (off_t at = start; at < end; at += PAGE) {
		const ssize_t size = pread(from, page, (size_t)MIN(PAGE, end - at), at);
		if (size <= 0 || (memcmp(page, zeros, (size_t)size) != 0 &&
				  pwrite(to, page, (size_t)size, at) != size))
			return false;
	}
	return true;
}

static bool each_range(int from, int to, off_t size, RangeCopy *copy)
{
	for (off_t end = 0;;) {
		const off_t start = lseek(from, end, SEEK_DATA);
		if (start < 0 || start >= size)
			return start >= size || errno == ENXIO;
		end = lseek(from, start, SEEK_HOLE);
		if (end < 0 || !copy(from, to, start, MIN(end, size)))
			return false;
	}
}

bool sparse_copy(int from, int to, off_t size)
{
	return each_range(from, to, size, copy_range);
}

bool sparse_squeeze(int from, int to, off_t size)
{
	return each_range(from, to, size, squeeze_range);
}
