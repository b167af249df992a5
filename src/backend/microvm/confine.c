#include "backend/microvm/confine.h"

#include <unistd.h>

struct Confined {
	GPtrArray *argv;
	GArray *fds; /* ProcessFd; the first two are stdout and stderr, which we do not own */
};

Confined *confined_new(void)
{
	Confined *confined = g_new(Confined, 1);
	confined->argv = g_ptr_array_new_null_terminated(128, g_free, TRUE);
	confined->fds = g_array_new(FALSE, TRUE, sizeof(ProcessFd));
	g_array_set_size(confined->fds, 2);

	confined_add(confined, "bwrap", "--unshare-all", "--unshare-user", "--die-with-parent",
		     "--cap-drop", "ALL", "--ro-bind", "/usr", "/usr", "--symlink", "usr/lib",
		     "/lib", "--symlink", "usr/lib64", "/lib64", "--ro-bind-try",
		     "/etc/ld.so.cache", "/etc/ld.so.cache", "--proc", "/proc", "--dev-bind",
		     "/dev/null", "/dev/null", NULL);
	return confined;
}

void confined_free(Confined *confined)
{
	for (unsigned i = 2; i < confined->fds->len; i++)
		close(g_array_index(confined->fds, ProcessFd, i).source);
	g_array_unref(confined->fds);
	g_ptr_array_unref(confined->argv);
	g_free(confined);
}

void confined_add(Confined *confined, ...)
{
	va_list words;
	va_start(words, confined);
	for (const char *word; (word = va_arg(words, const char *));)
		g_ptr_array_add(confined->argv, g_strdup(word));
	va_end(words);
}

void confined_option(Confined *confined, const char *option, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_ptr_array_add(confined->argv, g_strdup(option));
	g_ptr_array_add(confined->argv, g_strdup_vprintf(format, args));
	va_end(args);
}

int confined_pass(Confined *confined, int fd)
{
	const ProcessFd passed = { fd, (int)confined->fds->len + 1 };
	g_array_append_val(confined->fds, passed);
	return passed.target;
}

Process *confined_start(Confined *confined, int log_fd, GError **error)
{
	ProcessFd *fds = &g_array_index(confined->fds, ProcessFd, 0);
	fds[0] = (ProcessFd){ log_fd, STDOUT_FILENO };
	fds[1] = (ProcessFd){ log_fd, STDERR_FILENO };

	/* An empty environment, since bubblewrap's own process is visible from inside. */
	const ProcessSpec spec = { .argv = (const char *const *)confined->argv->pdata,
				   .envp = (const char *const[]){ NULL },
				   .directory = "/",
				   .fds = fds,
				   .fd_count = confined->fds->len };
	return process_start(&spec, error);
}
