#include "tui/widgets/console.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "tui/app.h"
#include "tui/terminal.h"
#include "tui/widgets/emulator.h"

enum {
	CHUNK = 256,
	TURN_US = 2000,		       /* spent on output between two looks at the keyboard */
	MOST_UNREAD = 2 * 1024 * 1024, /* input that the program leaves waiting; more is dropped */
	WHEEL_ROWS = 3,
};

struct Console {
	View *view;
	void (*ended)(void *view, int exit_code);
	Emulator *emulator;
	Process *process;
	int pty;
	GString *input;
	unsigned reader, writer, waiter;
};

static gboolean write_input(int fd, GIOCondition condition, void *data)
{
	Console *console = data;
	const ssize_t count = write(fd, console->input->str, console->input->len);
	const bool gone = condition & G_IO_HUP || (count < 0 && errno != EAGAIN);

	g_string_erase(console->input, 0, gone ? -1 : MAX(count, 0));
	if (console->input->len == 0)
		console->writer = 0;
	return console->writer != 0;
}

static void queue_input(void *data, const char *bytes, size_t size)
{
	Console *console = data;

	if (console->input->len + size <= MOST_UNREAD)
		g_string_append_len(console->input, bytes, (gssize)size);
	if (!console->writer)
		console->writer = g_unix_fd_add(console->pty, G_IO_OUT, write_input, console);
}

static gboolean on_exit_of_program(int fd, GIOCondition condition, void *data)
{
	Console *console = data;

	console->waiter = 0;
	process_wait(console->process, -1);
	app_redraw(console->view->app);
	console->ended(console->view, console->process->exit_code);
	return G_SOURCE_REMOVE;
}

static gboolean read_output(int fd, GIOCondition condition, void *data)
{
	Console *console = data;
	const int64_t deadline = g_get_monotonic_time() + TURN_US;
	char bytes[CHUNK];
	ssize_t count = 0;

	do {
		count = read(fd, bytes, sizeof bytes);
		if (count > 0)
			emulator_feed(console->emulator, bytes, (size_t)count);
	} while (count > 0 && g_get_monotonic_time() < deadline);
	if (count == 0 || (count < 0 && errno != EAGAIN)) {
		console->reader = 0;
		console->waiter = g_unix_fd_add(console->process->pidfd, G_IO_IN,
						on_exit_of_program, console);
	}
	if (app_is_in_front(console->view))
		app_redraw(console->view->app);
	return console->reader != 0;
}

static Process *start(int pty, const char *const *argv, GError **error)
{
	auto_fd int theirs = pty >= 0 && unlockpt(pty) == 0
				     ? ioctl(pty, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)
				     : -1;
	const ProcessFd fds[] = { { theirs, STDIN_FILENO },
				  { theirs, STDOUT_FILENO },
				  { theirs, STDERR_FILENO } };

	if (theirs >= 0)
		return process_start(
			&(ProcessSpec){ argv, .fds = fds, .fd_count = G_N_ELEMENTS(fds) }, error);
	error_set_errno(error, _("cannot open a pseudo-terminal"));
	return NULL;
}

Console *console_new(View *view, const char *const *argv, void (*ended)(void *view, int exit_code),
		     GError **error)
{
	auto_fd int pty = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	Process *process = start(pty, argv, error);
	if (!process)
		return NULL;

	Console *console = g_new(Console, 1);
	*console = (Console){ view,
			      ended,
			      emulator_new(queue_input, console),
			      process,
			      g_steal_fd(&pty),
			      g_string_new(NULL) };
	console->reader = g_unix_fd_add(console->pty, G_IO_IN, read_output, console);
	return console;
}

void console_free(Console *console)
{
	g_clear_handle_id(&console->reader, g_source_remove);
	g_clear_handle_id(&console->writer, g_source_remove);
	g_clear_handle_id(&console->waiter, g_source_remove);
	process_free(console->process);
	fd_clear(&console->pty);
	emulator_free(console->emulator);
	g_string_free(console->input, true);
	g_free(console);
}

void console_scroll(Console *console, long rows)
{
	emulator_scroll(console->emulator, rows);
}

static void scroll_up(void *self)
{
	console_scroll(self, -WHEEL_ROWS);
}

static void scroll_down(void *self)
{
	console_scroll(self, WHEEL_ROWS);
}

static void paste(void *self, const char *text)
{
	emulator_paste(((Console *)self)->emulator, text);
}

static void press(void *self, const char *name)
{
	emulator_press(((Console *)self)->emulator, name);
}

void console_keys(Console *console, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "WheelUp", "scroll-up", N_("scroll up"), scroll_up },
		{ "WheelDown", "scroll-down", N_("scroll down"), scroll_down },
		{ 0 },
	};
	static const Keymap keymap = { "console", N_("Terminal"), bindings, paste, press };

	keys_add(keys, &keymap, console);
}

void console_draw(Console *console, Canvas canvas, bool focused)
{
	const struct winsize size = { (unsigned short)canvas.height, (unsigned short)canvas.width };

	emulator_resize(console->emulator, canvas.width, canvas.height);
	struct winsize before = { 0 };
	if (!console->process->reaped && ioctl(console->pty, TIOCGWINSZ, &before) == 0 &&
	    (before.ws_row != size.ws_row || before.ws_col != size.ws_col)) {
		ioctl(console->pty, TIOCSWINSZ, &size);
		/* It is not the program's controlling terminal, so the kernel does not tell it. */
		kill(console->process->pid, SIGWINCH);
	}
	emulator_draw(console->emulator, canvas, terminal_colours(), focused);
}
