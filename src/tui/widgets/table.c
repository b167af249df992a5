#include "tui/widgets/table.h"

enum {
	GAP = 2,
	MARKER_WIDTH = 2,
};

void table_seek(Table *table, const char *identity)
{
	g_free(table->selected);
	table->selected = g_strdup(identity);
}

void table_select(Table *table, size_t row)
{
	table->cursor = table->count > 0 ? MIN(row, table->count - 1) : 0;
	if (table->count > 0)
		table_seek(table, table->ops->identify(table->owner, table->cursor));
}

static void move(Motion *widget, long rows)
{
	Table *table = (Table *)widget;

	table_select(table, motion_step(table->cursor, rows, table->count));
	if (table->ops->moved)
		table->ops->moved(table->owner);
}

void table_init(Table *table, const TableOps *ops, void *owner)
{
	*table = (Table){ .motion = { move }, .ops = ops, .owner = owner };
}

void table_clear(Table *table)
{
	g_clear_pointer(&table->selected, g_free);
}

static size_t find_selected(const Table *table)
{
	for (size_t row = table->count; table->selected && row-- > 0;)
		if (g_str_equal(table->ops->identify(table->owner, row), table->selected))
			return row;
	return table->cursor;
}

void table_set_count(Table *table, size_t count)
{
	table->count = count;
	const size_t row = find_selected(table);
	table->top = motion_step(table->top, (long)row - (long)table->cursor, count);
	table_select(table, row);
}

void table_keys(Table *table, Keys *keys)
{
	motion_keys(&table->motion, keys);
}

/* The width of each column in a table @width wide; 0 for one that is left out. */
static int *lay_out(const TableColumn *columns, int width)
{
	int spare = width - MARKER_WIDTH + GAP;
	int shares = 0;
	size_t count = 0;

	for (; columns[count].width; count++) {
		if (columns[count].needs <= width) {
			spare -= columns[count].width + GAP;
			shares += columns[count].grow;
		}
	}
	int *widths = g_new0(int, count + 1);
	for (size_t i = 0; i < count; i++) {
		if (columns[i].needs > width)
			continue;
		const int extra = spare > 0 && shares > 0 ? spare * columns[i].grow / shares : 0;
		widths[i] = columns[i].width + extra;
		spare -= extra;
		shares -= columns[i].grow;
	}
	return widths;
}

static Canvas take_cell(Canvas *line, int width)
{
	return canvas_part(canvas_take_left(line, width + GAP), 0, 0, width, 1);
}

static void draw_header(const TableColumn *columns, const int *widths, Canvas line)
{
	canvas_take_left(&line, MARKER_WIDTH);
	for (size_t i = 0; columns[i].width; i++) {
		if (widths[i] > 0) {
			Canvas cell = take_cell(&line, widths[i]);
			canvas_write(&cell, ROLE_MUTED, _(columns[i].title));
		}
	}
}

static void click_row(void *data, size_t row)
{
	Table *table = data;
	move(&table->motion, (long)row - (long)table->cursor);
	if (table->ops->clicked)
		table->ops->clicked(table->owner);
}

static void draw_row(Table *table, const int *widths, size_t row, Canvas whole)
{
	Canvas line = whole;

	canvas_write(&line, ROLE_ACCENT, row == table->cursor ? "▸ " : "  ");
	for (size_t i = 0; table->ops->columns[i].width; i++)
		if (widths[i] > 0)
			table->ops->draw_cell(table->owner, row, i, take_cell(&line, widths[i]));
	if (row == table->cursor)
		canvas_tint(whole, ROLE_SELECTED);
	canvas_on_click(whole, click_row, table, row);
}

static void scroll_to_cursor(Table *table, size_t height)
{
	table->top = MIN(table->top, table->count - MIN(table->count, height));
	table->top = MIN(table->top, table->cursor);
	if (height > 0 && table->cursor >= table->top + height)
		table->top = table->cursor - height + 1;
}

void table_draw(Table *table, Canvas inside)
{
	const TableColumn *columns = table->ops->columns;
	g_autofree int *widths = lay_out(columns, inside.width);

	if (columns->title)
		draw_header(columns, widths, canvas_take_top(&inside, 1));
	table->motion.page = inside.height;
	scroll_to_cursor(table, (size_t)inside.height);
	canvas_scrollbar(inside, table->top, table->count);
	for (size_t row = table->top; row < table->count && inside.height > 0; row++)
		draw_row(table, widths, row, canvas_take_top(&inside, 1));
}
