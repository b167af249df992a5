#include "tui/widgets/pane.h"

#include <string.h>

#include "base/text.h"

enum {
	HANG = '\001', /* cleaned text has none of these two */
	CLIP = '\002',
	MARKED = 0x80, /* beside a Role */
	TAB_WIDTH = 4,
	REVEAL_CONTEXT = 3,
};

typedef struct {
	size_t start;
	size_t end;
	int indent;
} Row;

struct Pane {
	Motion motion;
	GString *text;
	GByteArray *roles; /* one for each byte of the text */
	GArray *rows;
	int wrapped_at; /* the width that the rows are for, or 0 */
	size_t top;
	bool revealing;
	size_t reveal_start;
	size_t reveal_end;
};

static size_t last_top(const Pane *pane)
{
	return pane->rows->len - MIN(pane->rows->len, (unsigned)pane->motion.page);
}

static void move(Motion *widget, long rows)
{
	Pane *pane = (Pane *)widget;
	pane->top = motion_step(pane->top, rows, last_top(pane));
}

Pane *pane_new(void)
{
	Pane *pane = g_new0(Pane, 1);
	pane->motion.move = move;
	pane->text = g_string_new(NULL);
	pane->roles = g_byte_array_new();
	pane->rows = g_array_new(false, false, sizeof(Row));
	return pane;
}

void pane_free(Pane *pane)
{
	g_string_free(pane->text, true);
	g_byte_array_unref(pane->roles);
	g_array_unref(pane->rows);
	g_free(pane);
}

void pane_reset(Pane *pane)
{
	g_string_truncate(pane->text, 0);
	pane->wrapped_at = 0;
	pane->revealing = false;
}

void pane_copy(Pane *pane, const Pane *other)
{
	pane_reset(pane);
	g_string_assign(pane->text, other->text->str);
	g_byte_array_append(g_byte_array_set_size(pane->roles, 0), other->roles->data,
			    other->roles->len);
}

static void append(Pane *pane, unsigned role, const char *text)
{
	const size_t start = pane->text->len;

	for (; *text; text++) {
		if (*text == '\t')
			g_string_append_printf(pane->text, "%*s", TAB_WIDTH, "");
		else
			g_string_append_c(pane->text, *text);
	}
	g_byte_array_set_size(pane->roles, (unsigned)pane->text->len + 1);
	memset(pane->roles->data + start, (int)role, pane->text->len - start);
	pane->wrapped_at = 0;
}

static void append_clean(Pane *pane, unsigned role, const char *text)
{
	g_autofree char *clean = text_clean_lines(text);
	append(pane, role, clean);
}

void pane_write(Pane *pane, Role role, const char *text)
{
	append_clean(pane, role, text);
}

void pane_printf(Pane *pane, Role role, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	pane_write(pane, role, text);
}

void pane_write_with_mark(Pane *pane, Role role, const char *text, size_t start, size_t end)
{
	g_autofree char *marked = g_strndup(text + start, end - start);

	pane_printf(pane, role, "%.*s", (int)start, text);
	append_clean(pane, role | MARKED, marked);
	pane_write(pane, role, text + end);
}

void pane_hang(Pane *pane)
{
	append(pane, ROLE_TEXT, (const char[]){ HANG, '\0' });
}

void pane_clip(Pane *pane)
{
	append(pane, ROLE_TEXT, (const char[]){ CLIP, '\0' });
}

void pane_label(Pane *pane, const char *label, int width)
{
	g_autofree char *clean = text_clean(label);
	pane_printf(pane, ROLE_MUTED, "%s%*s", clean, MAX(width - text_width(clean), 1), "");
	pane_hang(pane);
}

void pane_field(Pane *pane, const char *label, int width, Role role, const char *value)
{
	if (!value || !*value)
		return;
	pane_label(pane, label, width);
	pane_printf(pane, role, "%s\n", value);
}

void pane_failure(Pane *pane, const GError *error)
{
	if (!error)
		return;
	pane_write(pane, ROLE_BAD, "✗ ");
	pane_hang(pane);
	pane_printf(pane, ROLE_BAD, "%s\n", error->message);
}

void pane_heading(Pane *pane, const char *text)
{
	pane_printf(pane, ROLE_HEADING, "%s%s\n", pane->text->len > 0 ? "\n" : "", text);
}

void pane_reveal_start(Pane *pane)
{
	pane->revealing = true;
	pane->reveal_start = pane->reveal_end = pane->text->len;
}

void pane_reveal_end(Pane *pane)
{
	pane->reveal_end = pane->text->len;
}

void pane_note(Pane *pane, Role role, const char *mark, const char *text)
{
	pane_reveal_start(pane);
	pane_printf(pane, role, "%s ", mark);
	pane_hang(pane);
	pane_printf(pane, role, "%s\n", text);
	pane_reveal_end(pane);
}

void pane_rewind(Pane *pane)
{
	pane->top = 0;
}

void pane_follow(Pane *pane, const Pane *leader)
{
	pane->top = leader->top;
}

/* Where @row must end: at a space or else, in a long host name or path, between its parts. Sets
 * *@hang if it passes that mark. */
static size_t find_end(const char *text, const Row *row, int width, int *hang)
{
	const char *gap = NULL, *joint = NULL;
	const char *at = text + row->start;
	bool begun = false;

	if (*at == CLIP)
		return row->start + strcspn(at, "\n");
	for (int column = row->indent; *at && *at != '\n'; at = g_utf8_next_char(at)) {
		if (*at == HANG) {
			*hang = MIN(column, width / 2);
			gap = joint = NULL;
			begun = false;
			continue;
		}
		if (*at == ' ' && begun)
			gap = at;
		if (begun && strchr(".:/", *at) && column > width / 2)
			joint = at;
		begun |= *at != ' ';
		column += text_char_width(g_utf8_get_char(at));
		if (column > width && at > text + row->start)
			return (size_t)((gap ? gap : joint ? joint : at) - text);
	}
	return (size_t)(at - text);
}

static void wrap(Pane *pane, int width)
{
	const char *text = pane->text->str;
	int hang = 0;

	if (width == pane->wrapped_at)
		return;
	pane->wrapped_at = width;
	g_array_set_size(pane->rows, 0);
	for (size_t at = 0; at < pane->text->len;) {
		Row row = { at, at, hang };
		row.end = find_end(text, &row, width, &hang);
		g_array_append_val(pane->rows, row);
		at = row.end + strspn(text + row.end, " ");
		if (text[at] == '\n') {
			hang = 0;
			at++;
		}
	}
}

int pane_height(Pane *pane, int width)
{
	wrap(pane, MAX(width, 1));
	return (int)pane->rows->len;
}

void pane_keys(Pane *pane, Keys *keys)
{
	motion_keys(&pane->motion, keys);
}

/* How many rows start before byte @offset. */
static size_t rows_before(const Pane *pane, size_t offset)
{
	size_t count = 0;
	while (count < pane->rows->len && g_array_index(pane->rows, Row, count).start < offset)
		count++;
	return count;
}

static void reveal(Pane *pane)
{
	const size_t first = rows_before(pane, pane->reveal_start);
	const size_t end = MAX(rows_before(pane, pane->reveal_end), first + 1);
	const long spare = pane->motion.page - (long)(end - first);

	if (first < pane->top || end > pane->top + pane->motion.page)
		pane->top = motion_step(first, -CLAMP(spare, 0, REVEAL_CONTEXT), first);
	pane->revealing = false;
}

static void draw_row(const Pane *pane, const Row *row, Canvas line)
{
	const char *text = pane->text->str;

	canvas_take_left(&line, row->indent);
	for (const char *at = text + row->start; at < text + row->end; at = g_utf8_next_char(at)) {
		const unsigned role = pane->roles->data[at - text];
		Canvas cell = line;
		if (*at == HANG || *at == CLIP)
			continue;
		if (line.width == 1 && g_utf8_next_char(at) < text + row->end &&
		    text[row->start] == CLIP) {
			canvas_put(&line, ROLE_MUTED, u'…');
			break;
		}
		canvas_put(&line, role & ~MARKED, g_utf8_get_char(at));
		if (role & MARKED)
			canvas_tint(canvas_take_left(&cell, line.x - cell.x), ROLE_MARK);
	}
}

void pane_draw_plain(Pane *pane, Canvas inside)
{
	pane_height(pane, inside.width);
	pane->motion.page = inside.height;
	if (pane->revealing)
		reveal(pane);
	pane->top = MIN(pane->top, last_top(pane));
	for (size_t i = pane->top; i < pane->rows->len && inside.height > 0; i++)
		draw_row(pane, &g_array_index(pane->rows, Row, i), canvas_take_top(&inside, 1));
}

void pane_draw(Pane *pane, Canvas inside)
{
	pane_draw_plain(pane, inside);
	canvas_scrollbar(inside, pane->top, pane->rows->len);
}
