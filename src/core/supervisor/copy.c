#include "core/supervisor/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backend/channel/protocol.h"
#include "backend/channel/tree.h"
#include "base/files.h"
#include "base/text.h"
#include "core/supervisor/copy_path.h"
#include "core/supervisor/session.h"

enum {
	MAX_COMPLAINT = 8192,
};

/* The host's half, on a thread of its own while the session moves the bytes. */
typedef struct {
	const CopySpec *spec;
	const char *name;
	Tree tree;
	int cause; /* errno, or 0 */
} HostHalf;

static void *run_host_half(void *data)
{
	HostHalf *half = data;
	const bool done = half->spec->to_guest
				  ? tree_send(&half->tree, false)
				  : tree_receive(&half->tree, half->name, (uid_t)-1, (gid_t)-1);
	half->cause = done ? 0 : errno;
	shutdown(half->tree.fd, SHUT_RDWR);
	return NULL;
}

/* What the source is called inside a destination that is a directory. */
static char *name_of(const char *source)
{
	g_autofree char *name = g_path_get_basename(source);
	return g_str_equal(name, "..") || g_str_equal(name, "/") ? g_strdup(".")
								 : g_steal_pointer(&name);
}

bool copy_run(const Sandbox *sandbox, const CopySpec *spec, GError **error)
{
	g_autofree char *path = copy_path_resolve(sandbox, spec, error);
	if (!path)
		return false;
	auto_fd int complaints = files_new_log(MAX_COMPLAINT, error);
	int ends[2];
	if (complaints < 0)
		return false;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set_errno(error, "socketpair");

	g_autofree char *name = name_of(spec->source);
	HostHalf half = { spec, name, { ends[0], .on_host = true } };
	g_strlcpy(half.tree.path, path, sizeof half.tree.path);
	GThread *thread = g_thread_new("copy", run_host_half, &half);

	auto_buffer Buffer fields = { 0 };
	fields_add(&fields, spec->to_guest ? "receive" : "send",
		   spec->to_guest ? spec->destination : spec->source);
	fields_add(&fields, "name", name);
	fields_add_number(&fields, "follow", spec->follow);
	const SessionSpec session = { .user = "0",
				      .input = spec->to_guest,
				      .fields = &fields,
				      .streams = (const int[]){ ends[1], ends[1], complaints } };
	int code = 0;
	const bool ran = session_run(sandbox->directory, &session, &code, error);
	close(ends[1]);
	g_thread_join(thread);
	close(ends[0]);

	/* When one half fails, the other only finds the stream cut. */
	errno = half.cause;
	if (!ran)
		return false;
	if (errno != 0 && errno != ECONNABORTED && errno != EPIPE && errno != ECONNRESET)
		return error_set_errno(error, _("cannot copy %s"), half.tree.path);
	if (code == 0 && half.cause == 0)
		return true;
	g_autofree char *complaint = files_read_log(complaints, 1);
	return *complaint ? error_set(error, ERROR_FAILED, _("cannot copy %s:%s"), sandbox->name,
				      complaint)
			  : error_set(error, ERROR_FAILED, _("the copy was interrupted"));
}
