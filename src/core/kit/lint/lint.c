#include "core/kit/lint/lint.h"

#include <string.h>

#include "core/kit/lint/linter.h"

static bool is_after(YamlMark a, YamlMark b)
{
	return a.line != b.line ? a.line > b.line : a.column > b.column;
}

/* The path of the last node that starts at or before @mark. */
static char *path_at(const YamlNode *node, YamlMark mark)
{
	GString *path = g_string_new(NULL);

	while (node->children.count > 0 && !is_after(node->start, mark)) {
		const YamlNode *const *children = node->children.items;
		const size_t step = node->kind == YAML_MAP ? 2 : 1;
		size_t best = 0;
		for (size_t i = step; i < node->children.count; i += step)
			if (!is_after(children[i]->start, mark) &&
			    is_after(children[i]->start, children[best]->start))
				best = i;
		if (node->kind == YAML_MAP)
			g_string_append_printf(path, "%s%s", path->len > 0 ? "." : "",
					       children[best]->text);
		else
			g_string_append_printf(path, "[%zu]", best);
		node = children[best + step - 1];
	}
	return g_string_free(path, FALSE);
}

bool linter_is_full(const Linter *linter)
{
	return linter->diagnostics->warning_count >= DIAGNOSTICS_LIMIT;
}

static void report(const Linter *linter, const char *file, const char *text, YamlMark mark,
		   const char *path, const char *message)
{
	LIST_EACH(known, linter->diagnostics->list)
		if (known->line == mark.line && known->column == mark.column &&
		    g_str_equal(known->file, file) && g_str_equal(known->message, message))
			return;
	diagnostics_add(
		linter->diagnostics,
		&(Diagnostic){ DIAGNOSTIC_WARNING, file, mark.line, mark.column, path, message },
		text);
}

void linter_warn(const Linter *linter, YamlMark mark, char *message)
{
	const KitSource *source = &linter->kit->source;

	if (!linter_is_full(linter)) {
		g_autofree char *path = path_at(linter->kit->root, mark);
		report(linter, source->file, source->text, mark, path, message);
	}
	g_free(message);
}

void linter_warn_at_origin(const Linter *linter, const Origin *origin, char *message)
{
	if (g_strcmp0(origin->kit, linter->kit->source.handle) == 0)
		linter_warn(linter, (YamlMark){ origin->line, origin->column }, message);
	else
		g_free(message);
}

static const char *position_of(const char *text, YamlMark mark)
{
	for (unsigned line = 1; line < mark.line && strchr(text, '\n'); line++)
		text = strchr(text, '\n') + 1;
	for (unsigned column = 1; column < mark.column && *text; column++)
		text = g_utf8_find_next_char(text, NULL);
	return text;
}

/* A scalar's openers come in the same order in its source, whatever its quoting and folding. */
static YamlMark mark_of(const char *source, const Passage *passage, const Mention *mention)
{
	const YamlMark start = passage->node->start;
	const char *from = position_of(source, start);
	const char *written = strstr(from, "${{");

	for (const char *opener = strstr(passage->text, "${{"); written && opener < mention->start;
	     opener = strstr(opener + 1, "${{"))
		written = strstr(written + 1, "${{");
	return written ? yaml_advance(start, from, written) : start;
}

void linter_warn_at_mention(const Linter *linter, const Passage *passage, const Mention *mention,
			    char *message)
{
	const KitSource *source = &linter->kit->source;

	if (passage->node && !linter_is_full(linter)) {
		linter_warn(linter, mark_of(source->text, passage, mention), message);
		return;
	}
	if (!linter_is_full(linter)) {
		g_autofree char *directory = g_path_get_dirname(source->file);
		g_autofree char *file = g_build_filename(directory, passage->shipped->path, NULL);
		report(linter, file, passage->text,
		       yaml_advance((YamlMark){ 1, 1 }, passage->text, mention->start), NULL,
		       message);
	}
	g_free(message);
}

Plan *linter_plan(const Linter *linter, const KitValues *values, GError **error)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();

	g_ptr_array_add(kits, (void *)linter->kit);
	return plan_new(kits, values, PLAN_PREVIEW, error);
}

void kit_lint(const Kit *kit, Diagnostics *diagnostics)
{
	g_autoptr(Arena) arena = arena_new();
	Linter linter = { kit, NULL, arena, diagnostics };
	g_autoptr(Plan) plan = linter_plan(&linter, NULL, NULL);

	linter.plan = plan;
	linter_find_passages(&linter);
	lint_arguments(&linter);
	lint_expansions(&linter);
	lint_pins(&linter);
	if (plan)
		lint_network(&linter);
}
