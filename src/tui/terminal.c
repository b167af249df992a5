#include "tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/files.h"

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define MOUSE_OFF "\033[?1000;1006l"

enum {
	ESCAPE_DELAY_MS = 25,
	SIGNAL_STACK_SIZE = 64 * 1024,
};

static const int fatal_signals[] = { SIGSEGV, SIGBUS,  SIGFPE,	SIGILL,	 SIGABRT, SIGTRAP, SIGSYS,
				     SIGQUIT, SIGXCPU, SIGXFSZ, SIGALRM, SIGUSR1, SIGUSR2 };
static const int loop_signals[] = { SIGWINCH, SIGTSTP, SIGTERM, SIGHUP, SIGINT };

/* Signal handlers need this, so it is static. */
static struct {
	SCREEN *curses;
	volatile sig_atomic_t held;
	struct termios modes;
	char *farewell; /* undoes what curses sent */
	int signals[2];
	bool unicode;
	Cell *shown; /* the last frame, or NULL */
} terminal;

static void send_text(const char *text)
{
	fd_write_all(STDOUT_FILENO, text, strlen(text));
}

/* Safe in a signal handler, which endwin() is not. */
static void restore(void)
{
	if (!terminal.held)
		return;
	terminal.held = false;
	send_text(terminal.farewell);
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal.modes);
}

static void on_fatal_signal(int number)
{
	restore();
	(void)raise(number);
}

static void on_loop_signal(int number)
{
	const int saved = errno;
	const char byte = (char)number;
	G_GNUC_UNUSED const ssize_t written = write(terminal.signals[1], &byte, 1);
	errno = saved;
}

static void handle(int number, void (*handler)(int), unsigned flags)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags };
	sigaction(number, &action, NULL);
}

/* Done before curses starts, which then installs no handlers of its own. */
static bool catch_signals(GError **error)
{
	static char stack[SIGNAL_STACK_SIZE];

	if (pipe2(terminal.signals, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_set_errno(error, "pipe");
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
		handle(fatal_signals[i], on_fatal_signal, SA_RESETHAND | SA_ONSTACK);
	for (size_t i = 0; i < G_N_ELEMENTS(loop_signals); i++)
		handle(loop_signals[i], on_loop_signal, SA_RESTART);
	return atexit(restore) == 0 || error_set_errno(error, "atexit");
}

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);
	return text ? text : "";
}

bool terminal_open(GError **error)
{
	if (tcgetattr(STDIN_FILENO, &terminal.modes) < 0)
		return error_set_errno(error, _("the workbench needs a terminal"));
	if (!catch_signals(error))
		return false;
	terminal.curses = newterm(NULL, stdout, stdin);
	if (!terminal.curses || !*capability("cup")) {
		endwin();
		return error_set(
			error, ERROR_UNSUPPORTED,
			_("the workbench cannot draw on a terminal of type \"%s\"; set TERM "
			  "to one such as xterm-256color"),
			g_getenv("TERM") ? g_getenv("TERM") : "");
	}
	terminal.unicode = g_get_charset(NULL);
	terminal.farewell =
		g_strconcat(PASTE_OFF MOUSE_OFF, capability("sgr0"), capability("cnorm"),
			    capability("rmkx"), capability("rmcup"), NULL);
	terminal.held = true;
	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	if (terminal_colours() > 0) {
		start_color();
		use_default_colors();
	}
	send_text(PASTE_ON);
	return true;
}

void terminal_leave(void)
{
	send_text(PASTE_OFF);
	endwin();
	terminal.held = false;
}

void terminal_close(void)
{
	terminal_leave();
	delscreen(g_steal_pointer(&terminal.curses));
	g_clear_pointer(&terminal.shown, g_free);
	g_clear_pointer(&terminal.farewell, g_free);
}

void terminal_return(void)
{
	terminal.held = true;
	werase(stdscr);
	doupdate();
	send_text(PASTE_ON);
	terminal_refit();
}

void terminal_suspend(void)
{
	terminal_leave();
	handle(SIGTSTP, SIG_DFL, 0);
	kill(0, SIGTSTP);
	handle(SIGTSTP, on_loop_signal, SA_RESTART);
	terminal_return();
}

void terminal_refit(void)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
	g_clear_pointer(&terminal.shown, g_free);
}

void terminal_size(int *width, int *height)
{
	getmaxyx(stdscr, *height, *width);
}

int terminal_colours(void)
{
	const char *refusal = g_getenv("NO_COLOR");
	if ((refusal && *refusal) || !has_colors())
		return 0;
	/* A direct-colour terminal reads numbers past the first eight as RGB. */
	const int colours = tigetnum("colors");
	return colours > 256 ? 8 : colours;
}

static wchar_t to_ascii(gunichar character)
{
	static const wchar_t symbols[] = L"\u00a0─│┃┌┐└┘…·●○▸▾◀▲▼✓✗×→▁▂▃▄▅▆▇█◐◓◑◒";
	static const char stand_ins[] = " -|#++++~-*o>v<^v+xx>_.,-=+*#|/-\\";
	G_STATIC_ASSERT(G_N_ELEMENTS(symbols) == sizeof stand_ins);

	if (character != 0 && character < 0x80)
		return (wchar_t)character;
	const wchar_t *found = character ? wcschr(symbols, (wchar_t)character) : NULL;
	return found ? stand_ins[found - symbols] : '?';
}

static attr_t attributes(Style style)
{
	return (style.flags & STYLE_BOLD ? A_BOLD : 0) | (style.flags & STYLE_DIM ? A_DIM : 0) |
	       (style.flags & STYLE_ITALIC ? A_ITALIC : 0) |
	       (style.flags & STYLE_UNDERLINE ? A_UNDERLINE : 0) |
	       (style.flags & STYLE_REVERSE ? A_REVERSE : 0);
}

static void show_cell(const Cell *cell, int x, int y, int pair)
{
	wchar_t text[] = { (wchar_t)cell->character, (wchar_t)cell->accent, 0 };
	cchar_t glyph;

	if (!terminal.unicode) {
		text[0] = to_ascii(cell->character);
		text[1] = 0;
	}
	if (text[0] && setcchar(&glyph, text, attributes(cell->style), 0, &pair) == OK)
		mvadd_wch(y, x, &glyph);
}

static void show_row(const Cell *row, int width, int y)
{
	Style last = { COLOUR_UNSET, COLOUR_UNSET };
	int pair = 0;

	for (int x = 0; x < width; x++) {
		const Style style = row[x].style;
		if (style.foreground != last.foreground || style.background != last.background) {
			pair = alloc_pair(style.foreground, style.background);
			last = style;
		}
		show_cell(&row[x], x, y, MAX(pair, 0));
	}
}

void terminal_show(const Screen *screen)
{
	const size_t row_size = sizeof(Cell) * screen->width;

	if (!terminal.shown)
		terminal.shown = g_malloc0_n(screen->height, row_size);
	for (int y = 0; y < screen->height; y++) {
		const size_t start = (size_t)y * screen->width;
		if (memcmp(terminal.shown + start, screen->cells + start, row_size) == 0)
			continue;
		show_row(screen->cells + start, screen->width, y);
		memcpy(terminal.shown + start, screen->cells + start, row_size);
	}
	if (screen->cursor_x >= 0)
		move(screen->cursor_y, screen->cursor_x);
	else
		curs_set(0);
	refresh();
	if (screen->cursor_x >= 0)
		curs_set(1);
}

int terminal_signal_fd(void)
{
	return terminal.signals[0];
}

int terminal_next_signal(void)
{
	char number = 0;
	return read(terminal.signals[0], &number, 1) == 1 ? number : 0;
}
