#include "cli/diagnostic.h"

#include "base/text.h"
#include "cli/output.h"

void diagnostic_print(const Diagnostic *diagnostic)
{
	g_autofree char *text = diagnostic_format(diagnostic);

	output_note(diagnostic->level == DIAGNOSTIC_ERROR ? _("error: %s") : _("warning: %s"),
		    text);
	if (!diagnostic->source_line)
		return;

	g_autofree char *valid = g_utf8_make_valid(diagnostic->source_line, -1);
	g_autofree char *before = g_utf8_substring(
		valid, 0, MIN(g_utf8_strlen(valid, -1), (long)diagnostic->column - 1));
	g_autofree char *shown_before = text_clean(before);
	g_autofree char *shown = text_clean(valid);
	output_note("%5u | %s\n      | %*s^", diagnostic->line, shown, text_width(shown_before),
		    "");
}
