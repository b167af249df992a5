#include "tui/widgets/input.h"

#include <string.h>

#include "base/text.h"

void input_init(Input *input, void (*changed)(void *owner), void *owner)
{
	*input = (Input){ g_string_new(NULL), 0, changed, owner };
}

void input_clear(Input *input)
{
	g_string_free(g_steal_pointer(&input->text), true);
}

void input_set(Input *input, const char *text)
{
	g_autofree char *clean = text_clean(text);
	input->cursor = g_string_assign(input->text, clean)->len;
}

void input_insert(Input *input, const char *text)
{
	text += strspn(text, "\r\n");
	size_t length = strlen(text);
	while (length > 0 && strchr("\r\n", text[length - 1]))
		length--;
	g_autofree char *line = g_strndup(text, length);
	g_autofree char *clean = text_clean(line);

	g_string_insert(input->text, (gssize)input->cursor, clean);
	input->cursor += strlen(clean);
	input->changed(input->owner);
}

static gunichar character_at(const Input *input, size_t at)
{
	return g_utf8_get_char(input->text->str + at);
}

static int width_at(const Input *input, size_t at)
{
	return text_char_width(character_at(input, at));
}

/* These two step over a character together with its combining marks. */
static size_t before(const Input *input, size_t at)
{
	while (at > 0) {
		at = (size_t)(g_utf8_prev_char(input->text->str + at) - input->text->str);
		if (width_at(input, at) > 0)
			break;
	}
	return at;
}

static size_t after(const Input *input, size_t at)
{
	while (at < input->text->len) {
		at = (size_t)(g_utf8_next_char(input->text->str + at) - input->text->str);
		if (width_at(input, at) > 0)
			break;
	}
	return at;
}

static bool in_word(const Input *input, size_t at)
{
	return g_unichar_isalnum(character_at(input, at));
}

static size_t word_start(const Input *input)
{
	size_t at = input->cursor;
	while (at > 0 && !in_word(input, before(input, at)))
		at = before(input, at);
	while (at > 0 && in_word(input, before(input, at)))
		at = before(input, at);
	return at;
}

static void erase_to(Input *input, size_t other)
{
	const size_t start = MIN(input->cursor, other);
	g_string_erase(input->text, (gssize)start, (gssize)(MAX(input->cursor, other) - start));
	input->cursor = start;
	input->changed(input->owner);
}

static void left(void *self)
{
	Input *input = self;
	input->cursor = before(input, input->cursor);
}

static void right(void *self)
{
	Input *input = self;
	input->cursor = after(input, input->cursor);
}

static void word_left(void *self)
{
	((Input *)self)->cursor = word_start(self);
}

static void word_right(void *self)
{
	Input *input = self;
	while (input->cursor < input->text->len && !in_word(input, input->cursor))
		right(input);
	while (in_word(input, input->cursor))
		right(input);
}

static void home(void *self)
{
	((Input *)self)->cursor = 0;
}

static void end(void *self)
{
	Input *input = self;
	input->cursor = input->text->len;
}

static void erase_before(void *self)
{
	erase_to(self, before(self, ((Input *)self)->cursor));
}

static void erase_after(void *self)
{
	erase_to(self, after(self, ((Input *)self)->cursor));
}

static void erase_word(void *self)
{
	erase_to(self, word_start(self));
}

static void erase_to_start(void *self)
{
	erase_to(self, 0);
}

static void erase_to_end(void *self)
{
	erase_to(self, ((Input *)self)->text->len);
}

static void type(void *self, const char *text)
{
	input_insert(self, text);
}

static const KeyBinding bindings[] = {
	{ "Left ^B", "left", N_("left"), left },
	{ "Right ^F", "right", N_("right"), right },
	{ "^Left", "word-left", N_("word left"), word_left },
	{ "^Right", "word-right", N_("word right"), word_right },
	{ "Home ^A", "line-start", N_("start of the line"), home },
	{ "End ^E", "line-end", N_("end of the line"), end },
	{ "Backspace", "erase-before", N_("erase before the cursor"), erase_before },
	{ "Delete ^D", "erase-after", N_("erase at the cursor"), erase_after },
	{ "^W", "erase-word", N_("erase a word"), erase_word },
	{ "^U", "erase-to-start", N_("erase to the start"), erase_to_start },
	{ "^K", "erase-to-end", N_("erase to the end"), erase_to_end },
	{ 0 },
};

void input_keys(Input *input, Keys *keys)
{
	static const Keymap keymap = { "input", N_("Editing"), bindings, type };
	keys_add(keys, &keymap, input);
}

/* The first byte to show, so that the cursor is within @width columns. */
static size_t first_shown(const Input *input, int width)
{
	size_t at = input->cursor;
	width -= width_at(input, at);
	while (at > 0 && (width -= width_at(input, before(input, at))) >= 0)
		at = before(input, at);
	return at;
}

void input_draw(const Input *input, Canvas line, const InputLook *look)
{
	const char *text = input->text->str;

	if (!*text && look->placeholder) {
		Canvas rest = line;
		canvas_write(&rest, ROLE_MUTED, look->placeholder);
	}
	if (look->masked && *text) {
		canvas_write(&line, ROLE_TEXT, "●●●●●●●●");
		if (look->focused)
			canvas_cursor(line);
		return;
	}
	if (!look->focused) {
		canvas_write(&line, look->faulty ? ROLE_BAD : ROLE_TEXT, text);
		return;
	}
	for (size_t at = first_shown(input, line.width); width_at(input, at) <= line.width;
	     at = (size_t)(g_utf8_next_char(text + at) - text)) {
		const Canvas cell = canvas_part(line, 0, 0, width_at(input, at), 1);
		if (at == input->cursor)
			canvas_cursor(cell);
		if (!text[at])
			break;
		canvas_put(&line, look->faulty && at >= look->fault ? ROLE_BAD : ROLE_TEXT,
			   character_at(input, at));
		if (look->faulty && at == look->fault)
			canvas_tint(cell, ROLE_MARK);
	}
}
