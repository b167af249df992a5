/* kitbox-init: process 1 of a sandbox. It is static, and needs no program from the image. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/channel/channel.h"
#include "backend/guest/boot.h"
#include "backend/guest/exec.h"
#include "backend/guest/file.h"
#include "backend/guest/machine.h"
#include "backend/guest/proxy.h"

static const struct {
	MessageType type;
	CallHandler *handler;
} handlers[] = {
	{ CALL_BOOT, boot_call },	   { CALL_EXEC, exec_call },
	{ CALL_SIGNAL, exec_signal_call }, { CALL_FILE, file_call },
	{ CALL_SYNC, boot_sync_call },	   { CALL_SHUTDOWN, boot_shutdown_call },
};

static void dispatch(Call *call)
{
	for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++) {
		if (handlers[i].type == call->request.type) {
			handlers[i].handler(call);
			return;
		}
	}
	errno = ENOSYS;
	call_fail(call, "request %u", call->request.type);
}

static void accept_stream(Stream *stream, unsigned kind, void *data)
{
	call_accept(stream, dispatch, NULL);
}

static void channel_ended(const char *reason, void *data)
{
	fprintf(stderr, "kitbox-init: %s\n", reason);
	exit(EXIT_FAILURE);
}

static void reap_children(void *data, uint32_t events)
{
	const Watch *watch = data;
	struct signalfd_siginfo info;
	int status = 0;

	if (read(watch->fd, &info, sizeof info) > 0)
		for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
			exec_child_ended(pid, status);
}

static bool watch_children(Loop *loop)
{
	static Watch watch = { .run = reap_children, .data = &watch };
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return watch_start(&watch, loop, signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), EPOLLIN);
}

int main(void)
{
	static const ChannelOps ops = { accept_stream, channel_ended };

	if (getpid() != 1) {
		fputs("kitbox-init runs only as the first process of a sandbox\n", stderr);
		return EXIT_FAILURE;
	}
	signal(SIGPIPE, SIG_IGN);
	const int port = machine_prepare();
	Loop *loop = port < 0 ? NULL : loop_new();
	Stream *transport = loop ? stream_from_fd(loop, port) : NULL;
	if (!transport || !watch_children(loop) ||
	    !proxy_start(loop, channel_new(transport, CHANNEL_GUEST, &ops, NULL))) {
		perror("kitbox-init");
		return EXIT_FAILURE;
	}
	for (;;)
		loop_turn(loop);
}
