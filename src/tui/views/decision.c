#include "tui/views/decision.h"

#include "core/match/host.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/format.h"
#include "tui/widgets/dialog.h"

enum {
	LABEL_WIDTH = 10,
};

typedef struct {
	View *view;
	char *sandbox; /* NULL for all */
	RuleAction action;
	char *pattern;
	bool lifts; /* the deny rule for the same pattern and scope goes first */
} Change;

char *decision_destination(const LogSubject *subject)
{
	char *pattern = log_subject_pattern(subject);
	return pattern ? pattern : g_strdup(_("(no host)"));
}

char *decision_cause(const LogSubject *subject)
{
	static const char *const causes[REASONS] = {
		[REASON_NO_RULE] = N_("no rule"),
		[REASON_PRIVATE_ADDRESS] = N_("private address"),
		[REASON_BAD_REQUEST] = N_("bad request"),
		[REASON_LIMIT] = N_("over a limit"),
	};

	if (causes[subject->reason])
		return g_strdup(_(causes[subject->reason]));
	if (g_str_equal(subject->origin, "global"))
		return g_strdup(_("global rule"));
	if (g_str_equal(subject->origin, "sandbox"))
		return g_strdup(_("sandbox rule"));
	return g_path_get_basename(subject->origin);
}

char *decision_allow_command(const LogSubject *subject)
{
	g_autofree char *pattern = log_subject_remedy(subject);
	return pattern ? rules_command(subject->sandbox, RULE_ALLOW, pattern) : NULL;
}

static void write_field(Pane *pane, const char *label, Role role, const char *value)
{
	if (!*value)
		return;
	pane_label(pane, label, LABEL_WIDTH);
	pane_printf(pane, role, "%s\n", value);
}

static void write_request(Pane *pane, const LogEvent *event)
{
	if (*event->method) {
		pane_label(pane, _("Request"), LABEL_WIDTH);
		pane_printf(pane, ROLE_TEXT, "%s %s", event->method, event->path);
		if (event->status)
			pane_printf(pane, ROLE_TEXT, " → %d", event->status);
		pane_write(pane, ROLE_TEXT, "\n");
	} else if (event->subject.verdict == VERDICT_ALLOWED) {
		write_field(pane, _("Request"), ROLE_TEXT, _("a tunnel, passed through unread"));
	}
	write_field(pane, _("Failure"), ROLE_WARNING, event->failure);
}

static void write_times(Pane *pane, const TrafficRow *row)
{
	g_autofree char *last = format_date(row->event->time);
	g_autofree char *first = format_time(row->first_seen);

	pane_label(pane, _("When"), LABEL_WIDTH);
	pane_write(pane, ROLE_TEXT, last);
	if (row->count > 1)
		pane_printf(pane, ROLE_MUTED, _(", %ld times since %s"), (long)row->count, first);
	pane_write(pane, ROLE_TEXT, "\n");
}

void decision_explain(Pane *pane, const TrafficRow *row)
{
	const LogSubject *subject = &row->event->subject;
	const bool allowed = subject->verdict == VERDICT_ALLOWED;
	g_autofree char *destination = decision_destination(subject);
	g_autofree char *remedy = decision_allow_command(subject);

	pane_printf(pane, allowed ? ROLE_GOOD : ROLE_BAD,
		    allowed ? _("✓ %s was allowed to reach %s") : _("✗ %s was blocked from %s"),
		    subject->sandbox, destination);
	pane_write(pane, ROLE_TEXT, "\n");
	write_field(pane, _("Because"), ROLE_TEXT, reason_describe(subject->reason));
	write_field(pane, _("Rule"), ROLE_ACCENT, subject->rule);
	write_field(pane, _("From"), ROLE_TEXT, subject->origin);
	write_field(pane, _("Address"), ROLE_TEXT, subject->address);
	write_field(pane, _("Phase"), ROLE_TEXT, policy_phase_names[subject->phase]);
	write_request(pane, row->event);
	write_times(pane, row);
	if (remedy)
		write_field(pane, _("To allow"), ROLE_KEY, remedy);
}

static void free_change(void *data)
{
	Change *change = data;
	g_free(change->sandbox);
	g_free(change->pattern);
	g_free(change);
}

static bool store(void *data, Job *job, GError **error)
{
	const Change *change = data;

	if (change->lifts) {
		g_autoptr(Rule) deny = rules_find_pattern(change->sandbox, change->pattern, error);
		if (!deny || !rules_remove(deny, error))
			return false;
	}
	g_autoptr(GPtrArray) rules =
		rules_add(change->sandbox, change->action,
			  (const char *const[]){ change->pattern, NULL }, error);
	return rules != NULL;
}

static void on_stored(void *view, void *data)
{
	const Change *change = data;
	const bool allowed = change->action == RULE_ALLOW;
	App *app = change->view->app;

	if (change->sandbox)
		app_say(app, ROLE_GOOD, allowed ? _("Allowed %s for %s.") : _("Denied %s for %s."),
			change->pattern, change->sandbox);
	else
		app_say(app, ROLE_GOOD,
			allowed ? _("Allowed %s for every sandbox.")
				: _("Denied %s for every sandbox."),
			change->pattern);
}

static void on_answer(void *data, bool yes)
{
	static const TaskOps ops = { store, .done = on_stored, .free = free_change };
	Change *asked = data;

	if (!yes)
		return;
	Change *change = g_memdup2(asked, sizeof *asked);
	asked->sandbox = asked->pattern = NULL;
	task_start(change->view, &ops, change, _("Changing the rules"));
}

static bool is_private(const char *text)
{
	HostPattern pattern;
	return host_pattern_parse(&pattern, text, NULL) && host_pattern_is_private(&pattern);
}

/* What to ask before @change, or NULL. */
static char *doubt(const Change *change)
{
	if (change->action == RULE_ALLOW && is_private(change->pattern))
		return g_strdup_printf(
			_("%s is on this machine or its private network, where services "
			  "often trust whoever can connect. Allow it?"),
			change->pattern);
	if (change->lifts)
		return g_strdup_printf(_("Remove your deny rule for %s, and allow it?"),
				       change->pattern);
	return NULL;
}

static void propose(Change *change)
{
	g_autofree char *question = doubt(change);

	if (question) {
		dialog_confirm(change->view->app,
			       &(Confirmation){ _("Allow"), question, NULL, on_answer, change,
						free_change });
	} else {
		on_answer(change, true);
		free_change(change);
	}
}

/* Whether the user blocked exactly this destination, in this scope. */
static bool is_own_deny(const LogSubject *subject, bool everywhere)
{
	g_autofree char *exact = log_subject_pattern(subject);
	return subject->reason == REASON_DENY_RULE && g_strcmp0(subject->rule, exact) == 0 &&
	       g_str_equal(subject->origin, everywhere ? "global" : "sandbox");
}

void decision_reverse(View *view, const LogSubject *subject, RuleAction action, bool everywhere)
{
	const bool lifts = action == RULE_ALLOW && is_own_deny(subject, everywhere);
	char *pattern = action == RULE_DENY || lifts ? log_subject_pattern(subject)
						     : log_subject_remedy(subject);

	if (pattern) {
		const Change change = { view, everywhere ? NULL : g_strdup(subject->sandbox),
					action, pattern, lifts };
		propose(g_memdup2(&change, sizeof change));
	} else if (subject->reason == REASON_DENY_RULE) {
		app_say(view->app, ROLE_WARNING, _("The deny rule %s (%s) beats any allow."),
			subject->rule, subject->origin);
	} else {
		app_say(view->app, ROLE_WARNING, _("No new rule would change this: %s"),
			reason_describe(subject->reason));
	}
}
