#include "tui/widgets/emulator.h"

#include <libtsm.h>
#include <string.h>

#include "base/text.h"

#define PASTE_MODE "\033[?2004"

enum {
	SCROLLBACK_LINES = 1000,
	LEAST_SIZE = 4,
	CUBE_START = 16, /* of the 6x6x6 colours among the 256 */
	CUBE_SIDE = 6,
	GREY_START = 232,
	KEYSYM_F1 = 0xffbe,
};

struct Emulator {
	struct tsm_screen *screen;
	struct tsm_vte *vte;
	void (*send)(void *data, const char *bytes, size_t size);
	void *data;
	bool scrolled;
	bool marks_pastes;
	size_t paste_mode_seen; /* how much of PASTE_MODE the output ends with */
};

typedef struct {
	Canvas canvas;
	int colours;
} Painting;

/* X11 keysyms, from which libtsm makes the bytes that the present modes call for. */
static const struct {
	const char *name;
	uint32_t keysym;
	unsigned modifiers;
} special_keys[] = {
	{ "Enter", 0xff0d },
	{ "Tab", 0xff09 },
	{ "S-Tab", 0xfe20 },
	{ "Esc", 0xff1b },
	{ "Delete", 0xffff },
	{ "Home", 0xff50 },
	{ "End", 0xff57 },
	{ "PgUp", 0xff55 },
	{ "PgDn", 0xff56 },
	{ "Left", 0xff51 },
	{ "Up", 0xff52 },
	{ "Right", 0xff53 },
	{ "Down", 0xff54 },
	{ "^Left", 0xff51, TSM_CONTROL_MASK },
	{ "^Right", 0xff53, TSM_CONTROL_MASK },
};

static void on_write(struct tsm_vte *vte, const char *bytes, size_t size, void *data)
{
	Emulator *emulator = data;
	emulator->send(emulator->data, bytes, size);
}

Emulator *emulator_new(void (*send)(void *data, const char *bytes, size_t size), void *data)
{
	Emulator *emulator = g_new0(Emulator, 1);

	emulator->send = send;
	emulator->data = data;
	if (tsm_screen_new(&emulator->screen, NULL, NULL) < 0 ||
	    tsm_vte_new(&emulator->vte, emulator->screen, on_write, emulator, NULL, NULL) < 0)
		g_error("out of memory");
	tsm_screen_set_max_sb(emulator->screen, SCROLLBACK_LINES);
	return emulator;
}

void emulator_free(Emulator *emulator)
{
	tsm_vte_unref(emulator->vte);
	tsm_screen_clear_sb(emulator->screen); /* which the next call would leak */
	tsm_screen_unref(emulator->screen);
	g_free(emulator);
}

bool emulator_resize(Emulator *emulator, int width, int height)
{
	const unsigned columns = (unsigned)MAX(width, LEAST_SIZE);
	const unsigned rows = (unsigned)MAX(height, LEAST_SIZE);

	return (columns != tsm_screen_get_width(emulator->screen) ||
		rows != tsm_screen_get_height(emulator->screen)) &&
	       tsm_screen_resize(emulator->screen, columns, rows) == 0;
}

/* libtsm does not keep this mode. */
static void follow_paste_mode(Emulator *emulator, char byte)
{
	const size_t seen = emulator->paste_mode_seen;

	if (seen == strlen(PASTE_MODE) && (byte == 'h' || byte == 'l'))
		emulator->marks_pastes = byte == 'h';
	emulator->paste_mode_seen =
		byte && byte == PASTE_MODE[seen] ? seen + 1 : byte == *PASTE_MODE;
}

/*
 * A wide character in the last column leaves the cursor two past it, from where libtsm's backward
 * tab reads beyond its ruler. One past, which means "wrap next", it handles.
 */
static void keep_cursor_in_reach(struct tsm_screen *screen)
{
	if (tsm_screen_get_cursor_x(screen) > tsm_screen_get_width(screen))
		tsm_screen_move_line_end(screen);
}

void emulator_feed(Emulator *emulator, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		follow_paste_mode(emulator, bytes[i]);
		if (bytes[i] == 'Z')
			keep_cursor_in_reach(emulator->screen);
		tsm_vte_input(emulator->vte, bytes + i, 1);
	}
}

static void send_text(Emulator *emulator, const char *text)
{
	emulator->send(emulator->data, text, strlen(text));
}

static void scroll_to_end(Emulator *emulator)
{
	tsm_screen_sb_reset(emulator->screen);
	emulator->scrolled = false;
}

void emulator_press(Emulator *emulator, const char *name)
{
	guint64 number = 0;

	scroll_to_end(emulator);
	for (size_t i = 0; i < G_N_ELEMENTS(special_keys); i++) {
		if (g_str_equal(name, special_keys[i].name)) {
			tsm_vte_handle_keyboard(emulator->vte, special_keys[i].keysym, 0,
						special_keys[i].modifiers, TSM_VTE_INVALID);
			return;
		}
	}
	if (*name == 'F' && g_ascii_string_to_unsigned(name + 1, 10, 1, 12, &number, NULL))
		tsm_vte_handle_keyboard(emulator->vte, KEYSYM_F1 + number - 1, 0, 0,
					TSM_VTE_INVALID);
	else if (*name == '^' && name[1])
		emulator->send(emulator->data, &(char){ (char)(name[1] - '@') }, 1);
	else if (g_str_equal(name, "Backspace"))
		send_text(emulator, "\177");
	else
		send_text(emulator, g_str_equal(name, "Space") ? " " : name);
}

void emulator_paste(Emulator *emulator, const char *text)
{
	/* With no control characters, the text cannot end the paste early. */
	g_autofree char *clean = g_strdelimit(text_clean_lines(text), "\n", '\r');

	scroll_to_end(emulator);
	send_text(emulator, emulator->marks_pastes ? "\033[200~" : "");
	send_text(emulator, clean);
	send_text(emulator, emulator->marks_pastes ? "\033[201~" : "");
}

void emulator_scroll(Emulator *emulator, long rows)
{
	const unsigned count = (unsigned)MIN(labs(rows), SCROLLBACK_LINES);

	emulator->scrolled = true;
	if (rows < 0)
		tsm_screen_sb_up(emulator->screen, count);
	else
		tsm_screen_sb_down(emulator->screen, count);
}

/* The nearest of the levels 0, 95, 135, 175, 215 and 255. */
static int cube_level(uint8_t value)
{
	return value < 48 ? 0 : MAX((value - 35) / 40, 1);
}

/* @code is one of libtsm's named colours, or negative for the one given by its parts. */
static int16_t to_palette(int colours, int code, uint8_t red, uint8_t green, uint8_t blue)
{
	if (colours == 0 || code >= TSM_COLOR_FOREGROUND)
		return COLOUR_UNSET;
	if (code >= 0)
		return (int16_t)(code < colours ? code : code % 8);
	if (colours < 256)
		return (int16_t)((red > 127) | (green > 127) << 1 | (blue > 127) << 2);
	if (red == green && green == blue && red >= 8 && red <= 238)
		return (int16_t)(GREY_START + (red - 8) / 10);
	return (int16_t)(CUBE_START +
			 (cube_level(red) * CUBE_SIDE + cube_level(green)) * CUBE_SIDE +
			 cube_level(blue));
}

static int draw_cell(struct tsm_screen *screen, uint64_t id, const uint32_t *characters,
		     size_t count, unsigned width, unsigned x, unsigned y,
		     const struct tsm_screen_attr *look, tsm_age_t age, void *data)
{
	const Painting *painting = data;
	const Canvas cell = canvas_part(painting->canvas, (int)x, (int)y, (int)width, 1);
	const Style style = {
		to_palette(painting->colours, look->fccode, look->fr, look->fg, look->fb),
		to_palette(painting->colours, look->bccode, look->br, look->bg, look->bb),
		(look->bold ? STYLE_BOLD : 0) | (look->italic ? STYLE_ITALIC : 0) |
			(look->underline ? STYLE_UNDERLINE : 0) |
			(look->inverse ? STYLE_REVERSE : 0),
	};
	Canvas line = cell;

	if (count > 0 && g_unichar_isprint(*characters) && text_char_width(*characters) > 0)
		canvas_put(&line, ROLE_TEXT, *characters);
	canvas_restyle(cell, style);
	return 0;
}

void emulator_draw(Emulator *emulator, Canvas canvas, int colours, bool focused)
{
	struct tsm_screen *screen = emulator->screen;
	const bool shows_cursor = !(tsm_screen_get_flags(screen) & TSM_SCREEN_HIDE_CURSOR);
	const int x = MIN((int)tsm_screen_get_cursor_x(screen), canvas.width - 1);

	/* The user's terminal draws the cursor. */
	tsm_screen_set_flags(screen, TSM_SCREEN_HIDE_CURSOR);
	tsm_screen_draw(screen, draw_cell, &(Painting){ canvas, colours });
	if (shows_cursor)
		tsm_screen_reset_flags(screen, TSM_SCREEN_HIDE_CURSOR);
	if (shows_cursor && focused && !emulator->scrolled)
		canvas_cursor(canvas_part(canvas, x, (int)tsm_screen_get_cursor_y(screen), 1, 1));
}
