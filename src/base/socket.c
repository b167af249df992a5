#include "base/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/files.h"

/* An address holds 107 bytes of path, so the directory is named by a descriptor. */
static struct sockaddr_un address_in(int directory, const char *name)
{
	struct sockaddr_un address = { AF_UNIX };
	g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory,
		   name);
	return address;
}

int socket_listen(const char *directory, const char *name, GError **error)
{
	auto_fd int parent = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	const struct sockaddr_un address = address_in(parent, name);
	auto_fd int fd = parent < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && (unlinkat(parent, name, 0) == 0 || errno == ENOENT) &&
	    bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return g_steal_fd(&fd);
	error_set_errno(error, _("cannot listen on %s/%s"), directory, name);
	return -1;
}

int socket_connect(const char *directory, const char *name, GError **error)
{
	auto_fd int parent = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	const struct sockaddr_un address = address_in(parent, name);
	auto_fd int fd =
		parent < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
		return g_steal_fd(&fd);
	if (errno == ECONNREFUSED)
		errno = ENOENT;
	error_set_errno(error, _("cannot connect to %s/%s"), directory, name);
	return -1;
}
