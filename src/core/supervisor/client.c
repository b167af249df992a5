#include "core/supervisor/client.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/socket.h"
#include "core/supervisor/contact.h"

#define COMMAND "supervise"

enum {
	MAX_PID_SIZE = 32,
	MAX_COMMAND_SIZE = 64 * 1024,
	RETRY_US = 5000,
	START_PATIENCE_S = 90,
	STOP_TIMEOUT_MS = 70000, /* above the supervisor's own limit on a shutdown */
	KILL_TIMEOUT_MS = 5000,
	RELOAD_TIMEOUT_MS = 30000,
	GUEST_WORK_TIMEOUT_MS = 150000,
	STATUS_TIMEOUT_MS = 2000,
};

static char *lock_path(const char *directory)
{
	return g_build_filename(directory, SUPERVISOR_LOCK, NULL);
}

bool supervisor_is_running(const char *directory)
{
	g_autofree char *path = lock_path(directory);
	return files_is_locked(path);
}

bool supervisor_is_unresponsive(const char *directory)
{
	g_autofree char *path = g_build_filename(directory, SUPERVISOR_UNRESPONSIVE, NULL);
	return access(path, F_OK) == 0;
}

static pid_t read_pid(const char *directory)
{
	g_autofree char *path = lock_path(directory);
	g_autofree char *text = files_read(path, MAX_PID_SIZE, NULL, NULL);
	return text ? (pid_t)strtol(text, NULL, 10) : 0;
}

/* A pid that was left in the lock may be anyone's by now, even while the lock is held again. */
static bool supervises(pid_t pid, const char *directory)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
	g_autofree char *id = g_path_get_basename(directory);
	size_t size = 0;
	g_autofree char *words = files_read(path, MAX_COMMAND_SIZE, &size, NULL);
	g_autoptr(GString) wanted = g_string_new_len(COMMAND, sizeof COMMAND);
	g_string_append(wanted, id);
	return words && memmem(words, size, wanted->str, wanted->len + 1);
}

/* A pidfd of the lock's holder, or -1 while it has not named itself, and after it has gone. */
static int open_holder(const char *directory, pid_t *pid)
{
	*pid = read_pid(directory);
	auto_fd int pidfd = pidfd_open(*pid, 0);
	return pidfd >= 0 && supervises(*pid, directory) ? g_steal_fd(&pidfd) : -1;
}

/* Sets *@pid to the supervisor's, or to 0 if there was none to end. */
static bool end_supervisor(const char *directory, int signal, int timeout_ms, pid_t *pid, Job *job,
			   GError **error)
{
	auto_fd int pidfd = -1;
	for (int waited_us = 0; (pidfd = open_holder(directory, pid)) < 0; waited_us += RETRY_US) {
		*pid = 0;
		if (!supervisor_is_running(directory))
			return true;
		if (waited_us > KILL_TIMEOUT_MS * 1000)
			return error_set(error, ERROR_FAILED,
					 _("an unknown process holds the lock in %s"), directory);
		g_usleep(RETRY_US);
	}
	pidfd_send_signal(pidfd, signal, NULL, 0);
	pidfd_send_signal(pidfd, SIGCONT, NULL, 0);
	if (job_wait_readable(job, pidfd, timeout_ms, NULL))
		return true;
	return job_check(job, error) && (pidfd_send_signal(pidfd, SIGKILL, NULL, 0) < 0 ||
					 job_wait_readable(job, pidfd, KILL_TIMEOUT_MS, error));
}

bool supervisor_stop(const char *directory, bool *abrupt, Job *job, GError **error)
{
	pid_t pid = 0;
	if (!end_supervisor(directory, SUPERVISOR_STOP_SIGNAL, STOP_TIMEOUT_MS, &pid, job, error))
		return false;
	*abrupt = pid > 0 && read_pid(directory) == pid;
	return true;
}

bool supervisor_kill(const char *directory, GError **error)
{
	pid_t pid = 0;
	return end_supervisor(directory, SUPERVISOR_KILL_SIGNAL, KILL_TIMEOUT_MS, &pid, NULL,
			      error);
}

/* Starts a supervisor and returns a connection to it. ERROR_EXISTS if another has the lock. */
static int launch(const char *id, const char *directory, GError **error)
{
	g_autofree char *path = lock_path(directory);
	auto_fd int lock = files_lock(path, false, error);
	if (lock < 0)
		return -1;
	g_autofree char *stale = g_build_filename(directory, SUPERVISOR_UNRESPONSIVE, NULL);
	unlink(stale);
	int ends[2];
	if (ftruncate(lock, 0) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		error_set_errno(error, _("cannot start a supervisor"));
		return -1;
	}
	auto_fd int ours = ends[0];
	auto_fd int theirs = ends[1];
	g_autofree char *self = paths_self();
	g_auto(GStrv) environment = paths_pin(g_get_environ());
	const ProcessFd fds[] = { { lock, SUPERVISOR_LOCK_FD }, { theirs, SUPERVISOR_STARTER_FD } };
	const ProcessSpec spec = { .argv = (const char *const[]){ self, COMMAND, id, NULL },
				   .envp = (const char *const *)environment,
				   .directory = "/",
				   .fds = fds,
				   .fd_count = G_N_ELEMENTS(fds) };
	return process_detach(&spec, error) ? g_steal_fd(&ours) : -1;
}

static bool wait_ready(int fd, Job *job, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	auto_buffer Buffer replies = { 0 };
	Message done;
	/* A supervisor that failed at once has left its reason, even if it takes no request. */
	contact_send(fd, CALL_WAIT_READY, &fields, NULL);
	return contact_finish(fd, &replies, &done, -1, job, error);
}

bool supervisor_start(const char *id, const char *directory, Job *job, GError **error)
{
	const int64_t deadline = g_get_monotonic_time() + START_PATIENCE_S * G_TIME_SPAN_SECOND;

	/* Goes round only while another supervisor is on its way up or down. */
	for (;; g_usleep(RETRY_US)) {
		g_autoptr(GError) problem = NULL;
		auto_fd int fd = socket_connect(directory, SUPERVISOR_SOCKET, NULL);
		const bool joined = fd >= 0;
		if (!joined)
			fd = launch(id, directory, &problem);
		if (fd >= 0 && wait_ready(fd, job, &problem))
			return true;
		if (!job_check(job, error))
			return false;
		if (!error_is(problem, joined ? ERROR_NOT_FOUND : ERROR_EXISTS) ||
		    g_get_monotonic_time() > deadline) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
	}
}

static bool tell_if_running(const char *directory, MessageType type, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	auto_buffer Buffer replies = { 0 };
	g_autoptr(GError) problem = NULL;
	Message done;

	/* A supervisor listens before it first reads the rules, so one that does not is no matter.
	 */
	if (contact_call(directory, type, &fields, &replies, &done, RELOAD_TIMEOUT_MS, &problem) ||
	    error_is(problem, ERROR_NOT_FOUND))
		return true;
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

bool supervisor_reload(const char *directory, GError **error)
{
	return tell_if_running(directory, CALL_RELOAD, error);
}

bool supervisor_publish(const char *directory, GError **error)
{
	return tell_if_running(directory, CALL_PUBLISH, error);
}

/* Gives the connection once the call is done, or -1. */
static int call_and_wait(const char *directory, MessageType type, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	auto_buffer Buffer replies = { 0 };
	Message done;
	auto_fd int fd = socket_connect(directory, SUPERVISOR_SOCKET, error);
	return fd >= 0 && contact_send(fd, type, &fields, error) &&
			       contact_finish(fd, &replies, &done, GUEST_WORK_TIMEOUT_MS, NULL,
					      error)
		       ? g_steal_fd(&fd)
		       : -1;
}

bool supervisor_change(const char *directory, GError **error)
{
	auto_fd int fd = call_and_wait(directory, CALL_CHANGE, error);
	return fd >= 0;
}

int supervisor_lock_out(const char *directory)
{
	/* The pid in it is nobody's now. */
	g_autofree char *path = lock_path(directory);
	auto_fd int lock = files_lock(path, false, NULL);
	return lock >= 0 && ftruncate(lock, 0) == 0 ? g_steal_fd(&lock) : -1;
}

int supervisor_hold_still(const char *directory, GError **error)
{
	const int lock = supervisor_lock_out(directory);
	return lock >= 0 ? lock : call_and_wait(directory, CALL_FREEZE, error);
}

bool supervisor_check_held(const char *directory, int hold, GError **error)
{
	/* A supervisor stops listening before it lets its guest write again. */
	auto_fd int fd = socket_connect(directory, SUPERVISOR_SOCKET, NULL);
	char byte = 0;
	return (recv(hold, &byte, 1, MSG_DONTWAIT) < 0 &&
		(errno == ENOTSOCK || (errno == EAGAIN && fd >= 0))) ||
	       error_set(error, ERROR_FAILED,
			 _("the sandbox stopped while its files were being copied"));
}

bool supervisor_status(const char *directory, SupervisorStatus *status, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	auto_buffer Buffer replies = { 0 };
	Message done;

	if (!contact_call(directory, CALL_STATUS, &fields, &replies, &done, STATUS_TIMEOUT_MS,
			  error))
		return false;
	*status =
		(SupervisorStatus){ .started_at = message_number(&done, "started", 0),
				    .sessions = (unsigned)message_number(&done, "sessions", 0),
				    .cpu_time = message_number(&done, "cpu", 0),
				    .memory = message_number(&done, "memory", 0),
				    .steady_cpu = (unsigned)message_number(&done, "steady-cpu", 0),
				    .steady_memory = message_number(&done, "steady-memory", 0) };
	return true;
}
