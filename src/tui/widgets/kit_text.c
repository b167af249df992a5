#include "tui/widgets/kit_text.h"

#include <string.h>

#include "base/text.h"

enum {
	ACCESS_LABEL_WIDTH = 9,
};

void kit_text_yaml(Pane *pane, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		const size_t indent = strspn(*line, " -");
		const char *rest = *line + indent;
		const size_t word = strcspn(rest, " \"'");
		const int key = word > 0 && rest[word - 1] == ':' ? (int)word : 0;

		pane_printf(pane, ROLE_MUTED, "%.*s", (int)indent, *line);
		pane_hang(pane);
		pane_printf(pane, ROLE_MUTED, "%.*s", key, rest);
		pane_printf(pane, ROLE_TEXT, "%s\n", rest + key);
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
	pane_write_with_mark(pane, ROLE_TEXT, shown, (size_t)(start - shown),
			     (size_t)(end - shown));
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
