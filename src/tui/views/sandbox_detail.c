#include "tui/views/sandbox_detail.h"

#include "core/kit/effective.h"
#include "core/policy/log.h"
#include "core/policy/rules.h"
#include "core/sandbox/workspace.h"
#include "tui/views/format.h"

enum {
	LABEL_WIDTH = 11,
	MOST_BLOCKS = 5,
};

static void write_field(Pane *pane, const char *label, const char *value)
{
	pane_label(pane, label, LABEL_WIDTH);
	pane_printf(pane, ROLE_TEXT, "%s\n", value);
}

static void write_failure(Pane *pane, const GError *error)
{
	if (error)
		pane_printf(pane, ROLE_BAD, "✗ %s\n", error->message);
}

static void write_record(Pane *pane, const Sandbox *sandbox)
{
	g_autofree char *kits = g_strjoinv(" + ", sandbox->kits);
	g_autofree char *memory = format_size(sandbox->memory);
	g_autofree char *created = format_date(sandbox->created_at);

	write_field(pane, _("Kits"), kits);
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		g_autofree char *spec = workspace_format(&sandbox->workspaces[i]);
		g_autofree char *path = format_path(spec);
		write_field(pane, i == 0 ? _("Workspace") : "", path);
	}
	pane_label(pane, _("Machine"), LABEL_WIDTH);
	pane_printf(pane, ROLE_TEXT, "%s · ", sandbox->backend);
	pane_printf(pane, ROLE_TEXT,
		    g_dngettext(GETTEXT_PACKAGE, "%u CPU", "%u CPUs", sandbox->cpus),
		    sandbox->cpus);
	pane_printf(pane, ROLE_TEXT, " · %s\n", memory);
	write_field(pane, _("Created"), created);
}

static void write_arguments(Pane *pane, const Plan *plan)
{
	const char *label = _("Arguments");

	LIST_EACH(arg, plan->args) {
		if (!arg->value)
			continue;
		pane_label(pane, label, LABEL_WIDTH);
		pane_printf(pane, ROLE_MUTED, "%s.", arg->kit);
		pane_printf(pane, ROLE_TEXT, "%s=", arg->name);
		pane_write(pane, ROLE_ACCENT, arg->value);
		pane_printf(pane, ROLE_MUTED, " %s\n", arg->given ? "" : _("(default)"));
		label = "";
	}
}

static void write_blocks(Pane *pane, const Sandbox *sandbox)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) totals = log_totals(sandbox->name, &error);
	unsigned shown = 0;

	write_failure(pane, error);
	for (size_t i = 0; totals && i < totals->len && shown < MOST_BLOCKS; i++) {
		const LogTotal *total = totals->pdata[i];
		if (total->subject.verdict != VERDICT_BLOCKED)
			continue;
		g_autofree char *destination = log_subject_pattern(&total->subject);
		g_autofree char *time = format_time(total->last_seen);
		pane_label(pane, shown++ == 0 ? _("Blocked") : "", LABEL_WIDTH);
		pane_write(pane, ROLE_BAD, "✗ ");
		pane_write(pane, ROLE_TEXT, destination ? destination : _("a malformed request"));
		pane_printf(pane, ROLE_MUTED, "  ×%" G_GINT64_FORMAT "  %s\n", total->count, time);
	}
}

static void write_rules(Pane *pane, const Sandbox *sandbox)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) rules = rules_list(sandbox->name, &error);

	write_failure(pane, error);
	if (rules && rules->len == 0)
		write_field(pane, _("Rules"), _("none, so every host is blocked"));
	for (size_t i = 0; rules && i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		const bool allows = rule->action == RULE_ALLOW;
		g_autofree char *origin = g_path_get_basename(rule->origin);

		pane_label(pane, i == 0 ? _("Rules") : "", LABEL_WIDTH);
		pane_printf(pane, allows ? ROLE_GOOD : ROLE_BAD, "%s ",
			    allows ? _("allow") : _("deny"));
		pane_write(pane, ROLE_TEXT, rule->pattern);
		if (rule->kit && rule->phase == POLICY_INSTALL)
			pane_printf(pane, ROLE_MUTED, " %s", _("(install)"));
		pane_printf(pane, ROLE_MUTED, "  %s\n", origin);
	}
}

void sandbox_detail_write(Pane *pane, const Sandbox *sandbox)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, &error);

	write_record(pane, sandbox);
	write_failure(pane, error);
	if (plan)
		write_arguments(pane, plan);
	write_blocks(pane, sandbox);
	write_rules(pane, sandbox);
	if (plan) {
		g_autofree char *descriptor = plan_effective_yaml(plan);
		pane_heading(pane, _("Effective descriptor"));
		pane_write(pane, ROLE_MUTED, descriptor);
	}
}
