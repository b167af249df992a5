#include "backend/guest/standstill.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* A thread that waits in the kernel, as after vfork(), stops only when it comes back. */
	PATIENCE_MS = 1000,
};

/* Interrupts the threads that we do not hold yet, and says how many those were. */
static unsigned seize_others(void)
{
	glob_t found = { 0 };
	unsigned count = 0;
	glob("/proc/[0-9]*/task/*", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const pid_t thread = (pid_t)strtol(strrchr(found.gl_pathv[i], '/') + 1, NULL, 10);
		count += thread > 1 && ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0 &&
			 ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) == 0;
	}
	globfree(&found);
	return count;
}

/* Unlike SIGSTOP, tracing goes unseen by shells. It ends, and all goes on, when we are killed. */
static _Noreturn void hold_all(int held)
{
	dup2(held, STDOUT_FILENO);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	for (unsigned moving; (moving = seize_others()) > 0;) {
		for (int waited_ms = 0; moving > 0 && waited_ms < PATIENCE_MS;) {
			siginfo_t stop = { 0 };
			waitid(P_ALL, 0, &stop, WSTOPPED | WNOHANG | __WALL);
			if (stop.si_pid)
				moving--;
			else
				waited_ms += usleep(1000) == 0;
		}
	}
	if (write(STDOUT_FILENO, "", 1) == 1)
		pause();
	_exit(EXIT_FAILURE);
}

static pid_t holder;

static void release_when_closed(void *data)
{
	Call *call = data;
	if (stream_write_from(call->stream, &call->replies) && !call->stream->peer_gone)
		return;
	kill(holder, SIGKILL);
	holder = 0;
	stream_close(call_steal_stream(call));
}

void standstill_call(Call *call)
{
	int held[2];
	if (holder > 0 || pipe2(held, O_CLOEXEC) < 0) {
		call_fail(call, "cannot hold the processes");
		return;
	}
	holder = fork();
	if (holder == 0)
		hold_all(held[1]);
	close(held[1]);
	char byte = 0;
	if (read(held[0], &byte, 1) == 1) {
		message_append(&call->replies, REPLY_DONE, NULL, 0);
		stream_set_handler(call->stream, release_when_closed, call);
	} else {
		holder = 0;
		call_fail(call, "cannot hold the processes");
	}
	close(held[0]);
}
