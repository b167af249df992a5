/* kitbox-init: process 1 of a sandbox. It is static, and needs no program from the image. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/guest/assembly.h"
#include "backend/guest/boot.h"
#include "backend/guest/enclosure.h"
#include "backend/guest/exec.h"
#include "backend/guest/file.h"
#include "backend/guest/handback.h"
#include "backend/guest/machine.h"
#include "backend/guest/network.h"
#include "backend/guest/ports.h"
#include "backend/guest/proxy.h"
#include "backend/guest/resolver.h"
#include "backend/guest/standstill.h"
#include "backend/guest/uplink.h"

static const struct {
	MessageType type;
	CallHandler *handler;
	CallHandler *in_container; /* if it differs */
} handlers[] = {
	{ CALL_BOOT, boot_call, assembly_call }, { CALL_EXEC, exec_call, handback_exec_call },
	{ CALL_SIGNAL, exec_signal_call },	 { CALL_FILE, file_call },
	{ CALL_JOURNAL, file_journal_call },	 { CALL_SYNC, boot_sync_call },
	{ CALL_CLOCK, boot_clock_call },	 { CALL_DIRECTORY, file_directory_call },
	{ CALL_READ, file_read_call },		 { CALL_DIAL, ports_dial_call },
	{ CALL_LISTEN, ports_listen_call },	 { CALL_FREEZE, boot_freeze_call, standstill_call },
	{ CALL_SHUTDOWN, boot_shutdown_call },
};

static bool contained;

static void dispatch(Call *call)
{
	for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++) {
		if (handlers[i].type == call->request.type) {
			CallHandler *special = contained ? handlers[i].in_container : NULL;
			(special ? special : handlers[i].handler)(call);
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

	if (read(watch->fd, &info, sizeof info) <= 0)
		return;
	for (siginfo_t child; waitid(P_ALL, 0, &child, WEXITED | WNOHANG) == 0 && child.si_pid > 0;)
		handback_child_ended(child.si_pid, child.si_uid,
				     child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0)
								 : W_EXITCODE(0, child.si_status));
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

int main(int argc, char **argv)
{
	if (getpid() != 1) {
		fputs("kitbox-init runs only as the first process of a sandbox\n", stderr);
		return EXIT_FAILURE;
	}
	if (argc > 2 && strcmp(argv[1], LAYOUT_CHORE_MODE) == 0) {
		enclosure_run(argv + 2);
		return EXIT_FAILURE;
	}
	signal(SIGPIPE, SIG_IGN);
	const bool builder = argc == 2 && strcmp(argv[1], LAYOUT_BUILDER_MODE) == 0;
	contained = builder || (argc == 2 && strcmp(argv[1], LAYOUT_SANDBOX_MODE) == 0);
	const int port = contained ? enclosure_prepare(builder) : machine_prepare();
	if (port < 0)
		return EXIT_FAILURE;
	Loop *loop = loop_new();
	if (!loop || !watch_children(loop))
		return fail("kitbox-init");
	if (!network_configure() || !network_redirect() || !resolver_start(loop) ||
	    !proxy_start(loop))
		return fail("kitbox-init: network");
	if (!(contained || machine_greet(port)) || !uplink_start(loop, port, dispatch))
		return fail("kitbox-init: channel");
	for (;;)
		loop_turn(loop);
}
