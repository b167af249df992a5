/*
 * Drawing. Each frame is drawn from nothing into a Screen, a grid of cells that knows no terminal.
 * A Canvas is a rectangle of it, passed by value: whatever falls outside is cut off, positions are
 * columns and rows from its corner, and any text is safe to draw.
 */
#pragma once

#include "tui/theme.h"

typedef struct {
	gunichar character; /* 0 in the second column of a wide one */
	gunichar accent;    /* a combining mark on it, or 0 */
	Style style;
	uint16_t padding; /* keeps rows comparable as bytes */
} Cell;

typedef struct {
	int width;
	int height;
	Cell *cells;
	const Theme *theme;
	int cursor_x; /* negative while hidden */
	int cursor_y;
	GArray *targets; /* of clicks */
} Screen;

typedef struct {
	Screen *screen;
	int x;
	int y;
	int width;
	int height;
} Canvas;

Screen *screen_new(const Theme *theme);
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

/* Starts a blank frame of this size. */
Canvas screen_begin(Screen *screen, int width, int height);

/* Calls the handler of the last target drawn at this place, if there is one. */
void screen_click(const Screen *screen, int x, int y);

/* Parts of a canvas. The canvas_take functions also remove the part from @canvas. */
Canvas canvas_part(Canvas canvas, int x, int y, int width, int height);
Canvas canvas_row(Canvas canvas, int y);
Canvas canvas_centre(Canvas canvas, int width, int height);
Canvas canvas_take_top(Canvas *canvas, int rows);
Canvas canvas_take_bottom(Canvas *canvas, int rows);
Canvas canvas_take_left(Canvas *canvas, int columns);
Canvas canvas_take_right(Canvas *canvas, int columns);

/*
 * Write on the first row of @line and take the columns used from it, so that calls chain. Text that
 * does not fit ends in an ellipsis.
 */
void canvas_write(Canvas *line, Role role, const char *text);
void canvas_printf(Canvas *line, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void canvas_write_right(Canvas *line, Role role, const char *text);

/* The same, but cut at the start: for paths and host names, whose end says most. */
void canvas_write_tail(Canvas *line, Role role, const char *text);

/* One character, for text that is laid out by the caller. */
void canvas_put(Canvas *line, Role role, gunichar character);

/* Blanks the canvas. Text written later keeps this background unless its role has one. */
void canvas_fill(Canvas canvas, Role role);

/* Lays @role over what is drawn. */
void canvas_tint(Canvas canvas, Role role);

/* The same for colours that are not the theme's. */
void canvas_restyle(Canvas canvas, Style style);

/* Mutes what is drawn and takes away its cursor and clicks, for a dialog to go on top. */
void canvas_recede(Canvas canvas);

/* Blanks and frames the canvas, and returns the inside, less a column of margin on each side. */
Canvas canvas_box(Canvas canvas, const char *title, bool focused);

/* What is free of the top border of such a box, for canvas_write_right(). */
Canvas canvas_box_corner(Canvas canvas, const char *title);

/* On the right border of the box around @inside, shows which of @total rows are in sight. */
void canvas_scrollbar(Canvas inside, size_t first, size_t total);

/* Centres the lines of @text. */
void canvas_notice(Canvas canvas, Role role, const char *text);

/* Shows the cursor in the first cell. */
void canvas_cursor(Canvas canvas);

/* Until the next frame, a click in @canvas calls @handler with @data and @index. */
typedef void ClickHandler(void *data, size_t index);
void canvas_on_click(Canvas canvas, ClickHandler *handler, void *data, size_t index);
