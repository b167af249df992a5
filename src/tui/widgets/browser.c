#include "tui/widgets/browser.h"

enum {
	SIDE_BY_SIDE_WIDTH = 130,
	LIST_FRAME_ROWS = 4, /* the border, the header and the filter */
	LIST_FRAME_COLUMNS = 4,
	LEAST_LIST_ROWS = 6,
};

static void draw_cell(void *self, size_t row, size_t column, Canvas cell)
{
	const Browser *browser = self;
	browser->ops->draw_cell(browser->owner, browser->shown->pdata[row], column, cell);
}

static const char *identify(void *self, size_t row)
{
	const Browser *browser = self;
	return browser->ops->identify(browser->shown->pdata[row]);
}

static void on_move(void *self)
{
	Browser *browser = self;
	browser->detail_fresh = browser->in_detail = false;
	g_clear_pointer(&browser->sought, g_free);
	pane_rewind(browser->detail);
}

static void on_filter(void *self)
{
	((Browser *)self)->shown_fresh = false;
}

void browser_init(Browser *browser, const BrowserOps *ops, void *owner)
{
	*browser = (Browser){ ops, owner, .shown = g_ptr_array_new(),
			      .table_ops = { ops->columns, draw_cell, identify, on_move },
			      .detail = pane_new() };
	table_init(&browser->table, &browser->table_ops, browser);
	filter_init(&browser->filter, on_filter, browser);
}

void browser_clear(Browser *browser)
{
	filter_clear(&browser->filter);
	table_clear(&browser->table);
	pane_free(browser->detail);
	g_free(browser->detail_title);
	g_free(browser->sought);
	g_ptr_array_unref(browser->shown);
	g_clear_pointer(&browser->items, g_ptr_array_unref);
}

void browser_set_items(Browser *browser, GPtrArray *items)
{
	g_ptr_array_set_size(browser->shown, 0);
	g_clear_pointer(&browser->items, g_ptr_array_unref);
	browser->items = items;
	browser->shown_fresh = false;
}

void browser_seek(Browser *browser, const char *identity)
{
	on_move(browser);
	filter_reset(&browser->filter);
	browser->sought = g_strdup(identity);
}

void *browser_selected(const Browser *browser)
{
	const size_t row = browser->table.cursor;
	return row < browser->shown->len ? browser->shown->pdata[row] : NULL;
}

static void narrow(Browser *browser)
{
	const char *query = browser->filter.input.text->str;

	g_ptr_array_set_size(browser->shown, 0);
	for (size_t i = 0; browser->items && i < browser->items->len; i++)
		if (!*query || browser->ops->matches(browser->items->pdata[i], query))
			g_ptr_array_add(browser->shown, browser->items->pdata[i]);
	if (browser->sought)
		table_seek(&browser->table, browser->sought);
	table_set_count(&browser->table, browser->shown->len);
	browser->shown_fresh = true;
	browser->detail_fresh = false;
}

void browser_update(Browser *browser)
{
	if (!browser->shown_fresh)
		narrow(browser);
	if (browser->detail_fresh)
		return;
	const void *item = browser_selected(browser);
	browser->detail_fresh = true;
	g_free(browser->detail_title);
	browser->detail_title =
		g_strdup(item ? browser->ops->describe(browser->owner, item) : NULL);
}

static bool has_item(const void *self)
{
	return browser_selected(self) != NULL;
}

static bool in_detail(const void *self)
{
	return has_item(self) && ((const Browser *)self)->in_detail;
}

static void switch_pane(void *self)
{
	Browser *browser = self;
	browser->in_detail = !browser->in_detail;
}

static const KeyBinding bindings[] = {
	{ "Tab", "other-pane", N_("other pane"), switch_pane, has_item, FOOTER_SPARE },
	{ "Esc", "back", N_("back to the list"), switch_pane, in_detail },
	{ 0 },
};

void browser_keys(Browser *browser, Keys *keys, const Keymap *keymap)
{
	static const Keymap panes = { "panes", N_("Panes"), bindings };

	if (!browser->filter.editing) {
		keys_add(keys, keymap, browser->owner);
		keys_add(keys, &panes, browser);
	}
	if (browser->filter.editing || (browser->items && browser->items->len > 0))
		filter_keys(&browser->filter, keys);
	if (in_detail(browser))
		pane_keys(browser->detail, keys);
	else
		table_keys(&browser->table, keys);
}

/* The width of a list that has every column. */
static int whole_width(const TableColumn *columns)
{
	int width = 0;

	for (; columns->width; columns++)
		width = MAX(width, columns->needs);
	return width + LIST_FRAME_COLUMNS;
}

static Canvas take_list(const Browser *browser, Canvas *canvas)
{
	const int wanted = (int)(browser->items ? browser->items->len : 0) + LIST_FRAME_ROWS;
	const int beside = canvas->width * 11 / 20;

	if (browser->ops->detail_rows)
		return canvas_take_top(canvas, canvas->height - browser->ops->detail_rows);
	if (canvas->width >= SIDE_BY_SIDE_WIDTH && beside >= whole_width(browser->ops->columns))
		return canvas_take_left(canvas, beside);
	if (in_detail(browser))
		return canvas_take_top(canvas, LEAST_LIST_ROWS);
	return canvas_take_top(canvas, CLAMP(wanted, LEAST_LIST_ROWS, canvas->height / 2));
}

static void click_detail(void *self, size_t index)
{
	((Browser *)self)->in_detail = true;
}

Canvas browser_draw(Browser *browser, Canvas canvas, const BrowserLook *look)
{
	const Canvas list = take_list(browser, &canvas);
	const Canvas box = has_item(browser) ? list
					     : (Canvas){ list.screen, list.x, list.y,
							 canvas.x + canvas.width - list.x,
							 canvas.y + canvas.height - list.y };
	Canvas inside = canvas_box(box, look->title, !in_detail(browser));
	Canvas corner = canvas_box_corner(box, look->title);
	const bool empty = !browser->items || browser->items->len == 0;

	if (look->summary)
		canvas_write_right(&corner, ROLE_MUTED, look->summary);
	filter_draw(&browser->filter, &inside, _(browser->ops->filter_hint));
	if (!has_item(browser)) {
		canvas_notice(inside, ROLE_MUTED, empty ? look->empty : _("Nothing matches."));
		return canvas_take_top(&canvas, 0);
	}
	table_draw(&browser->table, inside);
	canvas_on_click(canvas, click_detail, browser, 0);
	pane_draw(browser->detail, canvas_box(canvas, browser->detail_title, in_detail(browser)));
	return canvas;
}
