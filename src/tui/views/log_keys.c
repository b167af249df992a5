/* The keys of a network log. */
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/author_patch.h"
#include "tui/views/log_panel_private.h"
#include "tui/widgets/dialog.h"

enum {
	REACTION_US = 400 * 1000,
};

static bool has_row(const void *self)
{
	return ((const LogPanel *)self)->table.count > 0;
}

static bool on_question(const void *self)
{
	return log_panel_question(self) != NULL;
}

static bool on_refused(const void *self)
{
	const LogHit *hit = log_panel_hit(self);
	return hit ? hit->event->subject.verdict == VERDICT_BLOCKED : on_question(self);
}

static bool is_held(const void *self)
{
	return ((const LogPanel *)self)->traffic->held;
}

static bool is_following(const void *self)
{
	return !is_held(self);
}

static void toggle_following(void *self)
{
	LogPanel *panel = self;
	traffic_hold(panel->traffic, is_following(panel));
	panel->traffic->changed = true;
}

static bool is_grouped(const void *self)
{
	return ((const LogPanel *)self)->traffic->folding == FOLD_HOSTS;
}

static bool is_ungrouped(const void *self)
{
	return !is_grouped(self);
}

static void toggle_grouping(void *self)
{
	log_panel_seek(self, is_grouped(self) ? FOLD_REPEATS : FOLD_HOSTS);
}

/*
 * A guest decides what the newest row is. If that changed faster than anyone reacts, the key was
 * meant for the row before, so the log is held for a second look instead.
 */
static bool is_settled(LogPanel *panel)
{
	if (g_get_monotonic_time() - panel->replaced_at >= REACTION_US)
		return true;
	panel->replaced_at = 0;
	traffic_hold(panel->traffic, true);
	app_say(panel->view->app, ROLE_WARNING,
		_("The log had just moved, so it is held. Check the row, then press again."));
	return false;
}

static void rule(LogPanel *panel, RuleAction action, bool everywhere)
{
	if (action == RULE_ALLOW && !is_settled(panel))
		return;
	if (on_question(panel)) {
		decision_answer(panel->edits, log_panel_question(panel), action, everywhere);
		return;
	}
	g_autofree char *obstacle =
		decision_reverse(panel->edits, log_panel_hit(panel), action, everywhere);
	if (obstacle)
		app_say(panel->view->app, ROLE_WARNING, "%s", obstacle);
}

static void allow_here(void *self)
{
	rule(self, RULE_ALLOW, false);
}

static void allow_everywhere(void *self)
{
	rule(self, RULE_ALLOW, true);
}

static void deny_here(void *self)
{
	rule(self, RULE_DENY, false);
}

static void deny_everywhere(void *self)
{
	rule(self, RULE_DENY, true);
}

/* The rule says what the user wants of it: a deny only if a deny is what blocked it. */
static void write_to_kit(void *self)
{
	LogPanel *panel = self;
	const Question *question = log_panel_question(panel);
	const LogEvent *event = question ? NULL : log_panel_hit(panel)->event;
	g_autofree char *pattern = event ? log_subject_pattern(&event->subject) : NULL;

	if (question)
		author_write_rule(panel->view->app,
				  &(Sighting){ question->sandbox, question->phase, false,
					       question->pattern, question->method,
					       question->path });
	else if (pattern)
		author_write_rule(panel->view->app,
				  &(Sighting){ event->subject.sandbox, event->subject.phase,
					       event->subject.reason == REASON_DENY_RULE, pattern,
					       event->method, event->path });
}

static bool refuse(void *id, Job *job, GError **error)
{
	g_autoptr(Question) question = questions_find(id, error);
	return question && question_answer(question, ANSWER_DISMISS, error);
}

static void dismiss(void *self)
{
	static const TaskOps ops = { refuse, .free = g_free };
	LogPanel *panel = self;

	task_start(panel->view, &ops, g_strdup(log_panel_question(panel)->id),
		   _("Refusing the request"));
}

static void explain(void *self)
{
	LogPanel *panel = self;
	Pane *pane = dialog_text(panel->view->app, _("Why"));

	/* The next key is most likely about the same row. */
	traffic_hold(panel->traffic, true);
	log_panel_explain(panel, pane);
	if (log_panel_hit(panel))
		decision_explain_argument(pane, &log_panel_hit(panel)->event->subject);
}

static const KeyBinding bindings[] = {
	{ "a", "allow", N_("allow"), allow_here, on_refused, FOOTER_ALWAYS },
	{ "x", "dismiss", N_("refuse once"), dismiss, on_question, FOOTER_ALWAYS },
	{ "A", "allow-everywhere", N_("everywhere"), allow_everywhere, on_refused, FOOTER_USUAL },
	{ "d", "deny", N_("deny"), deny_here, has_row, FOOTER_USUAL },
	{ "D", "deny-everywhere", N_("deny everywhere"), deny_everywhere, has_row },
	{ "w", "write", N_("write to kit"), write_to_kit, has_row, FOOTER_USUAL },
	{ "Enter", "why", N_("why"), explain, has_row, FOOTER_USUAL },
	{ "h", "group", N_("by host"), toggle_grouping, is_ungrouped, FOOTER_SPARE },
	{ "h", "ungroup", N_("by request"), toggle_grouping, is_grouped, FOOTER_SPARE },
	{ "f Space", "hold", N_("hold"), toggle_following, is_following, FOOTER_SPARE },
	{ "f Space", "follow", N_("follow"), toggle_following, is_held, FOOTER_ALWAYS },
	{ 0 },
};

void log_panel_keys(LogPanel *panel, Keys *keys)
{
	static const Keymap keymap = { "network", N_("Network"), bindings };

	if (!panel->filter.editing) {
		keys_add(keys, &keymap, panel);
		rule_edits_keys(panel->edits, keys);
	}
	filter_keys(&panel->filter, keys);
	table_keys(&panel->table, keys);
}
