#include "tui/views/decision.h"

#include "tui/views/format.h"

enum {
	LABEL_WIDTH = 12,
};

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
		[REASON_NO_POLICY] = N_("unreadable rules"),
		[REASON_NEEDS_HTTP] = N_("not HTTP"),
		[REASON_AMBIGUOUS_PATH] = N_("ambiguous path"),
		[REASON_WRONG_NAME] = N_("wrong name"),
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
	pane_field(pane, label, LABEL_WIDTH, role, value);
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
	write_field(pane, _("Program"), ROLE_TEXT, event->program);
	if (event->credential != CREDENTIAL_NONE) {
		pane_label(pane, _("Credential"), LABEL_WIDTH);
		pane_printf(pane, ROLE_TEXT, "%s: %s\n", event->service,
			    credential_outcome_describe(event->credential));
	}
}

static void write_times(Pane *pane, const LogHit *hit)
{
	const LogEvent *event = hit->event;
	g_autofree char *last = format_date(event->time);
	g_autofree char *first = format_time(hit->first_seen);
	g_autofree char *sent = format_size((uint64_t)event->sent);
	g_autofree char *received = format_size((uint64_t)event->received);
	g_autofree char *duration = format_duration(event->duration);

	pane_label(pane, _("When"), LABEL_WIDTH);
	pane_printf(pane, ROLE_TEXT, "%s · %s", last, policy_phase_names[event->subject.phase]);
	if (hit->count > 1)
		pane_printf(pane, ROLE_MUTED, _(", %ld times since %s"), (long)hit->count, first);
	pane_write(pane, ROLE_TEXT, "\n");
	if (event->ended && event->subject.verdict == VERDICT_ALLOWED) {
		pane_label(pane, _("Traffic"), LABEL_WIDTH);
		pane_printf(pane, ROLE_TEXT, _("%s sent and %s received in %s"), sent, received,
			    duration);
		pane_write(pane, ROLE_TEXT, "\n");
	}
}

void decision_explain(Pane *pane, const LogHit *hit)
{
	const LogSubject *subject = &hit->event->subject;
	const bool allowed = subject->verdict == VERDICT_ALLOWED;
	g_autofree char *destination = decision_destination(subject);
	g_autofree char *remedy = decision_allow_command(subject);

	pane_printf(pane, allowed ? ROLE_GOOD : ROLE_BAD,
		    allowed ? _("✓ %s was allowed to reach %s") : _("✗ %s was blocked from %s"),
		    subject->sandbox, destination);
	pane_write(pane, ROLE_TEXT, "\n");
	write_request(pane, hit->event);
	write_times(pane, hit);
	write_field(pane, _("Address"), ROLE_TEXT, subject->address);
	write_field(pane, _("Because"), ROLE_TEXT, reason_describe(subject->reason));
	write_field(pane, _("Rule"), ROLE_ACCENT, subject->rule);
	write_field(pane, _("From"), ROLE_TEXT, subject->origin);
	write_field(pane, _("To allow"), ROLE_KEY, remedy);
}

void decision_explain_question(Pane *pane, const Question *question)
{
	pane_printf(pane, ROLE_WARNING, _("? %s asks to reach %s"), question->sandbox,
		    question->pattern);
	pane_write(pane, ROLE_TEXT, "\n");
	write_field(pane, _("Method"), ROLE_TEXT, question->method);
	write_field(pane, _("Path"), ROLE_TEXT, question->path);
	write_field(pane, _("Program"), ROLE_TEXT, question->program);
	write_field(pane, _("Phase"), ROLE_TEXT, policy_phase_names[question->phase]);
	write_field(pane, _("Because"), ROLE_TEXT,
		    _("No rule matches, and the sandbox is in ask mode. With no answer, it is "
		      "refused."));
}

void decision_explain_argument(Pane *pane, const LogSubject *subject)
{
	g_autoptr(GPtrArray) rules = rules_list(subject->sandbox, NULL);

	for (size_t i = 0; rules && i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		if (g_str_equal(rule->text, subject->rule) &&
		    g_str_equal(rule->origin, subject->origin)) {
			write_field(pane, _("Argument"), ROLE_ACCENT, rule->argument);
			return;
		}
	}
}

/* Whether the user blocked exactly this destination, in this scope. */
static bool is_own_deny(const LogSubject *subject, bool everywhere)
{
	g_autofree char *exact = log_subject_pattern(subject);
	return subject->reason == REASON_DENY_RULE && g_strcmp0(subject->rule, exact) == 0 &&
	       g_str_equal(subject->origin, everywhere ? "global" : "sandbox");
}

char *decision_reverse(RuleEdits *edits, const LogHit *hit, RuleAction action, bool everywhere)
{
	const LogSubject *subject = &hit->event->subject;
	const bool lifts = action == RULE_ALLOW && is_own_deny(subject, everywhere);
	g_autofree char *pattern = action == RULE_DENY || lifts ? log_subject_pattern(subject)
								: log_subject_remedy(subject);

	if (!pattern && subject->reason == REASON_DENY_RULE)
		return g_strdup_printf(_("The deny rule %s (%s) beats any allow."), subject->rule,
				       subject->origin);
	if (!pattern)
		return g_strdup_printf(_("No new rule would change this: %s"),
				       reason_describe(subject->reason));
	rule_edits_add(edits, &(RuleWish){ everywhere ? NULL : subject->sandbox, hit->sandbox_id,
					   action, pattern, .lifts = lifts, .suggested = true });
	return NULL;
}

void decision_answer(RuleEdits *edits, const Question *question, RuleAction action, bool everywhere)
{
	rule_edits_add(edits, &(RuleWish){ everywhere ? NULL : question->sandbox,
					   question->sandbox_id, action, question->pattern,
					   question->method, question->path, .suggested = true,
					   .question_id = everywhere ? NULL : question->id });
}
