#include "tui/views/sandbox_detail.h"

#include "base/text.h"
#include "core/kit/effective.h"
#include "core/policy/log_search.h"
#include "core/policy/mode.h"
#include "core/policy/rules.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/workspace.h"
#include "core/supervisor/hook_log.h"
#include "core/workspace/changes.h"
#include "core/workspace/hazards.h"
#include "core/workspace/setup.h"
#include "tui/views/decision.h"
#include "tui/views/format.h"
#include "tui/widgets/kit_text.h"

enum {
	LABEL_WIDTH = 11,
	MOST_BLOCKS = 5,
	MOST_OUTPUT_LINES = 200, /* of each hook */
	MOST_FILES = 500,
	MOST_PATCH_SIZE = 256 * 1024,
};

static void write_field(Pane *pane, const char *label, const char *value)
{
	pane_field(pane, label, LABEL_WIDTH, ROLE_TEXT, value);
}

/* Takes @hazards. */
static void write_hazards(Pane *pane, const Sandbox *sandbox, char **hazards)
{
	g_autofree char *warning = hazards_explain(sandbox, hazards);
	if (warning)
		pane_printf(pane, ROLE_BAD, _("! Warning: %s\n"), warning);
	g_strfreev(hazards);
}

static void write_record(Pane *pane, const Sandbox *sandbox)
{
	g_autofree char *kits = g_strjoinv(" + ", sandbox->kits);

	write_field(pane, _("Kits"), kits);
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		g_autofree char *spec = workspace_format(&sandbox->workspaces[i]);
		g_autofree char *path = format_path(spec);
		write_field(pane, i == 0 ? _("Workspace") : "", path);
	}
	g_autofree char *setup = setup_describe(sandbox);
	if (setup)
		write_field(pane, _("Git"), setup);
	for (size_t i = 0; i < sandbox->port_count; i++) {
		g_autofree char *port = port_format(&sandbox->ports[i]);
		write_field(pane, i == 0 ? _("Ports") : "", port);
	}
}

static void write_machine(Pane *pane, const Sandbox *sandbox)
{
	g_autofree char *memory = format_size(sandbox->memory);
	g_autofree char *created = format_date(sandbox->created_at);
	PolicyMode mode;

	pane_label(pane, _("Machine"), LABEL_WIDTH);
	pane_printf(pane, ROLE_TEXT, "%s · ", sandbox->backend);
	pane_printf(pane, ROLE_TEXT,
		    g_dngettext(GETTEXT_PACKAGE, "%u CPU", "%u CPUs", sandbox->cpus),
		    sandbox->cpus);
	pane_printf(pane, ROLE_TEXT, " · %s\n", memory);
	write_field(pane, _("Created"), created);
	if (policy_mode_get(sandbox, &mode, NULL) && mode.ask)
		write_field(pane, _("Ask mode"),
			    _("on: a request that no rule matches waits for you"));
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

static void write_blocks(Pane *pane, const Sandbox *sandbox, Job *job)
{
	const LogSearch search = { sandbox->name, "verdict:blocked", true, .limit = MOST_BLOCKS };
	g_autoptr(GError) error = NULL;
	g_autoptr(GHashTable) ends = log_ends_new();
	g_autoptr(GPtrArray) hits = log_search(&search, ends, job, &error);

	pane_failure(pane, error);
	for (size_t i = hits ? hits->len : 0; i-- > 0;) {
		const LogHit *hit = hits->pdata[i];
		g_autofree char *destination = decision_destination(&hit->event->subject);
		g_autofree char *cause = decision_cause(&hit->event->subject);
		g_autofree char *time = format_time(hit->event->time);
		pane_label(pane, i + 1 == hits->len ? _("Blocked") : "", LABEL_WIDTH);
		pane_write(pane, ROLE_BAD, "✗ ");
		pane_write(pane, ROLE_TEXT, destination);
		pane_printf(pane, ROLE_MUTED, "  ×%" G_GINT64_FORMAT "  %s  %s\n", hit->count, time,
			    cause);
	}
}

static void write_rules(Pane *pane, const Sandbox *sandbox)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) rules = rules_load(sandbox, &error);

	pane_failure(pane, error);
	if (rules && rules->len == 0)
		write_field(pane, _("Rules"), _("none, so every host is blocked"));
	for (size_t i = 0; rules && i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		const bool allows = rule->action == RULE_ALLOW;
		g_autofree char *origin = g_path_get_basename(rule->origin);

		pane_label(pane, i == 0 ? _("Rules") : "", LABEL_WIDTH);
		pane_printf(pane,
			    rule->inactive ? ROLE_MUTED
			    : allows	   ? ROLE_GOOD
					   : ROLE_BAD,
			    "%s ",
			    rule->inactive ? _("off")
			    : allows	   ? _("allow")
					   : _("deny"));
		pane_write(pane, ROLE_TEXT, rule->text);
		if (rule->kit && rule->phase == POLICY_INSTALL)
			pane_printf(pane, ROLE_MUTED, " %s", _("(install)"));
		pane_printf(pane, ROLE_MUTED, "  %s\n", origin);
	}
}

static void write_hook(Pane *pane, const HookRecord *hook)
{
	static const struct {
		Role role;
		const char *label;
	} looks[] = {
		[HOOK_PENDING] = { ROLE_MUTED, N_("○ pending") },
		[HOOK_RUNNING] = { ROLE_WARNING, N_("● running") },
		[HOOK_SUCCEEDED] = { ROLE_GOOD, N_("✓ passed") },
		[HOOK_FAILED] = { ROLE_BAD, N_("✗ failed") },
		[HOOK_SKIPPED] = { ROLE_MUTED, N_("○ skipped") },
		[HOOK_STOPPED] = { ROLE_MUTED, N_("○ stopped") },
	};
	g_autofree char *duration = format_duration(hook->duration);

	pane_printf(pane, looks[hook->state].role, "%s  ", _(looks[hook->state].label));
	pane_hang(pane);
	pane_write(pane, ROLE_TEXT, hook->title);
	pane_printf(pane, ROLE_MUTED, "  %s · %s",
		    hook->phase == KIT_PHASE_INSTALL ? _("install") : _("startup"), hook->origin);
	if (hook->duration > 0)
		pane_printf(pane, ROLE_MUTED, " · %s", duration);
	if (hook->exit_code > 0)
		pane_printf(pane, ROLE_BAD, _(" · exit code %d"), hook->exit_code);
	pane_write(pane, ROLE_TEXT, "\n");
}

static void write_overview(Pane *pane, const Sandbox *sandbox, Job *job)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, &error);
	g_autoptr(GPtrArray) hooks = hook_log_read(sandbox->directory);

	write_hazards(pane, sandbox, hazards_recall(sandbox));
	for (size_t i = 0; i < hooks->len; i++)
		if (((HookRecord *)hooks->pdata[i])->state == HOOK_FAILED)
			write_hook(pane, hooks->pdata[i]);
	write_record(pane, sandbox);
	pane_failure(pane, error);
	if (plan)
		write_arguments(pane, plan);
	write_blocks(pane, sandbox, job);
	write_machine(pane, sandbox);
	write_rules(pane, sandbox);
}

static void write_hooks(Pane *pane, const Sandbox *sandbox, Job *job)
{
	g_autoptr(GPtrArray) hooks = hook_log_read(sandbox->directory);

	if (hooks->len == 0)
		pane_write(pane, ROLE_MUTED, _("Its kits have no hooks."));
	for (size_t i = 0; i < hooks->len; i++) {
		g_autofree char *output = hook_log_output(sandbox->directory, hooks->pdata[i]);
		g_autofree char *tail = text_last_lines(output, MOST_OUTPUT_LINES);
		g_auto(GStrv) lines = g_strsplit(tail, "\n", -1);

		write_hook(pane, hooks->pdata[i]);
		for (char **line = lines; *line; line++) {
			pane_write(pane, ROLE_BORDER, "  │ ");
			pane_hang(pane);
			pane_printf(pane, ROLE_TEXT, "%s\n", *line);
		}
	}
}

static void write_patch(Pane *pane, const char *directory, const char *base, Job *job)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) patch = workspace_patch(directory, base, job, &error);

	pane_failure(pane, error);
	if (!patch)
		return;
	const bool cut = patch->len > MOST_PATCH_SIZE;
	/* A NUL in a file must not hide the files after it. */
	g_autofree char *text =
		g_utf8_make_valid(patch->str, (gssize)MIN(patch->len, MOST_PATCH_SIZE));
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, "diff "))
			pane_heading(pane, *line);
		else
			pane_printf(pane,
				    **line == '+'   ? ROLE_ADDED
				    : **line == '-' ? ROLE_REMOVED
						    : ROLE_MUTED,
				    "%s\n", *line);
	}
	if (cut)
		pane_printf(pane, ROLE_WARNING, "%s\n",
			    _("! The rest of the patch is too long to show."));
}

static void write_workspace(Pane *pane, const Sandbox *sandbox, size_t index, Job *job)
{
	g_autofree char *directory = setup_directory(sandbox, index);
	g_autofree char *base = setup_base(sandbox, index);
	g_autoptr(GError) error = NULL;
	g_autoptr(WorkspaceChanges) changes = workspace_changes(directory, base, job, &error);
	g_autofree char *path = format_path(sandbox->setup.mode == WORKSPACE_CLONE
						    ? sandbox->workspaces[index].source
						    : directory);

	pane_heading(pane, path);
	if (error_is(error, ERROR_NOT_FOUND))
		pane_printf(pane, ROLE_MUTED, "%s\n", _("This is not a git checkout."));
	else
		pane_failure(pane, error);
	if (!changes)
		return;
	const size_t count = changes->files.count;
	pane_printf(pane, ROLE_MUTED, "%s · ",
		    changes->branch ? changes->branch : _("no commit yet"));
	pane_printf(pane, ROLE_MUTED,
		    g_dngettext(GETTEXT_PACKAGE, "%zu change", "%zu changes", count), count);
	for (size_t i = 0; i < MIN(count, MOST_FILES); i++) {
		const WorkspaceChange *change = &changes->files.items[i];
		g_autofree char *name = text_clean(change->path);
		pane_printf(pane, change->status == 'D' ? ROLE_REMOVED : ROLE_ADDED, "\n%c ",
			    change->status);
		pane_write(pane, ROLE_TEXT, name);
	}
	pane_write(pane, ROLE_MUTED, count > MOST_FILES ? "\n…\n" : "\n");
	if (count > 0)
		write_patch(pane, directory, base, job);
}

static void write_changes(Pane *pane, const Sandbox *sandbox, Job *job)
{
	if (sandbox->workspace_count == 0)
		pane_write(pane, ROLE_MUTED, _("It has no workspace."));
	write_hazards(pane, sandbox, hazards_find(sandbox, job));
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		write_workspace(pane, sandbox, i, job);
}

static void write_descriptor(Pane *pane, const Sandbox *sandbox, Job *job)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, &error);
	g_autofree char *descriptor = plan ? plan_effective_yaml(plan) : NULL;

	pane_failure(pane, error);
	if (descriptor)
		kit_text_yaml(pane, descriptor);
}

static const struct {
	const char *name;
	void (*write)(Pane *pane, const Sandbox *sandbox, Job *job);
	const char *command; /* before the sandbox's name */
} pages[PAGES] = {
	[PAGE_OVERVIEW] = { N_("Overview"), write_overview, PACKAGE " run --name" },
	[PAGE_HOOKS] = { N_("Hooks"), write_hooks, PACKAGE " logs" },
	[PAGE_CHANGES] = { N_("Changes"), write_changes, PACKAGE " diff" },
	[PAGE_DESCRIPTOR] = { N_("Descriptor"), write_descriptor, PACKAGE " run --name" },
};

const char *sandbox_detail_page_name(DetailPage page)
{
	return _(pages[page].name);
}

char *sandbox_detail_command(const Sandbox *sandbox, DetailPage page)
{
	return pages[page].command ? g_strconcat(pages[page].command, " ", sandbox->name, NULL)
				   : NULL;
}

void sandbox_detail_write(Pane *pane, const Sandbox *sandbox, DetailPage page, Job *job)
{
	pages[page].write(pane, sandbox, job);
}
