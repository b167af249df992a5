#include "base/text.h"
#include "tui/app_private.h"

enum {
	FOOTER_GAP = 3,
};

static void click_tab(void *data, size_t index)
{
	((App *)data)->stacks.current = index;
}

static void draw_tab(App *app, Canvas *line, size_t index)
{
	const GPtrArray *stack = app->stacks.tabs->pdata[index];
	View *view = stack->pdata[0];
	const bool current = index == app->stacks.current;
	const unsigned badge = view->ops->badge ? view->ops->badge(view) : 0;
	Canvas tab = *line;

	canvas_printf(line, current ? ROLE_TAB : ROLE_KEY, " %zu", index + 1);
	canvas_printf(line, current ? ROLE_TAB : ROLE_BAR, " %s ", _(view->ops->title));
	if (badge > 0 && !current)
		canvas_printf(line, ROLE_BAD, "●%u ", badge);
	canvas_on_click(canvas_take_left(&tab, line->x - tab.x), click_tab, app, index);
}

static void draw_tab_bar(App *app, Canvas line)
{
	canvas_fill(line, ROLE_BAR);
	canvas_write(&line, ROLE_HEADING, " " PACKAGE_NAME " ");
	for (size_t i = 0; i < app->stacks.tabs->len; i++)
		draw_tab(app, &line, i);
	if (app->summary && text_width(app->summary) + 2 <= line.width) {
		canvas_take_right(&line, 1);
		canvas_write_right(&line, ROLE_MUTED, app->summary);
	}
}

/* If @text does not fit, names the key of the @action that shows it whole. */
static void write_or_offer(Canvas line, Role role, const char *text, const Keys *keys,
			   const char *action)
{
	g_autofree char *clean = text_clean(text);
	const KeyAction *found = keys_find(keys, action);

	if (text_width(clean) > line.width && found && found->keys[0]) {
		g_autofree char *hint = g_strdup_printf(_(" %s all"), found->keys[0]);
		canvas_write_right(&line, ROLE_KEY, hint);
	}
	canvas_write(&line, role, clean);
}

static void draw_message(const App *app, const Keys *keys, Canvas line)
{
	const Role role = app->message_role;

	canvas_write(&line, role, role == ROLE_GOOD ? "✓ " : role == ROLE_BAD ? "✗ " : "");
	if (role == ROLE_BAD)
		write_or_offer(line, role, app->message, keys, "error");
	else
		canvas_write(&line, role, app->message);
}

static void draw_command(View *view, const Keys *keys, Canvas line)
{
	g_autofree char *command = view->ops->command ? view->ops->command(view) : NULL;

	if (command) {
		canvas_write(&line, ROLE_MUTED, "$ ");
		write_or_offer(line, ROLE_MUTED, command, keys, "show-command");
	}
}

static void draw_status(App *app, const Keys *keys, Canvas line)
{
	if (app->message)
		draw_message(app, keys, line);
	else if (!tasks_draw_status(app, keys, line))
		draw_command(app_top(app), keys, line);
}

static int footer_width(const KeyAction *action)
{
	return text_width(action->keys[0]) + 1 + text_width(_(action->binding->label)) + FOOTER_GAP;
}

/* Marks in @shown the most important actions that fit. */
static void choose_footer(const GArray *actions, int room, bool *shown)
{
	for (int rank = FOOTER_ALWAYS; rank > 0; rank--) {
		for (size_t i = 0; i < actions->len; i++) {
			const KeyAction *action = &g_array_index(actions, KeyAction, i);
			if (action->binding->footer != rank || !action->keys[0] ||
			    footer_width(action) > room)
				continue;
			shown[i] = true;
			room -= footer_width(action);
		}
	}
}

static void click_action(void *data, size_t index)
{
	g_autoptr(Keys) keys = app_keys(data);
	if (index >= keys_actions(keys)->len)
		return;
	const KeyAction *action = &g_array_index(keys_actions(keys), KeyAction, index);
	action->binding->run(action->self);
}

static void draw_footer(App *app, const Keys *keys, Canvas line)
{
	const GArray *actions = keys_actions(keys);
	g_autofree bool *shown = g_new0(bool, actions->len);

	choose_footer(actions, line.width + FOOTER_GAP, shown);
	for (size_t i = 0; i < actions->len; i++) {
		const KeyAction *action = &g_array_index(actions, KeyAction, i);
		if (!shown[i])
			continue;
		Canvas item = canvas_take_left(&line, footer_width(action));
		canvas_on_click(item, click_action, app, i);
		canvas_write(&item, ROLE_KEY, action->keys[0]);
		canvas_printf(&item, ROLE_TEXT, " %s", _(action->binding->label));
	}
}

static Canvas take_bottom_line(Canvas *canvas)
{
	return canvas_part(canvas_take_bottom(canvas, 1), 1, 0, canvas->width - 2, 1);
}

Canvas chrome_draw(App *app, Canvas canvas)
{
	g_autoptr(Keys) keys = app_keys(app);

	draw_tab_bar(app, canvas_take_top(&canvas, 1));
	draw_footer(app, keys, take_bottom_line(&canvas));
	draw_status(app, keys, take_bottom_line(&canvas));
	return canvas;
}
