#include "core/kit/diagnostics.h"

#include <string.h>

#include "base/text.h"

enum {
	SOURCE_LINE_LIMIT = 1000,
};

Diagnostics *diagnostics_new(void)
{
	Diagnostics *diagnostics = g_new0(Diagnostics, 1);
	diagnostics->arena = arena_new();
	return diagnostics;
}

void diagnostics_free(Diagnostics *diagnostics)
{
	if (diagnostics)
		arena_free(diagnostics->arena);
	g_free(diagnostics);
}

static const char *copy_line(Arena *arena, const char *text, unsigned number)
{
	for (unsigned line = 1; text && line < number; line++) {
		text = strchr(text, '\n');
		text = text ? text + 1 : NULL;
	}
	if (!text || number == 0)
		return NULL;
	const size_t length = strcspn(text, "\r\n");
	return length <= SOURCE_LINE_LIMIT ? arena_strndup(arena, text, length) : NULL;
}

static bool comes_after(const Diagnostic *a, const Diagnostic *b)
{
	return a->line != b->line ? a->line > b->line : a->column > b->column;
}

void diagnostics_add(Diagnostics *diagnostics, const Diagnostic *diagnostic, const char *text)
{
	Arena *arena = diagnostics->arena;
	size_t *count = diagnostic->level == DIAGNOSTIC_ERROR ? &diagnostics->error_count
							      : &diagnostics->warning_count;
	if (++*count > DIAGNOSTICS_LIMIT)
		return;

	Diagnostic *slot = arena_append(arena, &diagnostics->list);
	for (; slot > diagnostics->list.items && comes_after(slot - 1, diagnostic); slot--)
		*slot = slot[-1];
	*slot = *diagnostic;
	slot->file = arena_strdup(arena, diagnostic->file);
	slot->path = arena_strdup(arena, diagnostic->path ? diagnostic->path : "");
	slot->message = arena_strdup(arena, diagnostic->message);
	slot->source_line = copy_line(arena, text, diagnostic->line);

	/* It comes with text copied from a web page, and cannot be told from a space by eye. */
	if (slot->source_line && strstr(slot->source_line, "\u00a0"))
		slot->message = arena_printf(
			arena, _("%s (this line has a no-break space, which YAML takes for text)"),
			slot->message);
}

char *diagnostic_format(const Diagnostic *diagnostic)
{
	g_autoptr(GString) text = g_string_new(diagnostic->file);

	if (diagnostic->line > 0)
		g_string_append_printf(text, ":%u:%u", diagnostic->line, diagnostic->column);
	if (*diagnostic->path)
		g_string_append_printf(text, ": %s", diagnostic->path);
	g_string_append_printf(text, ": %s", diagnostic->message);
	return text_clean(text->str);
}

bool diagnostics_check(const Diagnostics *diagnostics, GError **error)
{
	if (diagnostics->error_count == 0)
		return true;

	g_autoptr(GString) text = g_string_new(NULL);
	LIST_EACH(diagnostic, diagnostics->list) {
		if (diagnostic->level != DIAGNOSTIC_ERROR)
			continue;
		g_autofree char *line = diagnostic_format(diagnostic);
		g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", line);
	}
	return error_set(error, ERROR_INVALID, "%s", text->str);
}
