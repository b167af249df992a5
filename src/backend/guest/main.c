/* kitbox-init: process 1 of a sandbox. It is static, and needs no program from the image. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/guest/boot.h"
#include "backend/guest/exec.h"
#include "backend/guest/file.h"
#include "backend/guest/machine.h"
#include "backend/guest/network.h"
#include "backend/guest/ports.h"
#include "backend/guest/proxy.h"
#include "backend/guest/resolver.h"
#include "backend/guest/uplink.h"

static const struct {
	MessageType type;
	CallHandler *handler;
} handlers[] = {
	{ CALL_BOOT, boot_call },
	{ CALL_EXEC, exec_call },
	{ CALL_SIGNAL, exec_signal_call },
	{ CALL_FILE, file_call },
	{ CALL_JOURNAL, file_journal_call },
	{ CALL_SYNC, boot_sync_call },
	{ CALL_CLOCK, boot_clock_call },
	{ CALL_DIRECTORY, file_directory_call },
	{ CALL_READ, file_read_call },
	{ CALL_DIAL, ports_dial_call },
	{ CALL_LISTEN, ports_listen_call },
	{ CALL_FREEZE, boot_freeze_call },
	{ CALL_SHUTDOWN, boot_shutdown_call },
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

static int fail(const char *subject)
{
	perror(subject);
	return EXIT_FAILURE;
}

int main(void)
{
	if (getpid() != 1) {
		fputs("kitbox-init runs only as the first process of a sandbox\n", stderr);
		return EXIT_FAILURE;
	}
	signal(SIGPIPE, SIG_IGN);
	const int port = machine_prepare();
	if (port < 0)
		return EXIT_FAILURE;
	Loop *loop = loop_new();
	if (!loop || !watch_children(loop))
		return fail("kitbox-init");
	if (!network_configure() || !network_redirect() || !resolver_start(loop) ||
	    !proxy_start(loop))
		return fail("kitbox-init: network");
	if (!machine_greet(port) || !uplink_start(loop, port, dispatch))
		return fail("kitbox-init: channel");
	for (;;)
		loop_turn(loop);
}
