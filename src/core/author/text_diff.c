#include "core/author/text_diff.h"

#include <string.h>

#include "base/libgit2.h"
#include "base/text.h"

static void add_line(PlanDiff *diff, DiffKind kind, const char *text, size_t length)
{
	g_autofree char *line = g_strchomp(g_strndup(text, length));
	g_autofree char *clean = text_clean(line);

	*arena_append(diff->arena, &diff->lines) =
		(DiffLine){ kind, arena_strdup(diff->arena, clean), .path = "", .shown = true };
	diff->changed_lines += kind != DIFF_SAME;
}

static int on_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		   const git_diff_line *line, void *diff)
{
	if (line->origin == GIT_DIFF_LINE_CONTEXT)
		add_line(diff, DIFF_SAME, line->content, line->content_len);
	else if (line->origin == GIT_DIFF_LINE_ADDITION)
		add_line(diff, DIFF_ADDED, line->content, line->content_len);
	else if (line->origin == GIT_DIFF_LINE_DELETION)
		add_line(diff, DIFF_REMOVED, line->content, line->content_len);
	return 0;
}

bool text_diff_fill(PlanDiff *diff, const char *before, const char *after, GError **error)
{
	const git_diff_options options = {
		.version = GIT_DIFF_OPTIONS_VERSION,
		.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_PATIENCE | GIT_DIFF_IGNORE_WHITESPACE_EOL,
		.context_lines = (uint32_t)strlen(before),
	};

	memset(&diff->lines, 0, sizeof diff->lines);
	diff->changed_lines = 0;
	git_libgit2_init();
	if (git_diff_buffers(before, strlen(before), NULL, after, strlen(after), NULL, &options,
			     NULL, NULL, NULL, on_line, diff) != 0)
		return error_set(error, ERROR_FAILED, _("cannot compare the texts"));

	/* Texts that are the same have no hunk, and so have given no line. */
	g_auto(GStrv) lines = g_strsplit(diff->lines.count == 0 ? after : "", "\n", -1);
	for (char **line = lines; *line; line++)
		add_line(diff, DIFF_SAME, *line, strlen(*line));
	return true;
}
