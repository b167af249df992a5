#include "backend/guest/launch.h"

#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/channel/tree.h"
#include "backend/guest/account.h"
#include "backend/guest/docker.h"
#include "backend/guest/export.h"
#include "backend/guest/machine.h"
#include "backend/guest/survey.h"

enum {
	EXIT_CANNOT_PREPARE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

static _Noreturn void give_up(int code, const char *action, const char *subject, const char *cause)
{
	dprintf(STDERR_FILENO, "kitbox: cannot %s \"%s\": %s\n", action, subject, cause);
	_exit(code);
}

static void become(const char *user, bool terminal)
{
	Account account;
	if (!account_find(user, &account))
		give_up(EXIT_CANNOT_PREPARE, "run as", user, "no such user or group");

	/* The streams are the user's, or /dev/stdout and the terminal could not be opened again. */
	for (int fd = 0; fd <= (terminal ? STDIN_FILENO : STDERR_FILENO); fd++)
		if (fchown(fd, account.uid, (gid_t)-1) < 0)
			give_up(EXIT_CANNOT_PREPARE, "run as", user, strerror(errno));
	if (setgroups(account.group_count, account.groups) < 0 || setgid(account.gid) < 0 ||
	    setuid(account.uid) < 0)
		give_up(EXIT_CANNOT_PREPARE, "run as", user, strerror(errno));

	clearenv();
	setenv("HOME", account.home, 1);
	if (*account.name) {
		setenv("USER", account.name, 1);
		setenv("LOGNAME", account.name, 1);
	}
}

static char **collect_arguments(const Message *request)
{
	size_t count = 0;
	for (const char *arg = NULL; (arg = message_next(request, "arg", arg));)
		count++;
	char **argv = allocate((count + 1) * sizeof *argv);
	count = 0;
	for (const char *arg = NULL; (arg = message_next(request, "arg", arg));)
		argv[count++] = (char *)arg;
	return argv;
}

/* Copies need no program in the image. With no exec to close init's descriptors, we do. */
static void copy_if_asked(const Message *request)
{
	const char *source = message_field(request, "send");
	const char *target = message_field(request, "receive");
	if (!source && !target)
		return;
	close_range(STDERR_FILENO + 1, ~0U, 0);

	Tree tree = { source ? STDOUT_FILENO : STDIN_FILENO, .uncached = machine_is_virtual() };
	snprintf(tree.path, sizeof tree.path, "%s", source ? source : target);
	Account owner;
	if (source ? tree_send(&tree, message_number(request, "follow", 0))
		   : account_find(message_field(request, "owner"), &owner) &&
			     tree_receive(&tree, message_field(request, "name"), owner.uid,
					  owner.gid))
		_exit(EXIT_SUCCESS);
	dprintf(STDERR_FILENO, "%s: %s\n", tree.path, strerror(errno));
	_exit(EXIT_FAILURE);
}

void launch(const Message *request, bool terminal)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	setsid();
	if (terminal)
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);

	const char *user = message_field(request, "user");
	become(user ? user : "0", terminal);
	for (const char *entry = NULL; (entry = message_next(request, "env", entry));)
		putenv((char *)entry);
	/* A name with no value is unset. */
	for (const char *entry = NULL; (entry = message_next(request, "fixed", entry));)
		putenv((char *)entry);
	const char *directory = message_field(request, "directory");
	if (directory && chdir(directory) < 0)
		give_up(EXIT_CANNOT_PREPARE, "enter", directory, strerror(errno));

	copy_if_asked(request);
	if (message_field(request, "export"))
		export_root(request);
	if (message_field(request, "survey"))
		survey_run(request);
	if (message_field(request, "dockerd"))
		docker_start(message_field(request, "dockerd"));
	char **argv = collect_arguments(request);
	const char *program = argv[0] ? argv[0] : "";
	execvp(program, argv);
	if (errno == ENOENT)
		give_up(EXIT_NOT_FOUND, "run", program, "command not found");
	give_up(EXIT_CANNOT_RUN, "run", program, strerror(errno));
}
