#include "core/sandbox/lifecycle.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "core/sandbox/format.h"
#include "core/sandbox/root.h"
#include "core/sandbox/storage.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"

bool sandbox_is_running(const Sandbox *sandbox)
{
	return supervisor_is_running(sandbox->directory);
}

bool sandbox_is_unresponsive(const Sandbox *sandbox)
{
	return supervisor_is_unresponsive(sandbox->directory) && sandbox_is_running(sandbox);
}

bool sandbox_check_whole(const Sandbox *sandbox, GError **error)
{
	return !sandbox->layers || *sandbox->layers ||
	       error_set(error, ERROR_FAILED, _("cannot start sandbox '%s': its record is damaged"),
			 sandbox->name);
}

static bool is_removed(const Sandbox *sandbox)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(Sandbox) stored = sandbox_load(sandbox->id, &problem);
	return stored ? stored->stage == SANDBOX_REMOVING : error_is(problem, ERROR_NOT_FOUND);
}

bool sandbox_start(const Sandbox *sandbox, Job *job, GError **error)
{
	if (!format_check(sandbox, error) || !sandbox_check_whole(sandbox, error))
		return false;
	if (!supervisor_start(sandbox->id, sandbox->directory, job, error)) {
		if (is_removed(sandbox)) {
			g_clear_error(error);
			error_set(error, ERROR_NOT_FOUND, _("sandbox '%s' was removed"),
				  sandbox->name);
		}
		return false;
	}
	if (sandbox_is_unresponsive(sandbox))
		job_report(job, JOB_WARNING,
			   _("sandbox '%s' does not answer; \"kitbox stop %s\" ends it"),
			   sandbox->name, sandbox->name);
	/* On a full disk, a sandbox that can be entered is worth more than this time. */
	sandbox_touch(sandbox, NULL);
	return true;
}

bool sandbox_stop(const Sandbox *sandbox, Job *job, GError **error)
{
	if (sandbox_is_unresponsive(sandbox))
		job_report(job, JOB_STEP,
			   _("Waiting for %s, which does not answer, for a minute at most"),
			   sandbox->name);
	bool abrupt = false;
	if (!supervisor_stop(sandbox->directory, &abrupt, job, error))
		return false;
	if (abrupt)
		job_report(job, JOB_WARNING,
			   _("the guest of sandbox '%s' did not answer or could not write out its "
			     "files, so their latest changes may be lost"),
			   sandbox->name);
	return true;
}

unsigned sandbox_count_sessions(const Sandbox *sandbox)
{
	SupervisorStatus status;
	return supervisor_status(sandbox->directory, &status, NULL) ? status.sessions : 0;
}

int sandbox_claim(const char *id, bool wait, GError **error)
{
	/* Each sandbox locks one byte of a shared file, so a killed holder leaves no file behind.
	 */
	g_autofree char *path = paths_data("claims.lock");
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
	digest[15] = '\0';
	struct flock byte = { .l_type = F_WRLCK,
			      .l_start = g_ascii_strtoll(digest, NULL, 16),
			      .l_len = 1 };

	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && TEMP_FAILURE_RETRY(fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &byte)) == 0)
		return g_steal_fd(&fd);
	if (errno == EAGAIN)
		error_set(error, ERROR_EXISTS, _("another kitbox is working on the sandbox"));
	else
		error_set_errno(error, _("cannot lock %s"), path);
	return -1;
}

bool sandbox_remove_claimed(const char *id, GError **error)
{
	g_autofree char *directory = sandbox_directory(id);
	if (!sandbox_mark_removing(id, error) || !supervisor_kill(directory, error) ||
	    !sandbox_discard(id, error))
		return false;
	store_fill_reserve();
	return true;
}

bool sandbox_remove(const Sandbox *sandbox, GError **error)
{
	if (!format_check(sandbox, error))
		return false;
	g_auto(GStrv) volumes = storage_list_volumes(sandbox->name);
	/* A change that waits for a frozen guest would hold the claim for minutes. */
	if (!*volumes && sandbox_is_unresponsive(sandbox))
		supervisor_kill(sandbox->directory, NULL);
	auto_fd int claim = sandbox_claim(sandbox->id, true, error);
	/* Volumes outlive it, so what was written to them must reach the disk. */
	return claim >= 0 && (!*volumes || sandbox_stop(sandbox, NULL, error)) &&
	       sandbox_remove_claimed(sandbox->id, error);
}

void sandbox_sweep(void)
{
	g_auto(GStrv) ids = sandbox_list_unfinished(NULL);
	for (char **id = ids; id && *id; id++) {
		auto_fd int claim = sandbox_claim(*id, false, NULL);
		/* Its creator may have finished, and let go, since the list was read. */
		g_autoptr(Sandbox) sandbox = claim < 0 ? NULL : sandbox_load(*id, NULL);
		if (sandbox && sandbox->stage != SANDBOX_CREATED)
			sandbox_remove_claimed(*id, NULL);
	}
}

/* Only the first failure is kept; one supervisor's silence must not leave the others behind. */
static bool reload(const char *id, const char *name, GError **error)
{
	g_autofree char *directory = sandbox_directory(id);
	g_autoptr(GError) problem = NULL;
	if (supervisor_reload(directory, &problem))
		return true;
	if (error && !*error)
		g_propagate_prefixed_error(error, g_steal_pointer(&problem),
					   _("sandbox '%s' has not taken up the change: "), name);
	return false;
}

bool sandbox_reload_all(GError **error)
{
	/* In this order, a create that ends between the two lists is in both, not in neither. */
	g_auto(GStrv) unfinished = sandbox_list_unfinished(error);
	g_autoptr(GPtrArray) listed = unfinished ? sandbox_list(error) : NULL;
	if (!listed)
		return false;

	bool reloaded = true;
	for (char **id = unfinished; *id; id++)
		reloaded &= reload(*id, *id, error);
	for (unsigned i = 0; i < listed->len; i++) {
		const Sandbox *sandbox = listed->pdata[i];
		reloaded &= reload(sandbox->id, sandbox->name, error);
	}
	return reloaded;
}

/* How many words of the launch command stay when the user gives arguments of their own. */
static unsigned count_kept(const Plan *plan, const KitSource *workload,
			   const char *const *arguments)
{
	if (!arguments || !*arguments || **arguments == '-')
		return G_MAXUINT;
	/* To the built-in shell, they are a command to run. */
	if (workload->builtin)
		return 0;
	return MAX(1, plan->entrypoint ? g_strv_length((char **)plan->entrypoint) : 0);
}

char **sandbox_agent_argv(const Sandbox *sandbox, bool terminal, const char *const *arguments,
			  GError **error)
{
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	if (!plan)
		return NULL;
	const char *const *launch = terminal ? plan->launch_terminal : plan->launch;
	const KitSource *workload = plan->workload ? plan_find_kit(plan, plan->workload) : NULL;
	if (!workload || !launch || !*launch) {
		error_set(error, ERROR_INVALID, _("sandbox '%s' has no agent to run"),
			  sandbox->name);
		return NULL;
	}

	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	for (unsigned kept = count_kept(plan, workload, arguments); kept > 0 && *launch; kept--)
		g_strv_builder_add(argv, *launch++);
	if (arguments)
		g_strv_builder_addv(argv, (const char **)arguments);
	return root_launch(sandbox, g_strv_builder_end(argv));
}

const char *const *sandbox_shell_argv(void)
{
	static const char *const argv[] = {
		"sh", "-c", "command -v bash >/dev/null && exec bash -l; exec sh -l", NULL
	};
	return argv;
}
