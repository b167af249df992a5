#include "core/author/report.h"

#include "base/text.h"

Report *report_new(void)
{
	Arena *arena = arena_new();
	Report *report = arena_make(arena, Report);

	report->arena = arena;
	return report;
}

void report_free(Report *report)
{
	g_clear_pointer(&report->patch, patch_free);
	arena_free(report->arena);
}

void report_add(Report *report, FindingLevel level, const char *check, const char *detail,
		const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	*arena_append(report->arena, &report->findings) =
		(Finding){ level, check, arena_strdup(report->arena, text),
			   detail && *detail ? arena_strdup(report->arena, detail) : NULL };
	report->failures += level == FINDING_FAIL;
}

const char *finding_mark(const Finding *finding)
{
	static const char *const marks[] = { "✓", "✗", "!" };
	return marks[finding->level];
}

json_t *report_to_json(const Report *report)
{
	static const char *const results[] = { "pass", "fail", "note" };
	json_t *findings = json_array();

	LIST_EACH(finding, report->findings)
		json_array_append_new(
			findings,
			json_pack("{ss ss so so*}", "result", results[finding->level], "check",
				  finding->check, "text", json_text(finding->text), "detail",
				  finding->detail ? json_text(finding->detail) : NULL));
	return json_pack("{sb so}", "passed", report->failures == 0, "findings", findings);
}

/* XML has no way to write control characters, or the last two of the basic plane. */
static void append_escaped(GString *out, const char *before, const char *text, const char *after)
{
	g_autofree char *clean = text_clean_lines(text ? text : "");
	g_autofree char *escaped = g_markup_escape_text(clean, -1);
	g_autoptr(GString) safe = g_string_new(escaped);

	g_string_replace(safe, "\xef\xbf\xbe", "", 0);
	g_string_replace(safe, "\xef\xbf\xbf", "", 0);
	g_string_append_printf(out, "%s%s%s", before, safe->str, after);
}

char *report_to_junit(const Report *report, const char *suite)
{
	GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");

	append_escaped(out, "  <testsuite name=\"", suite, "\"");
	g_string_append_printf(out, " tests=\"%zu\" failures=\"%u\" errors=\"0\">\n",
			       report->findings.count, report->failures);
	LIST_EACH(finding, report->findings) {
		append_escaped(out, "    <testcase classname=\"", finding->check, "\"");
		append_escaped(out, " name=\"", finding->text, "\">");
		if (finding->level == FINDING_FAIL) {
			append_escaped(out, "<failure message=\"", finding->text, "\">");
			append_escaped(out, "", finding->detail, "</failure>");
		}
		g_string_append(out, "</testcase>\n");
	}
	return g_string_free(g_string_append(out, "  </testsuite>\n</testsuites>\n"), FALSE);
}
