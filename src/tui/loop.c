#include "tui/loop.h"

#include <glib-unix.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "tui/app_private.h"
#include "tui/events.h"
#include "tui/terminal.h"

enum {
	FRAME_GAP_US = 16000, /* between frames that no key asked for */
};

typedef struct {
	GSource source; /* ready when a frame is due */
	App *app;
	Events *events;
	int64_t drawn_at;
	bool urgent; /* the user is waiting for the next frame */
	int ended_by;
} Loop;

static void end_by(Loop *loop, int signal_number)
{
	loop->ended_by = signal_number;
	loop->app->quitting = true;
}

static gboolean on_input(int fd, GIOCondition condition, void *data)
{
	Loop *loop = data;
	Event event;

	if (condition & (G_IO_HUP | G_IO_ERR))
		end_by(loop, SIGHUP);
	while (!loop->app->quitting && events_next(loop->events, &event)) {
		if (event.kind == EVENT_KEY)
			app_press(loop->app, event.text);
		else if (event.kind == EVENT_PASTE)
			app_paste(loop->app, event.text);
		else
			app_click(loop->app, event.x, event.y);
		loop->urgent = true;
	}
	return G_SOURCE_CONTINUE;
}

static gboolean on_signal(int fd, GIOCondition condition, void *data)
{
	Loop *loop = data;

	for (int number; (number = terminal_next_signal());) {
		if (number == SIGWINCH)
			terminal_refit();
		else if (number == SIGTSTP)
			terminal_suspend();
		else
			end_by(loop, number);
	}
	app_redraw(loop->app);
	return G_SOURCE_CONTINUE;
}

static gboolean on_changes(int fd, GIOCondition condition, void *data)
{
	changes_read(fd, app_notify, data);
	return G_SOURCE_CONTINUE;
}

static gboolean draw_frame(GSource *source, GSourceFunc callback, void *data)
{
	Loop *loop = (Loop *)source;
	int width = 0;
	int height = 0;

	terminal_size(&width, &height);
	app_draw(loop->app, width, height);
	terminal_show(loop->app->screen);
	loop->drawn_at = g_get_monotonic_time();
	loop->urgent = false;
	return G_SOURCE_CONTINUE;
}

/* When the next frame is due, or -1. */
static int64_t next_frame(const Loop *loop)
{
	if (loop->app->dirty)
		return loop->urgent ? 0 : loop->drawn_at + FRAME_GAP_US;
	if (loop->app->wake_after_ms > 0)
		return loop->drawn_at + (int64_t)loop->app->wake_after_ms * 1000;
	return -1;
}

static unsigned watch_changes(App *app, int *fd)
{
	g_autoptr(GError) error = NULL;

	*fd = changes_watch(&error);
	if (*fd >= 0)
		return g_unix_fd_add(*fd, G_IO_IN, on_changes, app);
	app_fail(app, error);
	return 0;
}

int loop_run(App *app)
{
	static GSourceFuncs functions = { .dispatch = draw_frame };
	g_autoptr(GSource) frames = g_source_new(&functions, sizeof(Loop));
	g_autoptr(Events) events = events_new();
	auto_fd int changes = -1;
	Loop *loop = (Loop *)frames;

	loop->app = app;
	loop->events = events;
	unsigned sources[] = {
		g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, on_input, loop),
		g_unix_fd_add(terminal_signal_fd(), G_IO_IN, on_signal, loop),
		watch_changes(app, &changes),
		g_source_attach(frames, NULL),
	};
	while (!app->quitting) {
		g_source_set_ready_time(frames, next_frame(loop));
		g_main_context_iteration(NULL, true);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		g_clear_handle_id(&sources[i], g_source_remove);
	return loop->ended_by;
}
