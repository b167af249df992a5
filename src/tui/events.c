#include "tui/events.h"

#include <curses.h>
#include <string.h>

#define PASTE_END "\033[201~"

enum {
	KEY_PASTE_BEGIN = KEY_MAX + 1000,
	KEY_PASTE_END,
	KEY_WORD_LEFT,
	KEY_WORD_RIGHT,
	LONGEST_PASTE = 1024 * 1024, /* a longer one is dropped */
	FUNCTION_KEYS = 12,
};

struct Events {
	GString *text;
	bool pasting;
};

typedef struct {
	wint_t code;
	const char *text;
} CodeText;

/* What terminfo lacks, or lists in only one of the forms that terminals send. */
static const CodeText sequences[] = {
	{ KEY_PASTE_BEGIN, "\033[200~" }, { KEY_PASTE_END, PASTE_END },
	{ KEY_WORD_LEFT, "\033[1;5D" },	  { KEY_WORD_RIGHT, "\033[1;5C" },
	{ KEY_HOME, "\033[1~" },	  { KEY_END, "\033[4~" },
	{ KEY_HOME, "\033[H" },		  { KEY_END, "\033[F" },
	{ KEY_BTAB, "\033[Z" },		  { 0 },
};

static const CodeText special_names[] = {
	{ KEY_UP, "Up" },
	{ KEY_DOWN, "Down" },
	{ KEY_LEFT, "Left" },
	{ KEY_RIGHT, "Right" },
	{ KEY_HOME, "Home" },
	{ KEY_END, "End" },
	{ KEY_PPAGE, "PgUp" },
	{ KEY_NPAGE, "PgDn" },
	{ KEY_DC, "Delete" },
	{ KEY_BACKSPACE, "Backspace" },
	{ KEY_BTAB, "S-Tab" },
	{ KEY_ENTER, "Enter" },
	{ KEY_WORD_LEFT, "^Left" },
	{ KEY_WORD_RIGHT, "^Right" },
	{ 0 },
};

static const CodeText character_names[] = {
	{ '\r', "Enter" }, { '\n', "Enter" },	  { '\t', "Tab" },	 { '\033', "Esc" },
	{ ' ', "Space" },  { '\b', "Backspace" }, { 0x7f, "Backspace" }, { 0 },
};

Events *events_new(void)
{
	Events *events = g_new0(Events, 1);
	events->text = g_string_new(NULL);
	for (const CodeText *sequence = sequences; sequence->text; sequence++) {
		define_key(sequence->text, 0);
		define_key(sequence->text, (int)sequence->code);
	}
	return events;
}

void events_free(Events *events)
{
	g_string_free(events->text, true);
	g_free(events);
}

static void name_key(GString *name, wint_t code, bool special)
{
	const CodeText *known = special ? special_names : character_names;
	while (known->text && known->code != code)
		known++;

	if (known->text)
		g_string_append(name, known->text);
	else if (special && code > KEY_F0 && code <= KEY_F(FUNCTION_KEYS))
		g_string_append_printf(name, "F%u", code - KEY_F0);
	else if (!special && code < ' ')
		g_string_append_printf(name, "^%c", (char)('@' + code));
	else if (!special)
		g_string_append_unichar(name, code);
}

static bool read_mouse(Event *event)
{
	MEVENT mouse;
	if (getmouse(&mouse) != OK)
		return false;
	if (mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
		*event = (Event){ EVENT_KEY,
				  mouse.bstate & BUTTON4_PRESSED ? "WheelUp" : "WheelDown" };
		return true;
	}
	*event = (Event){ EVENT_CLICK, NULL, mouse.x, mouse.y };
	return mouse.bstate & BUTTON1_PRESSED;
}

static bool read_pasted(Events *events, wint_t code, bool special, Event *event)
{
	GString *text = events->text;
	const size_t marker = strlen(PASTE_END);

	if (special && code == KEY_PASTE_END)
		g_string_append(text, PASTE_END);
	else if (!special && code)
		g_string_append_unichar(text, code == '\r' ? '\n' : code);

	/* On a slow line the marker comes in pieces, which curses passes on as text. */
	events->pasting =
		text->len < marker || strcmp(text->str + text->len - marker, PASTE_END) != 0;
	if (!events->pasting)
		g_string_truncate(text, text->len > LONGEST_PASTE ? 0 : text->len - marker);
	else if (text->len > LONGEST_PASTE + 2 * marker)
		g_string_erase(text, LONGEST_PASTE, (gssize)(text->len - LONGEST_PASTE - marker));
	*event = (Event){ EVENT_PASTE, text->str };
	return !events->pasting;
}

static bool decode(Events *events, wint_t code, bool special, Event *event)
{
	if (events->pasting)
		return read_pasted(events, code, special, event);
	if (special && code == KEY_MOUSE)
		return read_mouse(event);
	events->pasting = special && code == KEY_PASTE_BEGIN;
	name_key(g_string_truncate(events->text, 0), code, special);
	*event = (Event){ EVENT_KEY, events->text->str };
	return events->text->len > 0;
}

bool events_next(Events *events, Event *event)
{
	wint_t code = 0;
	for (int result; (result = get_wch(&code)) != ERR;)
		if (decode(events, code, result == KEY_CODE_YES, event))
			return true;
	return false;
}
