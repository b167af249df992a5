#include "tui/app_private.h"

#include <string.h>

#include "base/paths.h"
#include "tui/config_file.h"
#include "tui/terminal.h"

enum {
	LEAST_WIDTH = 80,
	LEAST_HEIGHT = 24,
};

static View *open_view(App *app, GPtrArray *stack, const ViewOps *ops)
{
	View *view = g_malloc0(ops->size);
	*view = (View){ ops, app };
	g_ptr_array_add(stack, view);
	if (ops->open)
		ops->open(view);
	return view;
}

static void free_view(void *data)
{
	View *view = data;
	if (view->ops->close)
		view->ops->close(view);
	g_free(view);
}

static void load_keys(App *app)
{
	g_autofree char *path = paths_config("keys.conf");
	g_autoptr(GError) error = NULL;

	app->rebound = config_file_load(path, &error);
	if (error && !error_is(error, ERROR_NOT_FOUND))
		app_fail(app, error);
}

App *app_new(const ViewOps *const *tabs)
{
	App *app = g_new0(App, 1);
	app->stacks.tabs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	app->stacks.closed = g_ptr_array_new_with_free_func(free_view);
	app->tasks = g_ptr_array_new();
	app->theme = theme_plain();
	app->screen = screen_new(&app->theme);
	app->dirty = true;
	load_keys(app);
	for (; *tabs; tabs++) {
		GPtrArray *stack = g_ptr_array_new_with_free_func(free_view);
		g_ptr_array_add(app->stacks.tabs, stack);
		open_view(app, stack, *tabs);
	}
	return app;
}

void app_free(App *app)
{
	tasks_end_all(app);
	g_ptr_array_unref(app->tasks);
	g_ptr_array_unref(app->stacks.closed);
	g_ptr_array_unref(app->stacks.tabs);
	g_clear_pointer(&app->rebound, g_key_file_unref);
	screen_free(app->screen);
	g_free(app->summary);
	g_free(app->message);
	g_free(app->failure);
	g_free(app);
}

GPtrArray *app_stack(const App *app)
{
	return app->stacks.tabs->pdata[app->stacks.current];
}

View *app_top(const App *app)
{
	const GPtrArray *stack = app_stack(app);
	return stack->pdata[stack->len - 1];
}

void *app_push(App *app, const ViewOps *ops)
{
	app_redraw(app);
	return open_view(app, app_stack(app), ops);
}

/* What was opened on top of a view may refer to it, and so goes with it. */
static void close_from(App *app, GPtrArray *stack, size_t index)
{
	while (stack->len > index) {
		View *view = g_ptr_array_steal_index(stack, stack->len - 1);
		tasks_disown(app, view);
		g_ptr_array_add(app->stacks.closed, view);
	}
	app_redraw(app);
}

void app_close(void *view)
{
	App *app = ((View *)view)->app;
	unsigned index = 0;

	for (size_t i = 0; i < app->stacks.tabs->len; i++)
		if (g_ptr_array_find(app->stacks.tabs->pdata[i], view, &index) && index > 0)
			close_from(app, app->stacks.tabs->pdata[i], index);
}

void *app_show_tab(App *app, const ViewOps *ops)
{
	for (size_t i = 0; i < app->stacks.tabs->len; i++) {
		const GPtrArray *stack = app->stacks.tabs->pdata[i];
		if (((View *)stack->pdata[0])->ops == ops)
			app->stacks.current = i;
	}
	app_redraw(app);
	return app_stack(app)->pdata[0];
}

bool app_is_in_front(const void *view)
{
	return app_top(((const View *)view)->app) == view;
}

void app_say(App *app, Role role, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_free(app->message);
	app->message = g_strdup_vprintf(format, args);
	va_end(args);
	app->message_role = role;
	app_redraw(app);
}

void app_fail(App *app, const GError *error)
{
	if (error_is(error, ERROR_CANCELLED)) {
		app_say(app, ROLE_WARNING, _("Cancelled."));
		return;
	}
	g_free(app->failure);
	app->failure = g_strdup(error->message);
	app_say(app, ROLE_BAD, "%s", error->message);
}

void app_redraw(App *app)
{
	app->dirty = true;
}

void app_redraw_after(App *app, unsigned milliseconds)
{
	if (app->wake_after_ms == 0 || milliseconds < app->wake_after_ms)
		app->wake_after_ms = MAX(milliseconds, 1);
}

Keys *app_keys_of(void *view)
{
	Keys *keys = keys_new(((View *)view)->app->rebound);
	((View *)view)->ops->keys(view, keys);
	return keys;
}

Keys *app_keys(App *app)
{
	View *view = app_top(app);
	Keys *keys = app_keys_of(view);

	if (!view->ops->dialog)
		tasks_add_keys(app, keys);
	global_keys_add(app, keys);
	return keys;
}

void app_full_screen(App *app, void (*run)(void *data), void *data)
{
	terminal_leave();
	run(data);
	terminal_return();
	app_redraw(app);
}

/* The lowest view of the current tab that can be seen. */
static size_t first_visible(const App *app)
{
	const GPtrArray *stack = app_stack(app);
	size_t first = stack->len - 1;
	while (((View *)stack->pdata[first])->ops->dialog)
		first--;
	return first;
}

static void update_views(App *app)
{
	for (size_t i = first_visible(app); i < app_stack(app)->len; i++) {
		View *view = app_stack(app)->pdata[i];
		if (view->ops->update)
			view->ops->update(view);
	}
}

static void draw_views(App *app, Canvas canvas)
{
	const GPtrArray *stack = app_stack(app);

	for (size_t i = first_visible(app); i < stack->len; i++) {
		View *view = stack->pdata[i];
		view->ops->draw(view, canvas);
	}
}

void app_draw(App *app, int width, int height)
{
	const Canvas canvas = screen_begin(app->screen, width, height);

	g_ptr_array_set_size(app->stacks.closed, 0);
	app->wake_after_ms = 0;
	if (width >= LEAST_WIDTH && height >= LEAST_HEIGHT) {
		update_views(app);
		draw_views(app, chrome_draw(app, canvas));
	} else {
		g_autofree char *notice =
			g_strdup_printf(_("The window is %dx%d.\nkitbox needs %dx%d."), width,
					height, LEAST_WIDTH, LEAST_HEIGHT);
		canvas_notice(canvas, ROLE_WARNING, notice);
	}
	app->dirty = false;
}

static void begin_input(App *app)
{
	g_clear_pointer(&app->message, g_free);
	app_redraw(app);
}

static void deliver(App *app, void (*send)(const Keys *, const char *), const char *text)
{
	begin_input(app);
	update_views(app);
	g_autoptr(Keys) keys = app_keys(app);
	send(keys, text);
}

void app_press(App *app, const char *key)
{
	app->key = *key;
	deliver(app, keys_press, key);
}

void app_paste(App *app, const char *text)
{
	deliver(app, keys_paste, text);
}

void app_click(App *app, int x, int y)
{
	/* The targets of an older frame may point at what is gone. */
	if (app->dirty)
		app_draw(app, app->screen->width, app->screen->height);
	begin_input(app);
	screen_click(app->screen, x, y);
}

void app_notify(ChangeKind kind, const char *sandbox_id, void *app)
{
	const GPtrArray *tabs = ((App *)app)->stacks.tabs;

	for (size_t i = 0; i < tabs->len; i++) {
		const GPtrArray *stack = tabs->pdata[i];
		for (size_t j = 0; j < stack->len; j++) {
			View *view = stack->pdata[j];
			if (view->ops->changed)
				view->ops->changed(view, kind, sandbox_id);
		}
	}
	app_redraw(app);
}
