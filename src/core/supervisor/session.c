#include "core/supervisor/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "base/files.h"
#include "base/socket.h"
#include "core/supervisor/contact.h"

enum {
	CHUNK = 256 * 1024,
	MAX_CAUSE = 1024 * 1024,
	SIGNAL_TIMEOUT_MS = 20000,
	SIGNAL_EXIT_BASE = 128,
};

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH };

typedef struct {
	const char *directory;
	int64_t id;
	const int *streams;
	int socket;
	int signals; /* a pipe with one byte for each signal caught */
	bool input_open;
	Buffer input;
	Buffer replies;
	int exit_code; /* -1 until it is known */
} Session;

static int signal_writer = -1;
static volatile sig_atomic_t told_to_end;

static void note_signal(int number)
{
	const int saved = errno;
	if (write(signal_writer, &(char){ (char)number }, 1) == 1 &&
	    (number == SIGTERM || number == SIGHUP || number == SIGINT))
		told_to_end = number;
	errno = saved;
}

static void add_window_size(Buffer *fields)
{
	struct winsize size = { 0 };
	for (int fd = 0; fd <= STDERR_FILENO && ioctl(fd, TIOCGWINSZ, &size) < 0; fd++)
		continue;
	fields_add_number(fields, "rows", size.ws_row ? size.ws_row : 24);
	fields_add_number(fields, "columns", size.ws_col ? size.ws_col : 80);
}

/* Signals travel as calls of their own, so that input which the command ignores holds up none. */
static bool relay_signals(const Session *session, GError **error)
{
	told_to_end = 0;
	for (char number = 0; read(session->signals, &number, 1) == 1;) {
		auto_buffer Buffer fields = { 0 };
		auto_buffer Buffer replies = { 0 };
		Message done;
		fields_add_number(&fields, "session", session->id);
		if (number == SIGWINCH)
			add_window_size(&fields);
		else
			fields_add_number(&fields, "signal", number);
		if (!contact_call(session->directory, CALL_SIGNAL, &fields, &replies, &done,
				  SIGNAL_TIMEOUT_MS, error))
			return false;
	}
	return true;
}

/* Ends the session if our reader has gone, or is stuck while we are told to end. */
static void write_output(Session *session, int fd, const char *data, size_t size)
{
	while (size > 0 && session->exit_code < 0) {
		const ssize_t count = write(fd, data, size);
		const int cause = count < 0 ? errno : 0;
		data += MAX(count, 0);
		size -= (size_t)MAX(count, 0);
		if (cause == 0 || cause == EAGAIN || cause == EINTR) {
			struct pollfd room = { fd, POLLOUT };
			if (size > 0 && poll(&room, 1, told_to_end ? 1000 : -1) == 0)
				session->exit_code = SIGNAL_EXIT_BASE + told_to_end;
		} else {
			session->exit_code = cause == EPIPE ? SIGNAL_EXIT_BASE + SIGPIPE : 1;
		}
	}
}

static bool fail_as_stopped(const Session *session, GError **error)
{
	g_autofree char *path = g_build_filename(session->directory, SUPERVISOR_CRASH, NULL);
	g_autofree char *cause = files_read(path, MAX_CAUSE, NULL, NULL);
	return error_set(error, ERROR_FAILED, "%s%s%s", _("the sandbox stopped during the command"),
			 cause ? "\n" : "", cause ? cause : "");
}

static bool receive(Session *session, GError **error)
{
	const ssize_t count =
		read(session->socket, buffer_reserve(&session->replies, CHUNK), CHUNK);
	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		return true;
	if (count <= 0)
		return fail_as_stopped(session, error);
	buffer_commit(&session->replies, (size_t)count);

	Message reply;
	MessageState state = MESSAGE_PARTIAL;
	while (session->exit_code < 0 &&
	       (state = message_take(&session->replies, &reply)) == MESSAGE_WHOLE) {
		if (reply.type == REPLY_STDOUT)
			write_output(session, session->streams[STDOUT_FILENO], reply.payload,
				     reply.size);
		else if (reply.type == REPLY_STDERR)
			write_output(session, session->streams[STDERR_FILENO], reply.payload,
				     reply.size);
		else if (reply.type == REPLY_DONE)
			session->exit_code = (uint8_t)message_number(&reply, "code", 1);
		else
			return contact_fail(&reply, error);
	}
	return state != MESSAGE_TOO_LARGE ||
	       error_set(error, ERROR_FAILED, _("the sandbox sent an oversized reply"));
}

static void end_input(Session *session)
{
	session->input_open = false;
	buffer_clear(&session->input);
	shutdown(session->socket, SHUT_WR);
}

static void read_input(Session *session)
{
	const ssize_t count =
		read(session->streams[STDIN_FILENO], buffer_reserve(&session->input, CHUNK), CHUNK);
	if (count > 0)
		buffer_commit(&session->input, (size_t)count);
	else if (count == 0 || (errno != EAGAIN && errno != EINTR))
		end_input(session);
}

static void send_input(Session *session)
{
	const ssize_t count = send(session->socket, buffer_data(&session->input),
				   buffer_size(&session->input), MSG_NOSIGNAL);
	if (count >= 0)
		buffer_consume(&session->input, (size_t)count);
	else if (errno != EAGAIN && errno != EINTR)
		end_input(session);
}

static bool relay(Session *session, GError **error)
{
	while (session->exit_code < 0) {
		const bool sending = buffer_size(&session->input) > 0;
		struct pollfd fds[] = {
			{ session->socket, sending ? POLLIN | POLLOUT : POLLIN },
			{ session->input_open && !sending ? session->streams[STDIN_FILENO] : -1,
			  POLLIN },
			{ session->signals, POLLIN },
		};
		if (poll(fds, G_N_ELEMENTS(fds), -1) < 0)
			continue;
		if (fds[2].revents && !relay_signals(session, error))
			return false;
		if (fds[1].revents)
			read_input(session);
		if (buffer_size(&session->input) > 0)
			send_input(session);
		if ((fds[0].revents & ~POLLOUT) && !receive(session, error))
			return false;
	}
	return true;
}

static bool send_request(Session *session, const SessionSpec *spec, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	fields_add_number(&fields, "session", session->id);
	for (const char *const *arg = spec->argv; arg && *arg; arg++)
		fields_add(&fields, "arg", *arg);
	if (spec->fields)
		buffer_append(&fields, buffer_data(spec->fields), buffer_size(spec->fields));
	if (spec->terminal) {
		/* The image may not know our terminal's name; all know this one. */
		fields_add(&fields, "env", "TERM=xterm-256color");
		add_window_size(&fields);
	}
	for (const char *const *entry = spec->env; entry && *entry; entry++)
		fields_add(&fields, "env", *entry);
	if (spec->user)
		fields_add(&fields, "user", spec->user);
	if (spec->directory)
		fields_add(&fields, "directory", spec->directory);

	if (!contact_send(session->socket, CALL_EXEC, &fields, error))
		return false;
	if (!spec->input)
		end_input(session);
	return true;
}

static bool make_raw(struct termios *before)
{
	if (tcgetattr(STDIN_FILENO, before) < 0)
		return false;
	struct termios raw = *before;
	cfmakeraw(&raw);
	return tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

bool session_run(const char *directory, const SessionSpec *spec, int *exit_code, GError **error)
{
	static const int standard[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	auto_fd int socket = socket_connect(directory, SUPERVISOR_SOCKET, error);
	int ends[2];
	if (socket < 0)
		return false;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_set_errno(error, "pipe2");
	auto_fd int signals = ends[0];
	signal_writer = ends[1];
	Session session = { .directory = directory,
			    .id = (int64_t)g_random_int() << 30 | getpid(),
			    .streams = spec->streams ? spec->streams : standard,
			    .socket = socket,
			    .signals = signals,
			    .input_open = true,
			    .exit_code = -1 };

	/* A signal that we were started to ignore, as under nohup, stays ignored. */
	struct sigaction handlers[G_N_ELEMENTS(relayed)];
	for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++)
		if (sigaction(relayed[i], NULL, &handlers[i]) == 0 &&
		    handlers[i].sa_handler != SIG_IGN)
			sigaction(relayed[i], &(struct sigaction){ .sa_handler = note_signal },
				  NULL);
	struct termios before;
	const bool raw = spec->terminal && spec->input && make_raw(&before);

	const bool ran = send_request(&session, spec, error) && relay(&session, error);

	if (raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
	for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++)
		sigaction(relayed[i], &handlers[i], NULL);
	fd_clear(&signal_writer);
	buffer_clear(&session.input);
	buffer_clear(&session.replies);
	*exit_code = session.exit_code;
	return ran;
}
