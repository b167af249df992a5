#include "tui/widgets/diff_text.h"

#include <string.h>

static bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte & 0x80;
}

/* Marks the whole words of @text between what it shares with @other at either end. */
static void write_against(Pane *pane, Role role, const char *text, const char *other)
{
	size_t start = 0;
	size_t end = strlen(text);
	size_t other_end = strlen(other);

	while (text[start] && text[start] == other[start])
		start++;
	while (start > 0 && is_word_byte(text[start - 1]))
		start--;
	while (end > start && other_end > start && text[end - 1] == other[other_end - 1]) {
		end--;
		other_end--;
	}
	while (is_word_byte(text[end]))
		end++;
	pane_write_with_mark(pane, role, text, start, end);
}

static const char *unindented(const DiffLine *line)
{
	const char *text = line->text + strspn(line->text, " ");
	return g_str_has_prefix(text, "- ") ? text + 2 : text;
}

/* @partner is the line that it replaces or is replaced by, or NULL. */
static void write_line(Pane *pane, const DiffLine *line, const DiffLine *partner, bool current)
{
	static const struct {
		Role role;
		char sign;
	} looks[] = { [DIFF_SAME] = { ROLE_MUTED, ' ' },
		      [DIFF_REMOVED] = { ROLE_REMOVED, '-' },
		      [DIFF_ADDED] = { ROLE_ADDED, '+' } };
	const Role role = looks[line->kind].role;
	const char *text = unindented(line);

	pane_printf(pane, role, "%c", looks[line->kind].sign);
	pane_write(pane, ROLE_ACCENT, current ? "┃" : " ");
	pane_printf(pane, role, "%.*s", (int)(text - line->text), line->text);
	pane_hang(pane);
	if (partner)
		write_against(pane, role, text, unindented(partner));
	else
		pane_write(pane, role, text);
	if (line->kind == DIFF_ADDED && line->argument)
		pane_printf(pane, ROLE_ACCENT, "  ◀\u00a0%s", line->argument);
	pane_write(pane, role, "\n");
}

static size_t count_run(const PlanDiff *diff, size_t start, DiffKind kind)
{
	size_t end = start;
	while (end < diff->lines.count && diff->lines.items[end].kind == kind)
		end++;
	return end - start;
}

static bool is_made_by(const DiffLine *lines, size_t count, const char *argument)
{
	for (size_t i = 0; argument && i < count; i++) {
		g_auto(GStrv) names =
			g_strsplit(lines[i].argument ? lines[i].argument : "", ", ", -1);
		if (g_strv_contains((const char *const *)names, argument))
			return true;
	}
	return false;
}

/* Writes a line on each side, either of which may be NULL, and keeps the sides level. */
static void write_pair(Pane *left, const DiffLook *look, const DiffLine *old, const DiffLine *new,
		       bool current)
{
	Pane *const panes[] = { left, look->right };
	const DiffLine *const lines[] = { old, new };
	g_autoptr(Pane) scratch = pane_new();
	int rows[] = { 0, 0 };

	for (size_t i = 0; i < 2; i++) {
		const DiffLine *partner = old == new ? NULL : lines[!i];
		if (!lines[i])
			continue;
		pane_reset(scratch);
		write_line(scratch, lines[i], partner, current);
		write_line(panes[i], lines[i], partner, current);
		rows[i] = pane_height(scratch, look->width);
	}
	for (int i = 0; i < ABS(rows[0] - rows[1]); i++)
		pane_write(panes[rows[0] > rows[1]], ROLE_TEXT, "\n");
}

static void write_hunk(Pane *pane, const DiffLook *look, const DiffLine *lines, size_t removed,
		       size_t added, bool current)
{
	for (size_t i = 0; look->right && i < MAX(removed, added); i++)
		write_pair(pane, look, i < removed ? &lines[i] : NULL,
			   i < added ? &lines[removed + i] : NULL, current);
	for (size_t i = 0; !look->right && i < removed; i++)
		write_line(pane, &lines[i], i < added ? &lines[removed + i] : NULL, current);
	for (size_t i = 0; !look->right && i < added; i++)
		write_line(pane, &lines[removed + i], i < removed ? &lines[i] : NULL, current);
}

static void write_same(Pane *pane, const DiffLook *look, const DiffLine *line)
{
	if (look->brief)
		pane_clip(pane);
	if (look->right)
		write_pair(pane, look, line, line, false);
	else
		write_line(pane, line, NULL, false);
}

void diff_text_write(Pane *pane, const PlanDiff *diff, const DiffLook *look)
{
	const char *argument = look->argument;
	size_t hunk = 0;

	for (size_t at = 0; at < diff->lines.count;) {
		const DiffLine *lines = &diff->lines.items[at];
		const size_t removed = count_run(diff, at, DIFF_REMOVED);
		const size_t added = count_run(diff, at + removed, DIFF_ADDED);

		at += MAX(removed + added, 1);
		if (lines->kind == DIFF_SAME) {
			write_same(pane, look, lines);
			continue;
		}
		const bool current = ++hunk == look->hunk;
		const bool wanted = current || is_made_by(lines, removed + added, argument);
		if (wanted)
			pane_reveal_start(pane);
		write_hunk(pane, look, lines, removed, added, current);
		if (wanted) {
			pane_reveal_end(pane);
			argument = NULL;
		}
	}
}

size_t diff_text_count_hunks(const PlanDiff *diff)
{
	DiffKind before = DIFF_SAME;
	size_t count = 0;

	LIST_EACH(line, diff->lines) {
		count += line->kind == DIFF_REMOVED
				 ? before != DIFF_REMOVED
				 : line->kind == DIFF_ADDED && before == DIFF_SAME;
		before = line->kind;
	}
	return count;
}
