#include "core/supervisor/supervisor.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/changes.h"
#include "core/sandbox/format.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/storage.h"
#include "core/sandbox/undo.h"
#include "core/supervisor/contact.h"
#include "core/supervisor/dockerd.h"
#include "core/supervisor/files.h"
#include "core/supervisor/furnish.h"
#include "core/supervisor/hooks.h"
#include "core/supervisor/meter.h"
#include "core/supervisor/publish.h"
#include "core/supervisor/pulse.h"
#include "core/supervisor/requests.h"
#include "core/supervisor/server.h"
#include "core/workspace/hazards.h"
#include "core/workspace/unsaved.h"

enum {
	SHUTDOWN_TIMEOUT_MS = 60000,
	FROZEN_TIMEOUT_MS = 8000,
};

/* For the signal handler. Either signal ends the run; the second also ends the shutdown. */
static Job *running;
static Job *shutting_down;

static void on_signal(int number)
{
	job_cancel(running);
	if (number == SUPERVISOR_KILL_SIGNAL)
		job_cancel(shutting_down);
}

static void report(JobEvent event, const char *text, void *data)
{
	server_report(*(Server **)data, event, text);
}

/* The loop need only wake: whoever turns it asks the job. */
static void wake(void *data, uint32_t events)
{
}

static bool prepare_process(Loop *loop)
{
	static Watch watches[] = { { wake }, { wake } };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	sigaction(SUPERVISOR_STOP_SIGNAL, &action, NULL);
	sigaction(SUPERVISOR_KILL_SIGNAL, &action, NULL);
	signal(SIGPIPE, SIG_IGN);

	/* Each connection takes a descriptor here, and each open file two in kitbox-share. */
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	/* As the reaper of our children's children, we can tell when the last has gone. */
	return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
	       watch_start(&watches[0], loop, job_cancel_fd(running), EPOLLIN | EPOLLET) &&
	       watch_start(&watches[1], loop, job_cancel_fd(shutting_down), EPOLLIN | EPOLLET) &&
	       fcntl(SUPERVISOR_LOCK_FD, F_SETFD, FD_CLOEXEC) == 0 &&
	       dprintf(SUPERVISOR_LOCK_FD, "%d\n", getpid()) > 0;
}

bool supervisor_is_provisional(const Supervisor *supervisor)
{
	return supervisor->sandbox->stage == SANDBOX_CREATING ||
	       supervisor->applied != supervisor->plan;
}

bool supervisor_tolerate(Supervisor *supervisor, GError *problem, GError **error)
{
	if (supervisor_is_provisional(supervisor) || error_is(problem, ERROR_CANCELLED) ||
	    !guest_check(supervisor->guest, NULL)) {
		g_propagate_error(error, problem);
		return false;
	}
	job_report(supervisor->job, JOB_WARNING, "%s", problem->message);
	g_error_free(problem);
	return true;
}

/* Reads the record and plan. @backend is given while the machine is off. */
static bool read_state(Supervisor *supervisor, const Backend *backend, GError **error)
{
	Plan *before = NULL;
	bool fresh = false;
	if (!undo_take_change(supervisor->sandbox, backend, &before, &fresh, error))
		return false;
	if (before)
		g_ptr_array_add(supervisor->plans, before);
	g_autoptr(Sandbox) sandbox = sandbox_load(supervisor->sandbox->id, error);
	Plan *plan = sandbox ? sandbox_load_plan(sandbox, error) : NULL;
	if (!plan)
		return false;

	g_ptr_array_add(supervisor->plans, plan);
	g_clear_pointer(&supervisor->environment, environment_free);
	sandbox_free(supervisor->sandbox);
	supervisor->sandbox = g_steal_pointer(&sandbox);
	supervisor->plan = plan;
	const bool blank =
		supervisor->sandbox->stage == SANDBOX_CREATING && !supervisor->sandbox->forked;
	supervisor->applied = fresh || blank ? NULL : before ? before : plan;
	return true;
}

static bool make_environment(Supervisor *supervisor, GError **error)
{
	supervisor->environment = environment_new(supervisor->sandbox, supervisor->plan,
						  gateway_ca_pem(supervisor->gateway));
	return environment_load_secrets(supervisor->environment, supervisor->sandbox,
					supervisor->plan, error);
}

static bool load(Supervisor *supervisor, Server *server, const char *id, GError **error)
{
	supervisor->sandbox = sandbox_load(id, error);
	if (!supervisor->sandbox)
		return false;
	if (supervisor->sandbox->stage == SANDBOX_REMOVING)
		return error_set(error, ERROR_NOT_FOUND, "sandbox '%s' not found",
				 supervisor->sandbox->name);
	const Backend *backend = backend_find(supervisor->sandbox->backend, error);
	if (!backend || !format_mark(supervisor->sandbox, error) || !server_listen(server, error) ||
	    !read_state(supervisor, backend, error) ||
	    !(supervisor->gateway = gateway_new(supervisor->loop, supervisor->sandbox, error)))
		return false;

	const char *agent = supervisor->sandbox->grants.ssh_agent;
	if (agent) {
		/* Each login has an agent of its own, so the one from create may be gone. */
		g_autofree char *current = grants_find_ssh_agent();
		supervisor->ssh = ssh_relay_new(supervisor->plan, current ? current : agent);
	}
	return make_environment(supervisor, error);
}

/* What a create or a change did is on the disk before it counts, so no crash can half undo it. */
static bool commit(Supervisor *supervisor, GError **error)
{
	g_autoptr(GuestCall) sync =
		guest_call(supervisor->guest, CALL_SYNC, &(Buffer){ 0 }, NULL, 0);
	const Message *synced = guest_call_wait(sync, GUEST_TIMEOUT_MS, supervisor->job, error);
	if (synced && !supervisor->applied)
		unsaved_begin(supervisor->sandbox, message_number(synced, "time", -1));
	if (!synced || !job_check(supervisor->job, error) ||
	    !storage_keep_volumes(supervisor->sandbox, error) ||
	    !(supervisor->sandbox->stage == SANDBOX_CREATING
		      ? sandbox_mark_created(supervisor->sandbox->id, error)
		      : undo_keep(supervisor->sandbox, error)))
		return false;
	supervisor->sandbox->stage = SANDBOX_CREATED;
	supervisor->applied = supervisor->plan;
	return true;
}

static bool prepare(Supervisor *supervisor, bool creating, GError **error)
{
	GError *problem = NULL;
	return (publish_update(supervisor, &problem) ||
		supervisor_tolerate(supervisor, problem, error)) &&
	       (!creating || guest_files_write_system(supervisor, error)) &&
	       requests_open(supervisor, error) && furnish_guest(supervisor, error) &&
	       guest_files_remove_old(supervisor, error) &&
	       guest_files_write_stage(supervisor, PLAN_FILE_BEFORE_INSTALL, true, error) &&
	       hooks_run_install(supervisor, error) &&
	       guest_files_write_stage(supervisor, PLAN_FILE_AFTER_INSTALL, true, error) &&
	       guest_files_write_logins(supervisor, error) && dockerd_start(supervisor, error) &&
	       hooks_run_startup(supervisor, error);
}

static bool journal(const Supervisor *supervisor, JournalStep step, GError **error)
{
	Buffer fields = { 0 };
	fields_add_number(&fields, "step", step);
	/* A stop must not keep files from being put back. */
	return guest_ask(supervisor->guest, CALL_JOURNAL, &fields,
			 step == JOURNAL_OPEN ? running : shutting_down, error);
}

/* The copy of the disk does not cover the files that kits put in a workspace. */
static bool prepare_change(Supervisor *supervisor, GError **error)
{
	const bool changed = journal(supervisor, JOURNAL_OPEN, error) &&
			     prepare(supervisor, !supervisor->applied, error) &&
			     commit(supervisor, error);
	journal(supervisor, changed ? JOURNAL_KEEP : JOURNAL_UNDO, NULL);
	return changed;
}

/* A create that fails and is kept counts as booted, with @error set. */
static bool boot(Supervisor *supervisor, GError **error)
{
	const Sandbox *sandbox = supervisor->sandbox;
	const bool creating = sandbox->stage == SANDBOX_CREATING;

	changes_announce(CHANGE_SANDBOXES, sandbox->id);
	unsaved_remember(sandbox, -1);
	job_report(supervisor->job, JOB_STEP, _("Starting %s"), sandbox->name);
	if (supervisor->applied && !guest_check_files(sandbox, error))
		return false;
	supervisor->guest = guest_start(sandbox, supervisor->plan, supervisor->loop, requests_serve,
					supervisor, supervisor->job, error);
	if (!supervisor->guest)
		return false;
	if (!creating && supervisor_is_provisional(supervisor))
		return prepare_change(supervisor, error);
	if (prepare(supervisor, creating, error))
		return !creating || commit(supervisor, error);
	return creating && sandbox->keep_failed && commit(supervisor, NULL);
}

/* Takes up the stored plan on the host. That undoes a change which has begun already. */
static bool take_up(Supervisor *supervisor, GError **error)
{
	return read_state(supervisor, NULL, error) && make_environment(supervisor, error) &&
	       gateway_reload(supervisor->gateway, error);
}

static bool change_files(Supervisor *supervisor, GError **error)
{
	return journal(supervisor, JOURNAL_OPEN, error) &&
	       guest_files_remove_old(supervisor, error) &&
	       guest_files_write_stage(supervisor, PLAN_FILE_BEFORE_INSTALL, false, error) &&
	       guest_files_write_stage(supervisor, PLAN_FILE_AFTER_INSTALL, false, error) &&
	       guest_files_write_logins(supervisor, error);
}

static void change_in_place(Supervisor *supervisor)
{
	g_autoptr(GError) error = NULL;
	if (take_up(supervisor, &error) && change_files(supervisor, &error) &&
	    commit(supervisor, &error)) {
		journal(supervisor, JOURNAL_KEEP, NULL);
		call_done(g_steal_pointer(&supervisor->change), NULL, 0);
		return;
	}
	g_autoptr(GError) ignored = NULL;
	take_up(supervisor, &ignored);
	journal(supervisor, JOURNAL_UNDO, NULL);
	supervisor->applied = supervisor->plan;
	server_refuse(g_steal_pointer(&supervisor->change), error);
}

static void serve(Supervisor *supervisor)
{
	Pulse *pulse = pulse_start(supervisor);
	Meter *meter = meter_start(supervisor);
	HazardWatch *watch = hazards_watch(supervisor->sandbox);
	while (job_check(running, NULL) && guest_check(supervisor->guest, NULL))
		if (supervisor->change)
			change_in_place(supervisor);
		else
			loop_turn(supervisor->loop);
	hazards_unwatch(watch);
	meter_stop(meter);
	pulse_stop(pulse);
}

/* So that a stopped sandbox can be removed without starting it to look. */
static void survey_workspace(Supervisor *supervisor)
{
	Buffer fields = { 0 };
	unsaved_add_survey(supervisor->sandbox, supervisor->plan, &fields);
	g_autoptr(GuestCall) call = guest_call(supervisor->guest, CALL_EXEC, &fields, NULL, 0);
	const Message *done = guest_call_wait(call, SHUTDOWN_TIMEOUT_MS, shutting_down, NULL);
	unsaved_remember(supervisor->sandbox,
			 done ? (uint8_t)message_number(done, "code", SURVEY_FAILED) : -1);
}

/* A busy guest gets the time to write out its files. One that does not run at all never will. */
static bool shut_down(Guest *guest)
{
	const MachineUsage before = guest_usage(guest);
	g_autoptr(GuestCall) call = guest_call(guest, CALL_SHUTDOWN, &(Buffer){ 0 }, NULL, 0);
	return guest_call_wait(call, FROZEN_TIMEOUT_MS, shutting_down, NULL) ||
	       (guest_usage(guest).cpu_time != before.cpu_time &&
		guest_call_wait(call, SHUTDOWN_TIMEOUT_MS - FROZEN_TIMEOUT_MS, shutting_down,
				NULL));
}

/* False if files that the user has may not have been written out. */
static bool end_guest(Supervisor *supervisor)
{
	hooks_end(supervisor);
	publish_end(supervisor);
	const bool created = supervisor->sandbox->stage == SANDBOX_CREATED;
	const bool written = created && shut_down(supervisor->guest);
	if (written && supervisor->sandbox->workspace_count == 0)
		survey_workspace(supervisor);
	g_clear_pointer(&supervisor->guest, guest_free);
	return written || !created;
}

static void wind_up(Supervisor *supervisor, const char *id)
{
	const bool orderly = !supervisor->guest || end_guest(supervisor);
	g_clear_pointer(&supervisor->ssh, ssh_relay_free);
	g_clear_pointer(&supervisor->gateway, gateway_free);
	while (wait(NULL) > 0)
		continue;
	if (supervisor->sandbox && supervisor->sandbox->stage == SANDBOX_CREATING &&
	    !job_check(running, NULL))
		sandbox_discard(id, NULL);
	else if (supervisor->sandbox && supervisor->sandbox->stage == SANDBOX_CREATED &&
		 supervisor->applied != supervisor->plan)
		undo_revert(supervisor->sandbox, backend_find(supervisor->sandbox->backend, NULL),
			    NULL);
	if (orderly)
		(void)!ftruncate(SUPERVISOR_LOCK_FD, 0);
	close(SUPERVISOR_LOCK_FD);
	changes_announce(CHANGE_SANDBOXES, id);

	g_clear_pointer(&supervisor->environment, environment_free);
	g_ptr_array_unref(supervisor->plans);
	g_clear_pointer(&supervisor->sandbox, sandbox_free);
}

int supervisor_main(const char *id)
{
	static const JobOps reporting = { report };
	static const JobOps silent = { 0 };
	static Server *server;
	static Supervisor supervisor;

	/* Taken first, or a descriptor of our own could stand in for one that we were not given. */
	if (fcntl(SUPERVISOR_STARTER_FD, F_SETFD, FD_CLOEXEC) < 0)
		return EXIT_FAILURE;
	running = job_new(&reporting, &server);
	shutting_down = job_new(&silent, NULL);
	supervisor = (Supervisor){
		.loop = loop_new(),
		.job = running,
		.plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free),
		.started_at = g_get_real_time(),
	};
	if (!supervisor.loop || !(server = server_new(&supervisor, SUPERVISOR_STARTER_FD)))
		return EXIT_FAILURE;

	g_autoptr(GError) error = NULL;
	if ((prepare_process(supervisor.loop) ||
	     error_set_errno(&error, _("cannot start a supervisor"))) &&
	    load(&supervisor, server, id, &error) && boot(&supervisor, &error)) {
		server_set_ready(server, error);
		serve(&supervisor);
	}
	server_stop_listening(server);
	wind_up(&supervisor, id);
	server_free(server, error);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
