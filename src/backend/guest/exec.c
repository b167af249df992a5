#include "backend/guest/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/guest/launch.h"

enum {
	CHUNK = 128 * 1024,
	CHUNKS_PER_TURN = 8,
	COPY_BUFFER = 1024 * 1024,
	/* More than a pipe can hold, so that only a background job's later output is cut off. */
	MAX_OUTPUT_AFTER_EXIT = 2 * 1024 * 1024,
};

typedef struct Command {
	Call *call;
	int64_t session;
	pid_t pid;
	int terminal;	    /* the master that the streams below are copies of, or -1 */
	Stream *input;	    /* each is NULL once it has ended */
	Stream *outputs[2]; /* stdout and stderr; a terminal has only the first */
	bool exited;
	int exit_code;
	size_t output_after_exit;
	LIST_ENTRY(Command) link;
} Command;

static LIST_HEAD(, Command) commands;
static char chunk[CHUNK];

static void end_stream(Stream **stream)
{
	stream_close(*stream);
	*stream = NULL;
}

/* Reads on for as long as anyone writes, so that a command's children outlive it with no SIGPIPE.
 */
static void discard(void *data)
{
	Stream *stream = data;
	const ssize_t count = stream_read(stream, chunk, sizeof chunk);
	if (count > 0)
		stream_notify(stream);
	else if (count == 0 || errno != EAGAIN)
		stream_close(stream);
}

static void finish(Command *command)
{
	stream_close(command->input);
	for (int i = 0; i < 2; i++) {
		if (command->terminal >= 0)
			stream_close(command->outputs[i]);
		else if (command->outputs[i])
			stream_set_handler(command->outputs[i], discard, command->outputs[i]);
	}
	if (command->terminal >= 0)
		close(command->terminal);
	call_done(command->call, "code", command->exit_code);
	LIST_REMOVE(command, link);
	free(command);
}

static void pump_input(Command *command)
{
	Call *call = command->call;
	while (command->input) {
		if (!stream_write_from(command->input, &call->input))
			break;
		if (buffer_size(&call->input) > 0)
			return;
		const ssize_t count = stream_read_into(call->stream, &call->input, CHUNK);
		if (count < 0 && errno == EAGAIN)
			return;
		if (count <= 0)
			break;
	}
	end_stream(&command->input);
}

/* Moves one chunk from each output to the replies. False when neither had any. */
static bool collect_output(Command *command)
{
	bool any = false;
	for (int i = 0; i < 2; i++) {
		if (!command->outputs[i])
			continue;
		const ssize_t count = stream_read(command->outputs[i], chunk, sizeof chunk);
		if (count > 0) {
			message_append(&command->call->replies, i ? REPLY_STDERR : REPLY_STDOUT,
				       chunk, (size_t)count);
			command->output_after_exit += command->exited ? (size_t)count : 0;
			any = true;
		} else if (command->terminal < 0 && (count == 0 || errno != EAGAIN)) {
			end_stream(&command->outputs[i]);
		}
	}
	return any;
}

static void pump(void *data)
{
	Command *command = data;
	Call *call = command->call;

	if (call->stream->peer_gone) {
		if (!command->exited)
			kill(-command->pid, SIGHUP);
		finish(command);
		return;
	}
	pump_input(command);
	for (int turn = 0; turn < CHUNKS_PER_TURN; turn++) {
		if (!stream_write_from(call->stream, &call->replies) ||
		    buffer_size(&call->replies) > 0)
			return;
		if (command->output_after_exit > MAX_OUTPUT_AFTER_EXIT ||
		    !collect_output(command)) {
			if (command->exited)
				finish(command);
			return;
		}
	}
	stream_notify(call->stream);
}

static struct winsize window_size(const Message *request)
{
	return (struct winsize){ .ws_row = (unsigned short)message_number(request, "rows", 0),
				 .ws_col = (unsigned short)message_number(request, "columns", 0) };
}

/*
 * A pipe's reader and writer take turns, a page at a time, and a socket's work side by side. Other
 * programs get pipes all the same, since /dev/stdin cannot be opened on a socket.
 */
static bool open_copy_socket(int ends[2])
{
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return false;
	setsockopt(ends[1], SOL_SOCKET, SO_SNDBUFFORCE, &(int){ COPY_BUFFER }, sizeof(int));
	return true;
}

/* Fills @ours and @theirs with the two ends of stdin, stdout and stderr. */
static bool open_pipes(const Message *request, int ours[3], int theirs[3])
{
	for (int fd = 0; fd < 3; fd++) {
		int ends[2];
		if (fd == STDIN_FILENO && message_field(request, "receive")
			    ? !open_copy_socket(ends)
			    : pipe2(ends, O_CLOEXEC) < 0)
			return false;
		theirs[fd] = ends[fd != STDIN_FILENO];
		ours[fd] = ends[fd == STDIN_FILENO];
	}
	return true;
}

static bool open_terminal(Command *command, int ours[3], int theirs[3])
{
	const struct winsize size = window_size(&command->call->request);
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	command->terminal = open("/dev/ptmx", flags);
	if (command->terminal < 0 || unlockpt(command->terminal) < 0 ||
	    ioctl(command->terminal, TIOCSWINSZ, &size) < 0)
		return false;
	for (int fd = 0; fd < 3; fd++)
		if ((theirs[fd] = ioctl(command->terminal, TIOCGPTPEER, flags)) < 0 ||
		    (fd < 2 && (ours[fd] = fcntl(command->terminal, F_DUPFD_CLOEXEC, 0)) < 0))
			return false;
	return true;
}

static pid_t start_child(const Message *request, const int theirs[3], bool terminal)
{
	const pid_t pid = fork();
	if (pid != 0)
		return pid;
	for (int fd = 0; fd < 3; fd++)
		dup2(theirs[fd], fd);
	launch(request, terminal);
}

static Stream *adopt(Command *command, int fd)
{
	Stream *stream = fd < 0 ? NULL : stream_from_fd(command->call->stream->loop, fd);
	if (stream)
		stream_set_handler(stream, pump, command);
	return stream;
}

static void close_all(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

void exec_call(Call *call)
{
	Command *command = allocate(sizeof *command);
	command->call = call;
	command->session = message_number(&call->request, "session", 0);
	command->terminal = -1;

	int ours[3] = { -1, -1, -1 };
	int theirs[3] = { -1, -1, -1 };
	const bool terminal = message_field(&call->request, "rows");
	if (!(terminal ? open_terminal(command, ours, theirs)
		       : open_pipes(&call->request, ours, theirs)) ||
	    (command->pid = start_child(&call->request, theirs, terminal)) < 0) {
		call_fail(call, "cannot start a process");
		close_all(ours, 3);
		close_all(&command->terminal, 1);
		free(command);
	} else {
		command->input = adopt(command, ours[STDIN_FILENO]);
		command->outputs[0] = adopt(command, ours[STDOUT_FILENO]);
		command->outputs[1] = adopt(command, ours[STDERR_FILENO]);
		stream_set_handler(call->stream, pump, command);
		LIST_INSERT_HEAD(&commands, command, link);
	}
	close_all(theirs, 3);
}

void exec_signal_call(Call *call)
{
	const int64_t session = message_number(&call->request, "session", -1);
	const int number = (int)message_number(&call->request, "signal", 0);
	const struct winsize size = window_size(&call->request);
	const Command *command = NULL;

	LIST_FOREACH(command, &commands, link) {
		if (command->session != session || command->exited)
			continue;
		if (number == 0)
			ioctl(command->terminal, TIOCSWINSZ, &size);
		else if (kill(-command->pid, number) < 0) /* It may not lead its group yet. */
			kill(command->pid, number);
	}
	call_done(call, NULL, 0);
}

void exec_child_ended(pid_t pid, int status)
{
	Command *command = NULL;
	LIST_FOREACH(command, &commands, link) {
		if (command->pid != pid || command->exited)
			continue;
		command->exited = true;
		for (int i = 0; i < 2; i++)
			if (command->outputs[i])
				stream_from_fd_recheck(command->outputs[i]);
		command->exit_code =
			WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		stream_notify(command->call->stream);
	}
}
