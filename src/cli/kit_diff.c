#include "cli/kit_diff.h"

#include <string.h>

#include "cli/output.h"
#include "core/kit/explain.h"

static void print_lines(const PlanDiff *diff)
{
	static const char signs[] = { [DIFF_SAME] = ' ', [DIFF_REMOVED] = '-', [DIFF_ADDED] = '+' };
	const DiffLine *last = NULL;

	LIST_EACH(line, diff->lines) {
		if (!line->shown)
			continue;
		const bool blamed = line->kind == DIFF_ADDED && line->argument;
		if (last && last + 1 < line && g_str_equal(line[-1].path, line->path))
			output_line("  %*s…", (int)strspn(line->text, " "), "");
		output_line("%c %s%s%s", signs[line->kind], line->text, blamed ? "   ◀ " : "",
			    blamed ? line->argument : "");
		last = line;
	}
}

static void add_change(Table *table, const PermissionChange *change)
{
	const Permission *permission = &change->permission;
	const char *cause = change->opens ? _("no longer denied") : _("now denied");
	g_autofree char *text = permission_describe(permission);
	g_autofree char *origin = origin_describe(&permission->origin);
	g_autofree char *cell =
		permission->deny ? g_strdup_printf("%s: %s", text, cause) : g_strdup(text);

	table_add(table, change->opens ? _("▲ opens") : _("▼ closes"), cell, origin);
}

void kit_diff_print(const PlanDiff *diff)
{
	g_autoptr(Table) table = table_new(3);

	if (plan_diff_is_empty(diff)) {
		output_line("%s", _("No differences."));
		return;
	}
	print_lines(diff);
	output_line("\n%s", diff->access.count > 0 ? _("Access") : _("Access does not change."));
	LIST_EACH(change, diff->access)
		add_change(table, change);
	table_print(table, 2);
}
