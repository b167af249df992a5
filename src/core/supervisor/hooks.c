#include "core/supervisor/hooks.h"

#include "base/changes.h"
#include "base/text.h"
#include "core/image/mixins.h"
#include "core/kit/delta.h"
#include "core/policy/log.h"
#include "core/sandbox/settings.h"
#include "core/supervisor/hook_log.h"

enum {
	SHOWN_LINES = 12,
	SHOWN_HOSTS = 10,
	SEARCHED_EVENTS = 2000,
	MAX_DETAIL = 1024,
};

typedef struct Chain Chain;

typedef struct {
	Chain *chain;
	const PlanHook *hook;
	HookRecord *record;
	GuestCall *call;
	GError *problem; /* why it has no exit code */
} Run;

/* Hooks that run one after another. A background one holds up none. */
struct Chain {
	Supervisor *supervisor;
	GPtrArray *runs;
	unsigned next;
	bool awaited;	    /* the start waits for it, and its first failure ends it */
	int64_t timeout_s;  /* for each hook; 0 is none */
	Run *current;	    /* NULL once the chain has ended */
	const Run *failure; /* of an awaited chain */
	Timer limit;
};

static void advance(Chain *chain);

static void run_free(void *data)
{
	Run *run = data;
	g_clear_pointer(&run->call, guest_call_free);
	g_clear_error(&run->problem);
	hook_record_free(run->record);
	g_free(run);
}

static void chain_free(void *data)
{
	Chain *chain = data;
	timer_stop(&chain->limit);
	g_ptr_array_unref(chain->runs);
	g_free(chain);
}

static void set_state(const Run *run, HookState state)
{
	const Sandbox *sandbox = run->chain->supervisor->sandbox;
	run->record->state = state;
	hook_log_note(sandbox->directory, run->record);
	changes_announce(CHANGE_SANDBOXES, sandbox->id);
}

static void note_output(const char *bytes, size_t size, void *data)
{
	const Run *run = data;
	const Supervisor *supervisor = run->chain->supervisor;
	hook_log_add_output(supervisor->sandbox->directory, run->record, bytes, size);
	if (run->chain->awaited && run == run->chain->current) {
		g_autofree char *end =
			g_strndup(bytes + size - MIN(size, MAX_DETAIL), MIN(size, MAX_DETAIL));
		g_autofree char *line = text_last_lines(end, 1);
		job_report(supervisor->job, JOB_DETAIL, "%s", line);
	}
}

static void run_ended(const Message *done, const GError *problem, void *data)
{
	Run *run = data;
	Chain *chain = run->chain;
	run->problem = problem ? g_error_copy(problem) : NULL;
	run->record->exit_code = done ? (uint8_t)message_number(done, "code", 1) : -1;
	run->record->duration = g_get_real_time() - run->record->started_at;
	g_clear_pointer(&run->call, guest_call_free);
	set_state(run, run->record->exit_code == 0 ? HOOK_SUCCEEDED : HOOK_FAILED);

	if (run != chain->current)
		return;
	if (run->record->exit_code != 0 && chain->awaited)
		chain->failure = run;
	advance(chain);
}

static void time_out(void *data)
{
	const Chain *chain = data;
	g_autoptr(GError) problem = NULL;
	error_set(&problem, ERROR_FAILED,
		  _("it did not end in %d s; a service needs \"background: true\", and the setting "
		    "%s "
		    "gives more time"),
		  (int)chain->timeout_s, SETTING_STARTUP_TIMEOUT);
	run_ended(NULL, problem, chain->current);
}

static void set_phase(Supervisor *supervisor, KitPhase phase)
{
	gateway_set_phase(supervisor->gateway,
			  phase == KIT_PHASE_INSTALL ? POLICY_INSTALL : POLICY_RUNTIME);
	if (supervisor->ssh)
		ssh_relay_set_phase(supervisor->ssh, phase);
}

static void start(Run *run)
{
	Supervisor *supervisor = run->chain->supervisor;
	const Environment *environment = supervisor->environment;
	const bool installing = run->record->phase == KIT_PHASE_INSTALL;

	Buffer fields = { 0 };
	for (const char *const *arg = run->hook->argv; *arg; arg++)
		fields_add(&fields, "arg", *arg);
	fields_add(&fields, "user", run->hook->user);
	/* An installer's leavings do not belong in the user's workspace. */
	fields_add(&fields, "directory",
		   installing ? environment->install_directory : environment->workspace);
	environment_add_hook(environment, run->hook, run->record->phase, &fields);

	if (installing)
		set_phase(supervisor,
			  run->hook->runtime_network ? KIT_PHASE_RUNTIME : KIT_PHASE_INSTALL);
	run->record->started_at = g_get_real_time();
	set_state(run, HOOK_RUNNING);
	run->call = guest_call(supervisor->guest, CALL_EXEC, &fields, NULL, 0);
	guest_call_follow(run->call, note_output, run_ended, run);
}

static void advance(Chain *chain)
{
	timer_stop(&chain->limit);
	chain->current = NULL;

	while (!chain->current && chain->next < chain->runs->len) {
		Run *run = chain->runs->pdata[chain->next++];
		if (chain->failure) {
			set_state(run, HOOK_SKIPPED);
			continue;
		}
		g_autofree char *name = hook_record_describe(run->record);
		job_report(chain->supervisor->job, JOB_STEP, _("Running %s"), name);
		start(run);
		chain->current = run->hook->background ? NULL : run;
	}
	if (chain->current && chain->timeout_s > 0)
		timer_start(&chain->limit, chain->supervisor->loop, chain->timeout_s * 1000);
}

static Chain *chain_new(Supervisor *supervisor, bool awaited)
{
	Chain *chain = g_new(Chain, 1);
	*chain = (Chain){ supervisor, g_ptr_array_new_with_free_func(run_free), .awaited = awaited,
			  .limit = { time_out, chain } };
	if (!supervisor->hooks)
		supervisor->hooks = g_ptr_array_new_with_free_func(chain_free);
	g_ptr_array_add(supervisor->hooks, chain);
	return chain;
}

static void chain_add(Chain *chain, const PlanHook *hook, KitPhase phase, size_t position)
{
	Run *run = g_new(Run, 1);
	*run = (Run){ chain, hook, hook_record_new(hook, phase, (unsigned)position) };
	g_ptr_array_add(chain->runs, run);
	hook_log_note(chain->supervisor->sandbox->directory, run->record);
}

static void add_blocked_hosts(GString *text, const Sandbox *sandbox, int64_t since)
{
	log_settle(sandbox->name, NULL);
	g_autoptr(LogFeed) feed = log_feed_new(sandbox->name, SEARCHED_EVENTS);
	g_autoptr(GPtrArray) events = log_feed_read(feed, NULL, SEARCHED_EVENTS, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; events && i < events->len && g_hash_table_size(seen) < SHOWN_HOSTS;
	     i++) {
		const LogEvent *event = events->pdata[i];
		char *host = event->time >= since && event->subject.verdict == VERDICT_BLOCKED
				     ? log_subject_pattern(&event->subject)
				     : NULL;
		if (!host || !g_hash_table_add(seen, host))
			continue;
		if (g_hash_table_size(seen) == 1)
			g_string_append_printf(text, "\n%s", _("Blocked while it ran:"));
		g_string_append_printf(text, "\n  %s", host);
	}
}

static void add_name(GString *names, const HookRecord *record)
{
	g_autofree char *name = hook_record_describe(record);
	g_string_append_printf(names, "\n  %s", name);
}

static void add_skipped(GString *text, const Chain *chain)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (unsigned i = 0; i < chain->runs->len; i++) {
		const HookRecord *record = ((const Run *)chain->runs->pdata[i])->record;
		if (record->state == HOOK_SKIPPED)
			add_name(names, record);
	}
	const PlanHooks *startup = &chain->supervisor->plan->startup;
	for (size_t i = 0; chain->failure->record->phase == KIT_PHASE_INSTALL && i < startup->count;
	     i++) {
		HookRecord *record = hook_record_new(&startup->items[i], KIT_PHASE_RUNTIME, 0);
		add_name(names, record);
		hook_record_free(record);
	}
	if (names->len > 0)
		g_string_append_printf(text, "\n%s%s", _("Skipped:"), names->str);
}

static bool report_failure(const Chain *chain, GError **error)
{
	const Sandbox *sandbox = chain->supervisor->sandbox;
	const HookRecord *failed = chain->failure->record;
	g_autofree char *name = hook_record_describe(failed);
	g_autoptr(GString) text = g_string_new(NULL);
	if (chain->failure->problem)
		g_string_printf(text, _("%s failed: %s"), name, chain->failure->problem->message);
	else
		g_string_printf(text, _("%s failed with exit code %d"), name, failed->exit_code);

	g_autofree char *output = hook_log_output(sandbox->directory, failed);
	g_autoptr(GString) last = g_string_new("\n");
	g_autofree char *lines = text_last_lines(output, SHOWN_LINES);
	g_string_append(last,
			g_utf8_offset_to_pointer(
				lines, MAX(0, g_utf8_strlen(lines, -1) - 2 * (long)MAX_DETAIL)));
	g_string_replace(last, "\n", "\n  │ ", 0);
	g_string_append(text, *lines ? last->str : "");
	g_autofree char *advice = mixins_suggest(chain->supervisor->plan, lines);
	if (advice)
		g_string_append_printf(text, "\n%s", advice);
	add_blocked_hosts(text, sandbox, failed->started_at);

	add_skipped(text, chain);
	return error_set(error, ERROR_FAILED, _("%s\nAll output: kitbox logs %s"), text->str,
			 sandbox->name);
}

static bool run_chain(Chain *chain, GError **error)
{
	const Supervisor *supervisor = chain->supervisor;
	for (advance(chain); chain->current; loop_turn(supervisor->loop))
		if (!job_check(supervisor->job, error) || !guest_check(supervisor->guest, error))
			return false;
	return !chain->failure || report_failure(chain, error);
}

bool hooks_run_install(Supervisor *supervisor, GError **error)
{
	const PlanHooks *hooks = &supervisor->plan->install;
	Chain *chain = chain_new(supervisor, true);
	unsigned position = hook_log_resume_install(supervisor->sandbox->directory);
	LIST_EACH(hook, *hooks)
		if (delta_hook_is_due(supervisor->applied, supervisor->plan, hook))
			chain_add(chain, hook, KIT_PHASE_INSTALL, position++);

	const bool installed = run_chain(chain, error);
	set_phase(supervisor, KIT_PHASE_RUNTIME);
	return installed;
}

bool hooks_run_startup(Supervisor *supervisor, GError **error)
{
	const PlanHooks *hooks = &supervisor->plan->startup;
	Chain *before = chain_new(supervisor, true);
	Chain *beside = chain_new(supervisor, false);
	hook_log_clear(supervisor->sandbox->directory, KIT_PHASE_RUNTIME);
	for (size_t i = 0; i < hooks->count; i++)
		chain_add(hooks->items[i].blocks_agent ? before : beside, &hooks->items[i],
			  KIT_PHASE_RUNTIME, i);

	GError *problem = NULL;
	g_autoptr(json_t) timeout = settings_get(SETTING_STARTUP_TIMEOUT, NULL, &problem);
	before->timeout_s = json_integer_value(timeout);
	if ((!timeout || !run_chain(before, &problem)) &&
	    !supervisor_tolerate(supervisor, problem, error))
		return false;
	advance(beside);
	return true;
}

void hooks_end(Supervisor *supervisor)
{
	g_clear_pointer(&supervisor->hooks, g_ptr_array_unref);
}
