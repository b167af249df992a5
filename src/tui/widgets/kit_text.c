#include "tui/widgets/kit_text.h"

#include <string.h>

#include "base/text.h"

enum {
	ACCESS_LABEL_WIDTH = 9,
};

/* Writes @text with bytes @start to @end marked. */
static void write_with_mark(Pane *pane, Role role, const char *text, size_t start, size_t end)
{
	g_autofree char *marked = g_strndup(text + start, end - start);

	pane_printf(pane, role, "%.*s", (int)start, text);
	pane_write_marked(pane, role, marked);
	pane_write(pane, role, text + end);
}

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
	write_with_mark(pane, role, text, start, end);
}

static const char *unindented(const DiffLine *line)
{
	return line->text + strspn(line->text, " ");
}

/* @partner is the line that it replaces or is replaced by, or NULL. */
static void write_line(Pane *pane, const DiffLine *line, const DiffLine *partner)
{
	static const struct {
		Role role;
		char sign;
	} looks[] = { [DIFF_SAME] = { ROLE_MUTED, ' ' },
		      [DIFF_REMOVED] = { ROLE_REMOVED, '-' },
		      [DIFF_ADDED] = { ROLE_ADDED, '+' } };
	const Role role = looks[line->kind].role;
	const char *text = unindented(line);

	pane_printf(pane, role, "%c %*s", looks[line->kind].sign, (int)(text - line->text), "");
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

static void write_hunk(Pane *pane, const DiffLine *lines, size_t removed, size_t added)
{
	for (size_t i = 0; i < removed; i++)
		write_line(pane, &lines[i], i < added ? &lines[removed + i] : NULL);
	for (size_t i = 0; i < added; i++)
		write_line(pane, &lines[removed + i], i < removed ? &lines[i] : NULL);
}

void kit_text_diff(Pane *pane, const PlanDiff *diff, const char *argument, bool brief)
{
	for (size_t at = 0; at < diff->lines.count;) {
		const DiffLine *lines = &diff->lines.items[at];
		const size_t removed = count_run(diff, at, DIFF_REMOVED);
		const size_t added = count_run(diff, at + removed, DIFF_ADDED);
		const bool wanted = is_made_by(lines, removed + added, argument);

		if (wanted)
			pane_reveal_start(pane);
		if (lines->kind == DIFF_SAME && brief)
			pane_clip(pane);
		if (lines->kind == DIFF_SAME)
			write_line(pane, lines, NULL);
		write_hunk(pane, lines, removed, added);
		if (wanted) {
			pane_reveal_end(pane);
			argument = NULL;
		}
		at += MAX(removed + added, 1);
	}
}

static void write_permission(Pane *pane, Role role, const char *verb, const char *text)
{
	pane_printf(pane, role, "%s%*s ", verb, MAX(ACCESS_LABEL_WIDTH - 1 - text_width(verb), 0),
		    "");
	pane_hang(pane);
	pane_printf(pane, ROLE_TEXT, "%s\n", text);
}

void kit_text_access(Pane *pane, const PlanDiff *diff, const Plan *after)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Arena) arena = arena_new();
	const Permissions held = permissions_of(after, arena);

	for (size_t i = 0; diff && i < diff->access.count; i++) {
		const PermissionChange *change = &diff->access.items[i];
		g_autofree char *text = permission_describe(&change->permission);
		write_permission(pane, change->opens ? ROLE_WARNING : ROLE_GOOD,
				 change->opens ? _("▲ opens") : _("▼ closes"), text);
		g_hash_table_add(listed,
				 arena_printf(arena, "%d%s", change->permission.deny, text));
	}
	LIST_EACH(permission, held) {
		g_autofree char *text = permission_describe(permission);
		if (g_hash_table_add(listed, arena_printf(arena, "%d%s", permission->deny, text)))
			write_permission(pane, ROLE_MUTED,
					 permission->deny ? _("✗ denies") : _("✓ allows"), text);
	}
	if (g_hash_table_size(listed) == 0)
		pane_printf(pane, ROLE_MUTED, "%s\n", _("These kits allow no host."));
}

static void write_source_line(Pane *pane, const Diagnostic *diagnostic)
{
	g_autofree char *line = g_utf8_make_valid(diagnostic->source_line, -1);
	const long column = MIN((long)diagnostic->column - 1, g_utf8_strlen(line, -1));
	const char *start = g_utf8_offset_to_pointer(line, MAX(column, 0));
	const char *end = *start ? g_utf8_next_char(start) : start;

	pane_printf(pane, ROLE_MUTED, "%4u │ ", diagnostic->line);
	pane_hang(pane);
	const char *shown = MIN(line + strspn(line, " "), start);
	write_with_mark(pane, ROLE_TEXT, shown, (size_t)(start - shown), (size_t)(end - shown));
	pane_write(pane, ROLE_TEXT, "\n");
}

void kit_text_diagnostics(Pane *pane, const Diagnostics *diagnostics)
{
	LIST_EACH(diagnostic, diagnostics->list) {
		const bool fatal = diagnostic->level == DIAGNOSTIC_ERROR;
		const Role role = fatal ? ROLE_BAD : ROLE_WARNING;
		g_autofree char *text = diagnostic_format(diagnostic);

		pane_write(pane, role, fatal ? "✗ " : "! ");
		pane_hang(pane);
		pane_printf(pane, role, "%s\n", text);
		if (diagnostic->source_line)
			write_source_line(pane, diagnostic);
	}
}
