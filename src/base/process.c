#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

enum {
	MAX_FDS = 128,
	KEPT_LOG_BYTES = 4096,
	ERROR_LINES = 10,
	INTERRUPT_GRACE_MS = 10000,
	ABOVE_TARGETS = 2 * MAX_FDS, /* a descriptor from here on is not replaced in the child */
};

char *process_find(const char *name)
{
	static const char *const sbin[] = { "/usr/sbin", "/sbin" };
	char *path = g_find_program_in_path(name);

	for (size_t i = 0; !path && i < G_N_ELEMENTS(sbin); i++) {
		g_autofree char *candidate = g_build_filename(sbin[i], name, NULL);
		path = g_find_program_in_path(candidate);
	}
	return path;
}

/* What makes a child die with its parent. */
typedef struct {
	pid_t parent;
	int lifeline;
} Tie;

typedef struct {
	const Tie *tie; /* or NULL */
	rlim_t file_size_limit;
} ChildSetup;

/* Runs between fork and exec. */
static void prepare_child(void *data)
{
	const ChildSetup *setup = data;
	const Tie *tie = setup->tie;
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	char group[16];
	const size_t size = (size_t)snprintf(group, sizeof group, "%d\n", getpid());
	if (tie && (write(tie->lifeline, group, size) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
		    getppid() != tie->parent))
		_exit(1);

	struct rlimit limit;
	if (setup->file_size_limit > 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0) {
		limit.rlim_cur = MIN(limit.rlim_cur, setup->file_size_limit);
		if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &limit) < 0)
			_exit(1);
	}
}

/* Without @pid, the process is detached. Without @tie, it outlives us. */
static bool spawn(const ProcessSpec *spec, const Tie *tie, GPid *pid, GError **error)
{
	if (spec->fd_count > MAX_FDS)
		return error_set(error, ERROR_UNSUPPORTED,
				 _("%s would need more than %d open files"), spec->argv[0],
				 MAX_FDS);
	g_auto(GStrv) argv = g_strdupv((char **)spec->argv);
	char *program = process_find(argv[0]);
	if (!program)
		return error_set(error, ERROR_NOT_FOUND, _("the program %s is not installed"),
				 argv[0]);
	g_free(argv[0]);
	argv[0] = program;

	static const GSpawnFlags to_null[] = { G_SPAWN_STDIN_FROM_DEV_NULL,
					       G_SPAWN_STDOUT_TO_DEV_NULL,
					       G_SPAWN_STDERR_TO_DEV_NULL };
	GSpawnFlags flags =
		(pid ? G_SPAWN_DO_NOT_REAP_CHILD : 0) | to_null[0] | to_null[1] | to_null[2];
	int standard[] = { -1, -1, -1 };
	int sources[MAX_FDS];
	int targets[MAX_FDS];
	size_t count = 0;
	for (const ProcessFd *fd = spec->fds; fd && fd < spec->fds + spec->fd_count; fd++) {
		if (fd->target <= STDERR_FILENO) {
			standard[fd->target] = fd->source;
			flags &= ~to_null[fd->target];
		} else {
			sources[count] = fd->source;
			targets[count++] = fd->target;
		}
	}

	ChildSetup setup = { tie, spec->file_size_limit };
	return g_spawn_async_with_pipes_and_fds(spec->directory, (const char *const *)argv,
						spec->envp, flags, prepare_child, &setup,
						standard[0], standard[1], standard[2], sources,
						targets, count, pid, NULL, NULL, NULL, error);
}

bool process_detach(const ProcessSpec *spec, GError **error)
{
	return spawn(spec, NULL, NULL, error);
}

/*
 * The kernel ends only the child with us, and not what that has forked: git's helpers, or a QEMU
 * whose bubblewrap was still setting up. The keeper is told the child's group, and kills that when
 * the lifeline breaks.
 */
static bool start_keeper(Process *process, GError **error)
{
	static const char *const argv[] = {
		"/bin/sh", "-c", "read -r group && ! read -r _ && kill -s KILL -- -$group", NULL
	};
	int ends[2];
	if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return false;
	auto_fd int reader = ends[0];
	auto_fd int writer = ends[1];
	const ProcessSpec spec = { .argv = argv,
				   .envp = (const char *const[]){ NULL },
				   .directory = "/",
				   .fds = &(ProcessFd){ reader, STDIN_FILENO },
				   .fd_count = 1 };
	process->lifeline = fcntl(writer, F_DUPFD_CLOEXEC, ABOVE_TARGETS);
	return (process->lifeline >= 0 || error_set_errno(error, "fcntl")) &&
	       spawn(&spec, NULL, &process->keeper, error);
}

static void end_keeper(Process *process)
{
	if (process->keeper > 0 && kill(process->keeper, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(process->keeper, NULL, 0));
	process->keeper = 0;
	fd_clear(&process->lifeline);
}

Process *process_start(const ProcessSpec *spec, GError **error)
{
	g_autoptr(Process) process = g_new(Process, 1);
	*process = (Process){ .pidfd = -1, .reaped = true, .lifeline = -1 };
	if (!start_keeper(process, error) ||
	    !spawn(spec, &(Tie){ getpid(), process->lifeline }, &process->pid, error))
		return NULL;

	process->reaped = false;
	process->pidfd = pidfd_open(process->pid, 0);
	if (process->pidfd < 0) {
		error_set_errno(error, _("cannot watch %s"), spec->argv[0]);
		return NULL;
	}
	return g_steal_pointer(&process);
}

static void reap(Process *process)
{
	int status = 0;
	/* Once the child is reaped, its group's id may become another's. */
	end_keeper(process);
	TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	process->reaped = true;
	process->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool process_wait(Process *process, int timeout_ms)
{
	if (!process->reaped && job_wait_readable(NULL, process->pidfd, timeout_ms, NULL))
		reap(process);
	return process->reaped;
}

void process_free(Process *process)
{
	if (!process->reaped) {
		/* Until it is reaped, the pid, and so the group's id, cannot be anyone else's. */
		kill(-process->pid, SIGKILL);
		reap(process);
	}
	end_keeper(process);
	fd_clear(&process->pidfd);
	g_free(process);
}

static char **read_words(GPid pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, pid, name);
	g_autofree char *text = files_read(path, KEPT_LOG_BYTES, NULL, NULL);
	return g_strsplit(text ? g_strchomp(text) : "", " ", -1);
}

void process_add_usage(GPid pid, int64_t *cpu_time, int64_t *memory)
{
	clockid_t clock = 0;
	struct timespec used;
	if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
		*cpu_time += used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;

	/* In pages: the size, what is resident, and how much of that is shared. */
	g_auto(GStrv) pages = read_words(pid, "statm");
	if (g_strv_length(pages) >= 3)
		*memory += (g_ascii_strtoll(pages[1], NULL, 10) -
			    g_ascii_strtoll(pages[2], NULL, 10)) *
			   getpagesize();

	g_auto(GStrv) children = read_words(pid, "children");
	for (char **child = children; *child; child++)
		process_add_usage((GPid)g_ascii_strtoll(*child, NULL, 10), cpu_time, memory);
}

/* Appends what @fd has to @text. At its end, takes it out of the poll set. */
static void drain(struct pollfd *fd, GString *text)
{
	char chunk[16384];
	if (!fd->revents)
		return;
	const ssize_t count = TEMP_FAILURE_RETRY(read(fd->fd, chunk, sizeof chunk));
	if (count > 0)
		g_string_append_len(text, chunk, count);
	else
		fd->fd = -1;
}

/* Collects a child's output until it has ended and its pipes are empty. */
static void follow(const Process *process, int log_fd, GString *log, int output_fd, GString *output,
		   Job *job)
{
	struct pollfd fds[] = { { log_fd, POLLIN },
				{ output_fd, POLLIN },
				{ process->pidfd, POLLIN },
				{ job_cancel_fd(job), POLLIN } };
	int timeout = -1;

	while (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), timeout)) > 0) {
		if (fds[2].revents && !fds[0].revents && !fds[1].revents)
			return;
		if (fds[3].revents) {
			kill(-process->pid, SIGINT);
			fds[3].fd = -1;
			timeout = INTERRUPT_GRACE_MS;
		}
		const size_t before = log->len;
		drain(&fds[0], log);
		drain(&fds[1], output);
		if (log->len > before) {
			g_autofree char *line = text_last_lines(log->str, 1);
			job_report(job, JOB_DETAIL, "%s", line);
		}
		if (log->len > KEPT_LOG_BYTES)
			g_string_erase(log, 0, (gssize)(log->len - KEPT_LOG_BYTES));
	}
}

bool process_run(const ProcessSpec *spec, Job *job, char **output, GError **error)
{
	int ends[2];
	if (!job_check(job, error) || !g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return false;
	auto_fd int log_reader = ends[0];
	auto_fd int log_writer = ends[1];
	if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return false;
	auto_fd int output_reader = ends[0];
	auto_fd int output_writer = ends[1];

	/* The caller's mappings come last, and so win. */
	g_assert(spec->fd_count + 2 <= MAX_FDS);
	ProcessFd fds[MAX_FDS] = { { output ? output_writer : log_writer, STDOUT_FILENO },
				   { log_writer, STDERR_FILENO } };
	ProcessSpec piped = *spec;
	for (size_t i = 0; i < spec->fd_count; i++)
		fds[2 + i] = spec->fds[i];
	piped.fds = fds;
	piped.fd_count += 2;
	g_autoptr(Process) process = process_start(&piped, error);
	if (!process)
		return false;
	fd_clear(&log_writer);
	fd_clear(&output_writer);

	g_autoptr(GString) log = g_string_new(NULL);
	g_autoptr(GString) collected = g_string_new(NULL);
	follow(process, log_reader, log, output_reader, collected, job);
	if (!job_check(job, error))
		return false;
	process_wait(process, -1);
	if (process->exit_code != 0) {
		g_autofree char *last = text_last_lines(log->str, ERROR_LINES);
		const char *name = spec->name ? spec->name : spec->argv[0];
		if (!*last)
			return error_set(error, ERROR_FAILED, _("%s failed with exit code %d"),
					 name, process->exit_code);
		return error_set(error, ERROR_FAILED, _("%s failed with exit code %d:\n%s"), name,
				 process->exit_code, last);
	}
	if (output)
		*output = g_string_free(g_steal_pointer(&collected), FALSE);
	return true;
}
