#include "tui/views/rule_edits.h"

#include "core/match/host.h"
#include "core/sandbox/sandbox.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/widgets/dialog.h"

struct RuleEdits {
	View *view;
	GQueue history; /* of Edit, the latest last */
};

/* It lives in its arena, and is counted because a dialog, a task and the history all hold it. */
typedef struct {
	Arena *arena;
	grefcount references;
	RuleEdits *edits;
	RuleWish wish;
	const char *removal; /* the id of the rule to remove, in place of a wish */

	/* The scope's rules on either side of the change. */
	GPtrArray *before, *after;
} Edit;

static void edit_unref(void *data)
{
	Edit *edit = data;

	if (!g_ref_count_dec(&edit->references))
		return;
	g_clear_pointer(&edit->before, g_ptr_array_unref);
	g_clear_pointer(&edit->after, g_ptr_array_unref);
	arena_free(edit->arena);
}

static Edit *edit_ref(Edit *edit)
{
	g_ref_count_inc(&edit->references);
	return edit;
}

static Edit *edit_new(RuleEdits *edits, const RuleWish *wish)
{
	Arena *arena = arena_new();
	Edit *edit = arena_make(arena, Edit);
	const char **texts[] = { &edit->wish.sandbox, &edit->wish.sandbox_id,
				 &edit->wish.pattern, &edit->wish.methods,
				 &edit->wish.path,    &edit->wish.question_id };

	*edit = (Edit){ arena, .edits = edits, .wish = *wish };
	g_ref_count_init(&edit->references);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		*texts[i] = arena_strdup(arena, *texts[i]);
	return edit;
}

RuleEdits *rule_edits_new(View *view)
{
	RuleEdits *edits = g_new0(RuleEdits, 1);
	edits->view = view;
	return edits;
}

void rule_edits_free(RuleEdits *edits)
{
	g_queue_clear_full(&edits->history, edit_unref);
	g_free(edits);
}

/* By id if that is known, since a sandbox that is being created cannot be found by name. */
static bool load_scope(const RuleWish *wish, Sandbox **record, GError **error)
{
	if (wish->sandbox)
		*record = wish->sandbox_id ? sandbox_load(wish->sandbox_id, error)
					   : sandbox_find(wish->sandbox, error);
	return !wish->sandbox || *record;
}

static bool add_rule(const Sandbox *record, RuleAction action, const char *pattern,
		     const char *methods, const char *path, Job *job, GError **error)
{
	const RuleDraft draft = { action, (const char *const[]){ pattern, NULL }, methods, path };
	g_autoptr(GPtrArray) rules = rules_add_draft(record, &draft, error);

	for (size_t i = 0; rules && i < rules->len; i++)
		if (((Rule *)rules->pdata[i])->problem)
			job_report(job, JOB_WARNING, "%s", ((Rule *)rules->pdata[i])->problem);
	return rules != NULL;
}

static bool apply(const Edit *edit, const Sandbox *record, Job *job, GError **error)
{
	const RuleWish *wish = &edit->wish;

	if (edit->removal || wish->lifts) {
		g_autoptr(Rule) rule =
			edit->removal ? rules_find_id(edit->removal, error)
				      : rules_find_pattern(wish->sandbox, wish->pattern, error);
		if (!rule || !rules_remove(rule, error))
			return false;
	}
	/* If its time has just run out, the rule is still what the user wants. */
	g_autoptr(Question) question =
		wish->question_id ? questions_find(wish->question_id, NULL) : NULL;
	if (question)
		return question_answer(
			question, wish->action == RULE_ALLOW ? ANSWER_ALLOW : ANSWER_DENY, error);
	return edit->removal ||
	       add_rule(record, wish->action, wish->pattern, wish->methods, wish->path, job, error);
}

static bool make_change(void *data, Job *job, GError **error)
{
	Edit *edit = data;
	g_autoptr(Sandbox) record = NULL;

	if (!load_scope(&edit->wish, &record, error))
		return false;
	edit->before = rules_load(record, error);
	if (edit->before && apply(edit, record, job, error))
		edit->after = rules_load(record, error);
	return edit->after != NULL;
}

/* Whether @rule is the user's, in the scope of @edit, and not among @others. */
static bool stands_alone(const Edit *edit, const Rule *rule, const GPtrArray *others)
{
	for (size_t i = 0; i < others->len; i++) {
		const Rule *other = others->pdata[i];
		if (g_str_equal(other->id, rule->id) && other->action == rule->action)
			return false;
	}
	return rule->source == RULE_FROM_USER && !rule->sandbox == !edit->wish.sandbox;
}

static bool take_back(void *data, Job *job, GError **error)
{
	const Edit *edit = data;
	g_autoptr(Sandbox) record = NULL;
	bool fine = load_scope(&edit->wish, &record, error);
	g_autoptr(GPtrArray) present = fine ? rules_load(record, error) : NULL;

	fine = present != NULL;
	/* An earlier undo may have made the rule again, under another id. */
	for (size_t i = 0; fine && i < edit->after->len; i++) {
		const Rule *added = edit->after->pdata[i];
		for (size_t j = 0; fine && j < present->len; j++) {
			const Rule *rule = present->pdata[j];
			if (g_str_equal(rule->text, added->text) && rule->action == added->action &&
			    g_str_equal(rule->origin, added->origin) &&
			    stands_alone(edit, added, edit->before))
				fine = rules_remove(rule, error);
		}
	}
	for (size_t i = 0; fine && i < edit->before->len; i++) {
		const Rule *rule = edit->before->pdata[i];
		if (stands_alone(edit, rule, edit->after))
			fine = add_rule(record, rule->action, rule->pattern, rule->methods,
					rule->path, job, error);
	}
	return fine;
}

static char *describe(const Edit *edit)
{
	const RuleWish *wish = &edit->wish;
	const bool allowed = wish->action == RULE_ALLOW;

	if (edit->removal)
		return g_strdup_printf(_("Removed the rule for %s."), wish->pattern);
	if (wish->sandbox)
		return g_strdup_printf(allowed ? _("Allowed %s for %s.") : _("Denied %s for %s."),
				       wish->pattern, wish->sandbox);
	return g_strdup_printf(allowed ? _("Allowed %s for every sandbox.")
				       : _("Denied %s for every sandbox."),
			       wish->pattern);
}

static void on_changed(void *view, void *data)
{
	Edit *edit = data;
	g_autofree char *text = describe(edit);

	g_queue_push_tail(&edit->edits->history, edit_ref(edit));
	app_say(((View *)view)->app, ROLE_GOOD, "%s", text);
}

static void on_answer(void *data, bool yes)
{
	static const TaskOps ops = { make_change, .done = on_changed, .free = edit_unref };
	Edit *edit = data;

	if (yes)
		task_start(edit->edits->view, &ops, edit_ref(edit), _("Changing the rules"));
}

static bool is_private(const char *text)
{
	HostPattern pattern;
	return host_pattern_parse(&pattern, text, NULL) && host_pattern_is_private(&pattern);
}

/* What to ask before granting @wish, or NULL. */
static char *doubt(const RuleWish *wish)
{
	if (wish->suggested && wish->action == RULE_ALLOW && is_private(wish->pattern))
		return g_strdup_printf(
			_("%s is on this machine or its private network, where services "
			  "often trust whoever can connect. Allow it?"),
			wish->pattern);
	if (wish->lifts)
		return g_strdup_printf(_("Remove your deny rule for %s, and allow it?"),
				       wish->pattern);
	return NULL;
}

void rule_edits_add(RuleEdits *edits, const RuleWish *wish)
{
	g_autofree char *text = doubt(wish);
	Edit *edit = edit_new(edits, wish);

	if (text) {
		dialog_confirm(edits->view->app, &(Confirmation){ _("Allow"), text, NULL, on_answer,
								  edit, edit_unref });
	} else {
		on_answer(edit, true);
		edit_unref(edit);
	}
}

void rule_edits_remove(RuleEdits *edits, const Rule *rule)
{
	Edit *edit = edit_new(edits, &(RuleWish){ rule->sandbox, .pattern = rule->text });
	g_autofree char *command = rule_removal_command(rule);
	g_autofree char *text = g_strdup_printf(
		rule->action == RULE_ALLOW ? _("Remove the rule that allows %s for %s?")
					   : _("Remove the rule that denies %s for %s?"),
		rule->text, rule->sandbox ? rule->sandbox : _("every sandbox"));

	edit->removal = arena_strdup(edit->arena, rule->id);
	dialog_confirm(edits->view->app,
		       &(Confirmation){ _("Remove"), text, command, on_answer, edit, edit_unref });
}

static void on_undone(void *view, void *data)
{
	g_autofree char *text = describe(data);
	app_say(((View *)view)->app, ROLE_GOOD, _("Undone: %s"), text);
}

static void undo(void *self)
{
	static const TaskOps ops = { take_back, .done = on_undone, .free = edit_unref };
	RuleEdits *edits = self;

	task_start(edits->view, &ops, g_queue_pop_tail(&edits->history), _("Changing the rules"));
}

static bool has_history(const void *self)
{
	return ((const RuleEdits *)self)->history.length > 0;
}

void rule_edits_keys(RuleEdits *edits, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "u", "undo", N_("undo"), undo, has_history, FOOTER_ALWAYS },
		{ 0 },
	};
	static const Keymap keymap = { "rule-changes", N_("Changes to rules"), bindings };

	keys_add(keys, &keymap, edits);
}
