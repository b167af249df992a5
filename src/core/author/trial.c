#include "core/author/trial.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "core/author/replay.h"
#include "core/author/suggest.h"
#include "core/kit/expand.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/storage.h"
#include "core/source/source.h"
#include "core/supervisor/hook_log.h"
#include "core/workspace/unsaved.h"

enum {
	LOOK_AGAIN_MS = 50,
	STARTUP_LIMIT_MS = 300 * 1000,
	BACKGROUND_GRACE_MS = 2000,
	SHOWN_LINES = 12,
};

char *trial_name(void)
{
	return g_strdup_printf("trial-%08x", g_random_int());
}

/* The required agent's name may come from an argument. */
const char *trial_workload(const Kit *kit, const KitValues *given, Arena *arena)
{
	ARENA_LIST(const char *) values = { 0 };

	LIST_EACH(arg, kit->args) {
		const char *value = kit_values_get(given, kit->source.handle, arg->name);
		*arena_append(arena, &values) = value ? value : arg->default_value;
	}
	LIST_EACH(relation, kit->relations) {
		const char *agent = relation->kind == KIT_REQUIRES_AGENT
					    ? expand_text(kit, arena, values.items, relation->node)
					    : NULL;
		if (agent && *agent)
			return agent;
	}
	return KIT_SHELL;
}

Trial *trial_new(const TrialOptions *options, Job *job, GError **error)
{
	const KitOptions loading = { .values = options->request.values };
	g_autoptr(Trial) trial = g_new(Trial, 1);
	*trial = (Trial){ options, source_load_with(options->kit, &loading, job, NULL, error),
			  .report = report_new(), .job = job, .guard = -1 };
	if (!trial->kit)
		return NULL;

	SandboxRequest request = options->request;
	g_autofree char *name = trial_name();
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const bool on_top = trial->kit->kind == KIT_MIXIN || request.workload;
	if (request.kits)
		g_strv_builder_addv(builder, (const char **)request.kits);
	if (on_top)
		g_strv_builder_add(builder, options->kit);
	g_auto(GStrv) kits = g_strv_builder_end(builder);
	request.kits = (const char *const *)kits;
	if (!on_top)
		request.workload = options->kit;
	else if (!request.workload)
		request.workload = trial_workload(trial->kit, request.values, trial->report->arena);
	request.name = request.name ? request.name : name;
	/* Its logs are needed after a failure too. */
	request.keep_failed = true;

	g_auto(GStrv) volumes = storage_list_volumes(request.name);
	if (*volumes)
		error_set(error, ERROR_EXISTS,
			  _("the name '%s' has stored volumes, which a trial would delete"),
			  request.name);
	else
		trial->draft = sandbox_draft_new(&request, job, error);
	if (!trial->draft)
		return NULL;
	trial->draft->policy.isolated = true;
	return g_steal_pointer(&trial);
}

/* What a trial writes elsewhere in its guest is meant to be thrown away. */
static bool holds_work(const Sandbox *sandbox)
{
	return sandbox->setup.mode != WORKSPACE_DIRECT;
}

/* Nothing runs in a process that is killed, so another one waits for that. */
static bool start_guard(Trial *trial, GError **error)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set_errno(error, "socketpair");
	auto_fd int reader = ends[0];
	g_autofree char *self = paths_self();
	const char *const argv[] = {
		"sh",
		"-c",
		holds_work(trial->draft->sandbox)
			? "read -r _ || { \"$0\" stop \"$1\"; exec \"$0\" rm --volumes \"$1\"; }"
			: "read -r _ || exec \"$0\" rm --force --volumes \"$1\"",
		self,
		trial->draft->sandbox->name,
		NULL
	};

	trial->guard = ends[1];
	return process_detach(
		&(ProcessSpec){ argv, .fds = &(ProcessFd){ reader, STDIN_FILENO }, .fd_count = 1 },
		error);
}

/* Why the sandbox must stay, or NULL. */
static char *reason_to_keep(const Trial *trial)
{
	const Sandbox *sandbox = trial->sandbox;
	g_autoptr(GError) unsaved = NULL;

	if (trial->options->request.keep_failed && trial->report->failures > 0)
		return g_strdup_printf(_("sandbox '%s' is kept as it failed; \"kitbox exec -it %s "
					 "sh\" looks inside"),
				       sandbox->name, sandbox->name);
	if (holds_work(sandbox) && !unsaved_check(sandbox, NULL, &unsaved))
		return g_strdup_printf(_("sandbox '%s' is kept: %s"), sandbox->name,
				       unsaved->message);
	return NULL;
}

/* Removes the sandbox, or says why it is kept. If the removal fails, the guard tries again. */
static char *dispose(Trial *trial)
{
	char *kept = trial->sandbox ? reason_to_keep(trial) : NULL;
	g_autoptr(Sandbox) sandbox = g_steal_pointer(&trial->sandbox);
	const bool removed = sandbox && !kept && sandbox_remove(sandbox, NULL);

	if (removed)
		storage_remove_volumes(sandbox->name, NULL, NULL);
	if (kept)
		policy_mode_set(sandbox, (PolicyMode){ .isolated = true }, NULL);
	if (!sandbox || kept || removed)
		send(trial->guard, "\n", 1, MSG_NOSIGNAL);
	fd_clear(&trial->guard);
	return kept;
}

Report *trial_finish(Trial *trial)
{
	g_autofree char *kept = dispose(trial);

	if (kept)
		report_add(trial->report, FINDING_NOTE, "kept", NULL, "%s", kept);
	return g_steal_pointer(&trial->report);
}

void trial_free(Trial *trial)
{
	g_autofree char *kept = dispose(trial);

	if (kept)
		job_report(trial->job, JOB_WARNING, "%s", kept);
	g_clear_pointer(&trial->draft, sandbox_draft_free);
	g_clear_pointer(&trial->kit, kit_free);
	g_clear_pointer(&trial->report, report_free);
	g_free(trial);
}

/* A background hook may never end, so it only gets a moment to fail or to ask for hosts. */
static GPtrArray *await_hooks(const Sandbox *sandbox, bool started, Job *job, GError **error)
{
	for (int waited = 0;; waited += LOOK_AGAIN_MS) {
		g_autoptr(GPtrArray) hooks = hook_log_read(sandbox->directory);
		bool busy = false;
		for (unsigned i = 0; started && i < hooks->len; i++) {
			const HookRecord *hook = hooks->pdata[i];
			const int64_t age = (g_get_real_time() - hook->started_at) / 1000;
			busy |= hook->state == HOOK_PENDING ||
				(hook->state == HOOK_RUNNING &&
				 (!hook->background || age < BACKGROUND_GRACE_MS));
		}
		if (!busy || waited > STARTUP_LIMIT_MS)
			return g_steal_pointer(&hooks);
		if (!job_sleep(job, LOOK_AGAIN_MS, error))
			return NULL;
	}
}

static bool report_hooks(Trial *trial, bool started, bool again, Job *job, GError **error)
{
	g_autoptr(GPtrArray) hooks = await_hooks(trial->sandbox, started, job, error);

	for (unsigned i = 0; hooks && i < hooks->len; i++) {
		const HookRecord *hook = hooks->pdata[i];
		g_autofree char *name = hook_record_describe(hook);
		g_autofree char *output = hook_log_output(trial->sandbox->directory, hook);
		g_autofree char *lines = text_last_lines(output, SHOWN_LINES);
		const char *check = again ? "restart" : "hooks";
		if (again && hook->phase == KIT_PHASE_INSTALL)
			continue;
		if (hook->state == HOOK_SUCCEEDED ||
		    (hook->state == HOOK_RUNNING && hook->background))
			report_add(trial->report, FINDING_PASS, check, NULL,
				   again ? _("%s passes a second time") : _("%s passes"), name);
		else if (hook->state == HOOK_FAILED)
			report_add(trial->report, FINDING_FAIL, check, lines,
				   again ? _("%s fails the second time, with exit code %d")
					 : _("%s fails with exit code %d"),
				   name, hook->exit_code);
		else
			report_add(trial->report, FINDING_FAIL, check, lines,
				   _("%s did not run to its end"), name);
	}
	return hooks != NULL;
}

bool trial_boot(Trial *trial, Job *job, GError **error)
{
	g_autoptr(GError) problem = NULL;
	if (!start_guard(trial, error))
		return false;
	trial->draft->throwaway = true;
	trial->sandbox = sandbox_create(trial->draft, job, &problem);
	if (problem)
		trial->sandbox = sandbox_load(trial->draft->sandbox->id, NULL);
	if (!trial->sandbox || trial->sandbox->stage != SANDBOX_CREATED) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	if (!report_hooks(trial, !problem, false, job, error))
		return false;
	if (problem && trial->report->failures == 0)
		report_add(trial->report, FINDING_FAIL, "start", problem->message,
			   _("the sandbox does not start"));
	return job_check(job, error);
}

bool trial_restart(Trial *trial, Job *job, GError **error)
{
	return sandbox_stop(trial->sandbox, job, error) &&
	       sandbox_start(trial->sandbox, job, error) &&
	       report_hooks(trial, true, true, job, error);
}

/* A session takes over its process's signals, so it gets a process of its own. */
bool trial_exec(const Trial *trial, const char *const *argv, Job *job, char **output,
		GError **error)
{
	const int fd = output ? 0 : trial->options->output;
	const ProcessFd fds[] = { { fd, STDOUT_FILENO }, { fd, STDERR_FILENO } };
	g_autofree char *self = paths_self();
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, self, "exec", NULL);
	if (output)
		g_strv_builder_add_many(builder, "--user", "0", NULL);
	g_strv_builder_add_many(builder, trial->sandbox->name, "--", NULL);
	g_strv_builder_addv(builder, (const char **)argv);
	g_auto(GStrv) words = g_strv_builder_end(builder);
	return process_run(&(ProcessSpec){ (const char *const *)words, .fds = fds,
					   .fd_count = fd > 0 ? G_N_ELEMENTS(fds) : 0 },
			   job, output, error);
}

bool trial_run_command(Trial *trial, Job *job, GError **error)
{
	const char *const *command = trial->options->command;
	g_autoptr(GError) problem = NULL;

	if (!command || !*command || trial->report->failures > 0)
		return true;
	job_report(job, JOB_STEP, _("Running %s"), *command);
	if (trial_exec(trial, command, job, NULL, &problem))
		report_add(trial->report, FINDING_PASS, "command", NULL, _("the command passes"));
	else
		report_add(trial->report, FINDING_FAIL, "command", problem->message,
			   _("the command fails"));
	return job_check(job, error);
}

static Entry rule_for(const Trial *trial, const LogEvent *event)
{
	char host[HOST_TEXT_SIZE];
	Entry rule = entry_new(trial->kit, ENTRY_RULE);

	rule.values[ENTRY_KEY] = arena_strdup(
		trial->report->arena, host_join(event->subject.host, event->subject.port, host));
	if (rule.values[ENTRY_PHASE])
		rule.values[ENTRY_PHASE] = policy_phase_names[event->subject.phase];
	return rule;
}

/* Adds @rule, for @event alone if the kits limit its host by method or path. */
static void learn_rule(Trial *trial, Entries *learned, Entry rule, const LogEvent *event,
		       const Decision *by_kits)
{
	g_autoptr(GError) problem = NULL;

	if (by_kits->by_request &&
	    !suggest_narrow(&rule, event->method, event->path, trial->report->arena, &problem))
		report_add(trial->report, FINDING_NOTE, "network", NULL, "%s", problem->message);
	else if (!entries_find(learned, &rule))
		*arena_append(trial->report->arena, learned) = rule;
}

bool trial_review_traffic(Trial *trial, Entries *learned, GError **error)
{
	Report *report = trial->report;
	const Plan *plan = trial->draft->plan;
	g_autoptr(Policy) whole = policy_load(trial->sandbox, error);
	g_autoptr(GPtrArray) events =
		whole ? replay_read(trial->sandbox->name, report, error) : NULL;
	if (!events)
		return false;
	const bool is_workload = g_str_equal(plan->workload, trial->kit->source.handle);
	g_autoptr(Policy) kits = replay_kit_policy(whole, NULL);
	g_autoptr(Policy) own = replay_kit_policy(whole, is_workload ? NULL : plan->workload);
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool blocked = false;

	for (unsigned i = 0; i < events->len; i++) {
		const LogEvent *event = events->pdata[i];
		const Decision by_kits = replay_judge(kits, event);
		const Entry rule = rule_for(trial, event);
		const char *phase = policy_phase_names[event->subject.phase];
		const char *what = rule.values[ENTRY_KEY];
		const bool passed = event->subject.verdict == VERDICT_ALLOWED;
		const bool wanted =
			learned && by_kits.reason == REASON_NO_RULE &&
			(passed || replay_judge(whole, event).verdict == VERDICT_ALLOWED);

		if (wanted)
			learn_rule(trial, learned, rule, event, &by_kits);
		if (wanted ||
		    !g_hash_table_add(told, g_strdup_printf("%d %s %s", passed, phase, what)))
			continue;
		blocked |= !passed;
		if (!passed)
			report_add(report, learned ? FINDING_NOTE : FINDING_FAIL, "network",
				   reason_describe(event->subject.reason), _("%s was blocked (%s)"),
				   what, phase);
		else if (by_kits.verdict == VERDICT_ALLOWED &&
			 replay_judge(own, event).verdict == VERDICT_BLOCKED)
			report_add(report, FINDING_NOTE, "workload", NULL,
				   _("%s (%s) is allowed only by the workload \"%s\""), what, phase,
				   plan->workload);
	}
	if (!blocked)
		report_add(report, FINDING_PASS, "network", NULL, _("nothing was blocked"));
	return true;
}
