/* The kit runs on a thread of its own, while the caller's thread answers what it asks for. */
#include <poll.h>

#include "base/files.h"
#include "core/author/trial.h"
#include "core/policy/policy.h"
#include "core/policy/questions.h"

typedef struct {
	Trial *trial;
	Job *job, *inner, *ended;
	GMutex speaking; /* to @job, which serves one thread at a time */
	Policy *ahead;
	GHashTable *refused;
	GError *error;
} Learner;

static void pass_report(JobEvent event, const char *text, void *data)
{
	Learner *learner = data;
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&learner->speaking);
	job_report(learner->job, event, "%s", text);
}

static bool pass_question(const char *question, void *data)
{
	Learner *learner = data;
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&learner->speaking);
	return job_confirm(learner->job, "%s", question);
}

static void *run_kit(void *data)
{
	Learner *learner = data;

	if (trial_boot(learner->trial, learner->inner, &learner->error))
		trial_run_command(learner->trial, learner->inner, &learner->error);
	job_cancel(learner->ended);
	return NULL;
}

/* Judged as rules, so that a wildcard opens no private address here either. */
static Policy *policy_for(const char *const *patterns, GError **error)
{
	g_autoptr(GPtrArray) rules = rule_array_new();

	for (; patterns && *patterns; patterns++) {
		if (!host_pattern_parse(&(HostPattern){ 0 }, *patterns, error))
			return NULL;
		g_ptr_array_add(rules, rule_new(*patterns, NULL, RULE_ALLOW, *patterns));
	}
	return policy_new(rules);
}

/* A refusal adds no deny, which would also beat the kit's own rule in the other phase. */
static void answer(Learner *learner, const Question *question)
{
	const TrialOptions *options = learner->trial->options;
	g_autofree char *request = rule_format(question->pattern, question->method, question->path);
	g_autofree char *text =
		g_strdup_printf(_("Allow %s (%s)?"), request, policy_phase_names[question->phase]);
	bool allowed =
		policy_try_pattern(learner->ahead, POLICY_RUNTIME, question->pattern).verdict ==
		VERDICT_ALLOWED;

	if (!allowed && options->leaves_questions)
		return;
	/* --yes agrees to what was shown beforehand, and no host was. */
	if (!allowed && !options->request.unattended &&
	    !g_hash_table_contains(learner->refused, text))
		allowed = pass_question(text, learner);
	if (!allowed)
		g_hash_table_add(learner->refused, g_steal_pointer(&text));
	g_autoptr(GError) problem = NULL;
	if (!question_answer(question, allowed ? ANSWER_ALLOW : ANSWER_DISMISS, &problem))
		pass_report(JOB_WARNING, problem->message, learner);
}

static void ignore_change(ChangeKind kind, const char *sandbox_id, void *data)
{
}

static void answer_all(Learner *learner, int changes)
{
	struct pollfd fds[] = { { changes, POLLIN },
				{ job_cancel_fd(learner->job), POLLIN },
				{ job_cancel_fd(learner->ended), POLLIN } };

	while (job_check(learner->job, NULL) && job_check(learner->ended, NULL)) {
		changes_read(changes, ignore_change, NULL);
		g_autoptr(GPtrArray) questions =
			questions_list(learner->trial->draft->sandbox->id, NULL);
		for (unsigned i = 0;
		     questions && i < questions->len && job_check(learner->job, NULL); i++)
			answer(learner, questions->pdata[i]);
		poll(fds, G_N_ELEMENTS(fds), -1);
	}
	job_cancel(learner->inner);
}

static bool run_answering(Trial *trial, Policy *ahead, Job *job, GError **error)
{
	static const JobOps passing = { pass_report, pass_question }, silent = { 0 };
	auto_fd int changes = changes_watch(error);
	if (changes < 0)
		return false;
	Learner learner = { trial, job, .ahead = ahead };
	g_autoptr(Job) inner = learner.inner = job_new(&passing, &learner);
	g_autoptr(Job) ended = learner.ended = job_new(&silent, NULL);
	g_autoptr(GHashTable) refused = learner.refused =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	trial->draft->policy.ask = true;
	g_mutex_init(&learner.speaking);
	GThread *thread = g_thread_new("learn", run_kit, &learner);
	answer_all(&learner, changes);
	g_thread_join(thread);
	g_mutex_clear(&learner.speaking);
	if (learner.error)
		g_propagate_error(error, learner.error);
	return !learner.error;
}

/* The kit is read again, since its author may have edited it during the run. */
static void offer(Report *report, const char *reference, const Entries *learned)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(Kit) kit = learned->count > 0 ? patch_load_kit(reference, &problem) : NULL;
	const Entries present = kit ? entries_of(kit, report->arena) : (Entries){ 0 };
	Entries missing = { 0 };

	LIST_EACH(rule, *learned) {
		const char *phase = rule->values[ENTRY_PHASE];
		report_add(report, FINDING_NOTE, "learned", NULL, _("the kit needs %s (%s)"),
			   rule->values[ENTRY_KEY], phase ? phase : "runtime");
		if (!entries_find(&present, rule))
			*arena_append(report->arena, &missing) = *rule;
	}
	if (kit && missing.count > 0)
		report->patch = patch_new(kit,
					  entry_add_all(kit, kit->source.text, missing.items,
							missing.count, &problem),
					  &problem);
	if (problem)
		report_add(report, FINDING_FAIL, "patch", problem->message,
			   _("the rules cannot be added to the kit"));
}

Report *trial_learn(const TrialOptions *options, Job *job, GError **error)
{
	g_autoptr(Policy) ahead = policy_for(options->allow, error);
	g_autoptr(Trial) trial = ahead ? trial_new(options, job, error) : NULL;
	Entries learned = { 0 };

	if (!trial || !run_answering(trial, ahead, job, error) ||
	    !trial_review_traffic(trial, &learned, error))
		return NULL;
	offer(trial->report, options->kit, &learned);
	return trial_finish(trial);
}
