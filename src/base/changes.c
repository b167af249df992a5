#include "base/changes.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"

/* A notice is a file, made and removed at once, whose name is the kind's letter and the id. */
static const char kind_letters[] = {
	[CHANGE_SANDBOXES] = 's', [CHANGE_RULES] = 'r',	  [CHANGE_LOG] = 'l',
	[CHANGE_QUESTIONS] = 'q', [CHANGE_SECRETS] = 'k', [CHANGE_USAGE] = 'u',
};

void changes_announce(ChangeKind kind, const char *sandbox_id)
{
	g_autofree char *name =
		g_strdup_printf("changes/%c%s", kind_letters[kind], sandbox_id ? sandbox_id : "");
	g_autofree char *path = paths_data(name);
	/* This fails while the directory is missing, and then nobody watches. */
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0)
		unlink(path);
}

int changes_watch(GError **error)
{
	g_autofree char *directory = paths_data("changes");
	if (!files_make_directory(directory, error))
		return -1;
	auto_fd int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (fd >= 0 && inotify_add_watch(fd, directory, IN_OPEN) >= 0)
		return g_steal_fd(&fd);
	error_set_errno(error, _("cannot watch %s"), directory);
	return -1;
}

static void deliver(const struct inotify_event *event, ChangeHandler *handler, void *data)
{
	for (size_t kind = 0; kind < G_N_ELEMENTS(kind_letters); kind++) {
		if (event->mask & IN_Q_OVERFLOW)
			handler((ChangeKind)kind, NULL, data);
		else if (event->len > 0 && event->name[0] == kind_letters[kind])
			handler((ChangeKind)kind, event->name[1] ? event->name + 1 : NULL, data);
	}
}

void changes_read(int fd, ChangeHandler *handler, void *data)
{
	alignas(struct inotify_event) char events[16384];
	const ssize_t size = read(fd, events, sizeof events);

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(events + at);
		deliver(event, handler, data);
		at += (ssize_t)(sizeof *event + event->len);
	}
}
