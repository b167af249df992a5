#include "core/supervisor/supervisor.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/changes.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/storage.h"
#include "core/supervisor/contact.h"
#include "core/supervisor/files.h"
#include "core/supervisor/furnish.h"
#include "core/supervisor/hooks.h"
#include "core/supervisor/publish.h"
#include "core/supervisor/pulse.h"
#include "core/supervisor/requests.h"
#include "core/supervisor/server.h"

enum {
	SHUTDOWN_TIMEOUT_MS = 60000,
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

	/* Each connection takes a descriptor here, and each open file one in virtiofsd. */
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

bool supervisor_tolerate(Supervisor *supervisor, GError *problem, GError **error)
{
	if (supervisor->sandbox->stage == SANDBOX_CREATING || error_is(problem, ERROR_CANCELLED) ||
	    !guest_check(supervisor->guest, NULL)) {
		g_propagate_error(error, problem);
		return false;
	}
	job_report(supervisor->job, JOB_WARNING, "%s", problem->message);
	g_error_free(problem);
	return true;
}

static bool load(Supervisor *supervisor, Server *server, const char *id, GError **error)
{
	const Sandbox *sandbox = supervisor->sandbox = sandbox_load(id, error);
	if (!sandbox)
		return false;
	if (sandbox->stage == SANDBOX_REMOVING)
		return error_set(error, ERROR_NOT_FOUND, _("sandbox '%s' not found"),
				 sandbox->name);
	if (!server_listen(server, error) ||
	    !(supervisor->plan = sandbox_load_plan(sandbox, error)) ||
	    !(supervisor->gateway = gateway_new(supervisor->loop, sandbox, error)))
		return false;
	supervisor->environment =
		environment_new(sandbox, supervisor->plan, gateway_ca_pem(supervisor->gateway));
	if (sandbox->grants.ssh_agent) {
		/* Each login has an agent of its own, so the one from create may be gone. */
		g_autofree char *current = grants_find_ssh_agent();
		supervisor->ssh = ssh_relay_new(supervisor->plan,
						current ? current : sandbox->grants.ssh_agent);
	}
	return environment_load_secrets(supervisor->environment, sandbox, supervisor->plan, error);
}

/* What a create did is on the disk before the sandbox is listed, so no crash can half undo it. */
static bool commit(Supervisor *supervisor, GError **error)
{
	if (!guest_ask(supervisor->guest, CALL_SYNC, &(Buffer){ 0 }, supervisor->job, error) ||
	    !job_check(supervisor->job, error) ||
	    !storage_keep_volumes(supervisor->sandbox, error) ||
	    !sandbox_mark_created(supervisor->sandbox->id, error))
		return false;
	supervisor->sandbox->stage = SANDBOX_CREATED;
	return true;
}

static bool prepare(Supervisor *supervisor, bool creating, GError **error)
{
	GError *problem = NULL;
	return (publish_update(supervisor, &problem) ||
		supervisor_tolerate(supervisor, problem, error)) &&
	       (!creating || guest_files_write_system(supervisor, error)) &&
	       requests_open(supervisor, error) && furnish_guest(supervisor, error) &&
	       guest_files_write_stage(supervisor, PLAN_FILE_BEFORE_INSTALL, error) &&
	       (!creating || hooks_run_install(supervisor, error)) &&
	       guest_files_write_stage(supervisor, PLAN_FILE_AFTER_INSTALL, error) &&
	       guest_files_write_logins(supervisor, error) && hooks_run_startup(supervisor, error);
}

/* A create that fails and is kept counts as booted, with @error set. */
static bool boot(Supervisor *supervisor, GError **error)
{
	const Sandbox *sandbox = supervisor->sandbox;
	const bool creating = sandbox->stage == SANDBOX_CREATING;

	changes_announce(CHANGE_SANDBOXES, sandbox->id);
	job_report(supervisor->job, JOB_STEP, _("Starting %s"), sandbox->name);
	supervisor->guest = guest_start(sandbox, supervisor->plan, supervisor->loop, requests_serve,
					supervisor, supervisor->job, error);
	if (!supervisor->guest)
		return false;
	if (prepare(supervisor, creating, error))
		return !creating || commit(supervisor, error);
	return creating && sandbox->keep_failed && commit(supervisor, NULL);
}

static void serve(Supervisor *supervisor)
{
	Pulse *pulse = pulse_start(supervisor);
	while (job_check(running, NULL) && guest_check(supervisor->guest, NULL))
		loop_turn(supervisor->loop);
	pulse_stop(pulse);
}

static void end_guest(Supervisor *supervisor)
{
	hooks_end(supervisor);
	publish_end(supervisor);
	if (supervisor->sandbox->stage == SANDBOX_CREATED) {
		g_autoptr(GuestCall) call =
			guest_call(supervisor->guest, CALL_SHUTDOWN, &(Buffer){ 0 }, NULL, 0);
		guest_call_wait(call, SHUTDOWN_TIMEOUT_MS, shutting_down, NULL);
	}
	g_clear_pointer(&supervisor->guest, guest_free);
}

static void wind_up(Supervisor *supervisor, const char *id)
{
	if (supervisor->guest)
		end_guest(supervisor);
	g_clear_pointer(&supervisor->ssh, ssh_relay_free);
	g_clear_pointer(&supervisor->gateway, gateway_free);
	while (wait(NULL) > 0)
		continue;
	if (supervisor->sandbox && supervisor->sandbox->stage == SANDBOX_CREATING &&
	    !job_check(running, NULL))
		sandbox_discard(id, NULL);
	close(SUPERVISOR_LOCK_FD);
	changes_announce(CHANGE_SANDBOXES, id);

	g_clear_pointer(&supervisor->environment, environment_free);
	g_clear_pointer(&supervisor->plan, plan_free);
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
