#include "tui/canvas.h"

#include <string.h>

#include "base/text.h"

enum {
	BOX_MARGIN = 2, /* the border and a blank column */
};

typedef struct {
	Canvas area;
	ClickHandler *handler;
	void *data;
	size_t index;
} Target;

Screen *screen_new(const Theme *theme)
{
	Screen *screen = g_new0(Screen, 1);
	screen->theme = theme;
	screen->targets = g_array_new(false, false, sizeof(Target));
	return screen;
}

void screen_free(Screen *screen)
{
	g_array_unref(screen->targets);
	g_free(screen->cells);
	g_free(screen);
}

Canvas screen_begin(Screen *screen, int width, int height)
{
	if (width != screen->width || height != screen->height) {
		g_free(screen->cells);
		screen->cells = g_new0(Cell, (size_t)width * height);
		screen->width = width;
		screen->height = height;
	}
	const Canvas canvas = { screen, 0, 0, width, height };
	screen->cursor_x = -1;
	g_array_set_size(screen->targets, 0);
	canvas_fill(canvas, ROLE_TEXT);
	return canvas;
}

static Style role_style(const Screen *screen, Role role)
{
	return style_blend(screen->theme->styles[ROLE_TEXT], screen->theme->styles[role]);
}

void screen_click(const Screen *screen, int x, int y)
{
	for (size_t i = screen->targets->len; i-- > 0;) {
		const Target target = g_array_index(screen->targets, Target, i);
		const Canvas area = target.area;
		if (x >= area.x && x < area.x + area.width && y >= area.y &&
		    y < area.y + area.height) {
			target.handler(target.data, target.index);
			return;
		}
	}
}

Canvas canvas_part(Canvas canvas, int x, int y, int width, int height)
{
	x = CLAMP(x, 0, canvas.width);
	y = CLAMP(y, 0, canvas.height);
	return (Canvas){ canvas.screen, canvas.x + x, canvas.y + y,
			 CLAMP(width, 0, canvas.width - x), CLAMP(height, 0, canvas.height - y) };
}

Canvas canvas_row(Canvas canvas, int y)
{
	return canvas_part(canvas, 0, y, canvas.width, y >= 0);
}

Canvas canvas_centre(Canvas canvas, int width, int height)
{
	return canvas_part(canvas, (canvas.width - width) / 2, (canvas.height - height) / 2, width,
			   height);
}

Canvas canvas_take_top(Canvas *canvas, int rows)
{
	const Canvas part = canvas_part(*canvas, 0, 0, canvas->width, rows);
	canvas->y += part.height;
	canvas->height -= part.height;
	return part;
}

Canvas canvas_take_bottom(Canvas *canvas, int rows)
{
	const Canvas part = canvas_part(*canvas, 0, canvas->height - rows, canvas->width, rows);
	canvas->height -= part.height;
	return part;
}

Canvas canvas_take_left(Canvas *canvas, int columns)
{
	const Canvas part = canvas_part(*canvas, 0, 0, columns, canvas->height);
	canvas->x += part.width;
	canvas->width -= part.width;
	return part;
}

Canvas canvas_take_right(Canvas *canvas, int columns)
{
	const Canvas part =
		canvas_part(*canvas, canvas->width - columns, 0, columns, canvas->height);
	canvas->width -= part.width;
	return part;
}

static Cell *cell_at(Canvas canvas, int x, int y)
{
	return &canvas.screen->cells[(canvas.y + y) * canvas.screen->width + canvas.x + x];
}

static bool is_empty(Canvas canvas)
{
	return canvas.width == 0 || canvas.height == 0;
}

/* Row @y is about to be overwritten: no half of a wide character may be left at either end. */
static void split_wide_characters(Canvas canvas, int y)
{
	Cell *first = cell_at(canvas, 0, y);
	Cell *after = first + canvas.width;

	if (canvas.x > 0 && first->character == 0)
		first[-1].character = ' ';
	if (canvas.x + canvas.width < canvas.screen->width && after->character == 0)
		after->character = ' ';
}

void canvas_put(Canvas *line, Role role, gunichar character)
{
	const int width = text_char_width(character);
	if (line->height == 0 || width > line->width)
		return;
	Cell *cell = cell_at(*line, 0, 0);
	if (width == 0) {
		if (line->x > 0)
			cell[cell[-1].character ? -1 : -2].accent = character;
		return;
	}

	Style style = role_style(line->screen, role);
	if (line->screen->theme->styles[role].background == COLOUR_UNSET)
		style.background = cell->style.background;
	split_wide_characters(canvas_take_left(line, width), 0);
	for (int i = 0; i < width; i++)
		cell[i] = (Cell){ i == 0 ? character : 0, 0, style };
}

static void write_clean(Canvas *line, Role role, const char *text)
{
	const int kept = text_width(text) > line->width; /* a column for the ellipsis */

	for (; *text; text = g_utf8_next_char(text)) {
		const gunichar character = g_utf8_get_char(text);
		if (text_char_width(character) + kept > line->width)
			break;
		canvas_put(line, role, character);
	}
	if (kept) {
		canvas_put(line, role, u'…');
		canvas_take_left(line, line->width);
	}
}

void canvas_write(Canvas *line, Role role, const char *text)
{
	g_autofree char *clean = text_clean(text);
	write_clean(line, role, clean);
}

void canvas_printf(Canvas *line, Role role, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	canvas_write(line, role, text);
}

void canvas_write_right(Canvas *line, Role role, const char *text)
{
	g_autofree char *clean = text_clean(text);
	Canvas part = canvas_take_right(line, text_width(clean));
	write_clean(&part, role, clean);
}

void canvas_write_tail(Canvas *line, Role role, const char *text)
{
	g_autofree char *clean = text_clean(text);
	const char *tail = clean;
	int excess = text_width(clean) - line->width;

	if (excess > 0) {
		canvas_put(line, role, u'…');
		for (; excess >= 0 && *tail; tail = g_utf8_next_char(tail))
			excess -= text_char_width(g_utf8_get_char(tail));
	}
	write_clean(line, role, tail);
}

static void fill_with(Canvas canvas, Role role, gunichar character)
{
	const Cell cell = { character, 0, role_style(canvas.screen, role) };

	for (int y = 0; y < canvas.height && canvas.width > 0; y++) {
		Cell *row = cell_at(canvas, 0, y);
		split_wide_characters(canvas, y);
		for (int x = 0; x < canvas.width; x++)
			row[x] = cell;
	}
}

void canvas_fill(Canvas canvas, Role role)
{
	fill_with(canvas, role, ' ');
}

static void set_style(Canvas canvas, Style style)
{
	for (int y = 0; y < canvas.height; y++)
		for (int x = 0; x < canvas.width; x++)
			cell_at(canvas, x, y)->style = style;
}

void canvas_restyle(Canvas canvas, Style style)
{
	for (int y = 0; y < canvas.height; y++) {
		for (int x = 0; x < canvas.width; x++) {
			Cell *cell = cell_at(canvas, x, y);
			cell->style = style_blend(cell->style, style);
		}
	}
}

void canvas_tint(Canvas canvas, Role role)
{
	const Style tint = canvas.screen->theme->styles[role];

	/* Reversed, each colour of text would become a patch of background. */
	if (role == ROLE_SELECTED && tint.flags & STYLE_REVERSE)
		set_style(canvas, role_style(canvas.screen, role));
	else
		canvas_restyle(canvas, tint);
}

static void ignore_click(void *data, size_t index)
{
}

void canvas_recede(Canvas canvas)
{
	set_style(canvas, role_style(canvas.screen, ROLE_MUTED));
	canvas.screen->cursor_x = -1;
	canvas_on_click(canvas, ignore_click, NULL, 0);
}

static void draw_edge(Canvas line, Role role, gunichar left, gunichar right)
{
	fill_with(canvas_take_left(&line, 1), role, left);
	fill_with(canvas_take_right(&line, 1), role, right);
	fill_with(line, role, u'─');
}

static Canvas top_border(Canvas canvas)
{
	return canvas_part(canvas, 1, 0, canvas.width - 1 - BOX_MARGIN, 1);
}

Canvas canvas_box(Canvas canvas, const char *title, bool focused)
{
	const Role role = focused ? ROLE_FOCUS : ROLE_BORDER;
	Canvas heading = top_border(canvas);

	canvas_fill(canvas, ROLE_TEXT);
	draw_edge(canvas_take_top(&canvas, 1), role, u'┌', u'┐');
	draw_edge(canvas_take_bottom(&canvas, 1), role, u'└', u'┘');
	fill_with(canvas_take_left(&canvas, 1), role, u'│');
	fill_with(canvas_take_right(&canvas, 1), role, u'│');
	if (title)
		canvas_printf(&heading, focused ? ROLE_HEADING : ROLE_TEXT, " %s ", title);
	return canvas_part(canvas, 1, 0, canvas.width - 2, canvas.height);
}

Canvas canvas_box_corner(Canvas canvas, const char *title)
{
	g_autofree char *clean = text_clean(title);
	Canvas line = top_border(canvas);
	canvas_take_left(&line, text_width(clean) + 3);
	return line;
}

void canvas_scrollbar(Canvas inside, size_t first, size_t total)
{
	const size_t height = (size_t)inside.height;
	if (total <= height || is_empty(inside))
		return;
	const Canvas whole = { inside.screen, 0, 0, inside.screen->width, inside.screen->height };
	const size_t length = MAX(1, height * height / total);
	const size_t top = (height - length) * MIN(first, total - height) / (total - height);
	fill_with(canvas_part(whole, inside.x + inside.width + 1, inside.y + (int)top, 1,
			      (int)length),
		  ROLE_ACCENT, u'┃');
}

void canvas_notice(Canvas canvas, Role role, const char *text)
{
	g_autofree char *clean = text_clean_lines(text);
	g_auto(GStrv) lines = g_strsplit(clean, "\n", -1);
	Canvas block = canvas_centre(canvas, canvas.width, (int)g_strv_length(lines));

	for (char **at = lines; *at; at++) {
		Canvas line = canvas_centre(canvas_take_top(&block, 1), text_width(*at), 1);
		canvas_write(&line, role, *at);
	}
}

void canvas_cursor(Canvas canvas)
{
	if (is_empty(canvas))
		return;
	canvas.screen->cursor_x = canvas.x;
	canvas.screen->cursor_y = canvas.y;
}

void canvas_on_click(Canvas canvas, ClickHandler *handler, void *data, size_t index)
{
	const Target target = { canvas, handler, data, index };
	g_array_append_val(canvas.screen->targets, target);
}
