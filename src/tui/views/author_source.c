#include "tui/views/author_source.h"

#include <string.h>

#include "core/author/validate.h"
#include "core/kit/edit/span.h"
#include "core/kit/effective.h"
#include "core/source/directory.h"
#include "core/source/source.h"

enum {
	CONTEXT_LINES = 2, /* kept in sight around the marked one */
};

typedef struct {
	AuthorSource *loaded;
	GString *text;
} Emission;

static void add_line(const char *line, const YamlNode *node, void *data)
{
	const Emission *emission = data;
	AuthorSource *loaded = emission->loaded;
	const Origin *origin = node->tag;
	const bool own = origin && g_strcmp0(origin->kit, loaded->kit->source.handle) == 0;

	g_string_append_printf(emission->text, "%s\n", line);
	*arena_append(loaded->arena, &loaded->origins) = own ? origin->line : 0;
}

static void read_effective(AuthorSource *loaded)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();

	g_ptr_array_add(kits, loaded->kit);
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_PREVIEW, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	if (!plan)
		return;
	yaml_emit(plan_effective(plan, loaded->arena), add_line, &(Emission){ loaded, text });
	loaded->effective = arena_strdup(loaded->arena, text->str);
}

AuthorSource *author_source_load(const char *reference)
{
	Arena *arena = arena_new();
	AuthorSource *loaded = arena_make(arena, AuthorSource);

	*loaded = (AuthorSource){ arena, .diagnostics = diagnostics_new() };
	if (!directory_read_kit(arena_strdup(arena, reference), arena, &loaded->source, NULL))
		loaded->source = (KitSource){ 0 };
	if (!g_file_test(reference, G_FILE_TEST_EXISTS))
		return loaded;
	validate_kit(reference, &(ValidateOptions){ 0 }, NULL, loaded->diagnostics, NULL);
	loaded->kit = source_load(reference, NULL, NULL, NULL);
	if (loaded->kit) {
		loaded->entries = entries_of(loaded->kit, arena);
		read_effective(loaded);
	}
	return loaded;
}

void author_source_free(AuthorSource *source)
{
	g_clear_pointer(&source->kit, kit_free);
	diagnostics_free(source->diagnostics);
	arena_free(source->arena);
}

const Diagnostic *author_source_fault(const AuthorSource *source)
{
	LIST_EACH(diagnostic, source->diagnostics->list)
		if (diagnostic->level == DIAGNOSTIC_ERROR || source->diagnostics->error_count == 0)
			return diagnostic;
	return NULL;
}

static void paint_spans(guint8 *roles, const Span *span, Role role)
{
	if (span->text)
		memset(roles + span->start, role, span->end - span->start);
	for (size_t i = 0; i < span->children.count; i++)
		paint_spans(roles, &span->children.items[i],
			    span->kind == SPAN_MAP && i % 2 == 0 ? ROLE_KEY : ROLE_TEXT);
}

/* A role for each byte. What is neither key nor value, such as a comment, is muted. */
static guint8 *paint(const char *text)
{
	g_autoptr(Arena) arena = arena_new();
	const bool parses = yaml_parse(arena, text, &(YamlMark){ 0 }, NULL) != NULL;
	guint8 *roles = memset(g_malloc(strlen(text) + 1), parses ? ROLE_MUTED : ROLE_TEXT,
			       strlen(text) + 1);

	if (parses)
		paint_spans(roles, span_parse(arena, text), ROLE_TEXT);
	for (const char *at = text, *end; (at = strstr(at, "${{")) && (end = strstr(at, "}}"));
	     at = end)
		memset(roles + (at - text), ROLE_WARNING, (size_t)(end - at) + 2);
	return roles;
}

static void show_yaml(Pane *pane, const char *text, const Diagnostics *numbered, unsigned current)
{
	g_autofree guint8 *roles = paint(text);

	for (size_t at = 0, line = 1; text[at]; line++) {
		const size_t end = span_line_end(text, at);
		const char *mark = line == current ? "▸" : " ";
		Role gutter = line == current ? ROLE_ACCENT : ROLE_MUTED;
		for (size_t i = 0; numbered && i < numbered->list.count; i++) {
			const Diagnostic *diagnostic = &numbered->list.items[i];
			if (diagnostic->line == line && gutter != ROLE_BAD) {
				gutter = diagnostic->level == DIAGNOSTIC_ERROR ? ROLE_BAD
									       : ROLE_WARNING;
				mark = gutter == ROLE_BAD ? "✗" : "!";
			}
		}
		if (current > 0 && line == MAX(current, CONTEXT_LINES + 1) - CONTEXT_LINES)
			pane_reveal_start(pane);
		if (numbered)
			pane_printf(pane, gutter, "%3zu", line);
		pane_write(pane, gutter, mark);
		const size_t indent = strspn(text + at, " ");
		pane_printf(pane, ROLE_TEXT, "%*s", (int)indent, "");
		at += indent;
		pane_hang(pane);
		for (size_t stop = at; at < end; at = stop) {
			while (stop < end && roles[stop] == roles[at])
				stop++;
			pane_printf(pane, roles[at], "%.*s", (int)(stop - at), text + at);
		}
		pane_write(pane, ROLE_TEXT, "\n");
		at += g_str_has_prefix(text + at, "\r\n") ? 2 : text[at] != '\0';
		if (current > 0 && line >= current && line <= current + CONTEXT_LINES)
			pane_reveal_end(pane);
	}
}

void author_source_show(Pane *pane, const AuthorSource *source, unsigned line)
{
	show_yaml(pane, source->source.text ? source->source.text : "", source->diagnostics, line);
}

void author_source_show_effective(Pane *pane, const AuthorSource *source, unsigned line)
{
	unsigned shown = 0;

	for (size_t i = source->origins.count; line > 0 && i > 0; i--)
		shown = source->origins.items[i - 1] == line ? (unsigned)i : shown;
	if (source->effective)
		show_yaml(pane, source->effective, NULL, shown);
	else
		pane_printf(pane, ROLE_MUTED, "%s\n",
			    _("There is none until the errors are mended."));
}
