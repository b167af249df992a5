#include "cli/session.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/variables.h"
#include "core/workspace/hazards.h"

const Option session_env_options[] = {
	{ "env", 'e', "NAME[=VALUE]", N_("Set a variable; a bare NAME copies yours"),
	  .repeatable = true },
	{ "env-file", 0, "FILE", N_("Read variables from a file"), .repeatable = true },
	{ 0 },
};

const Option session_workdir_options[] = {
	{ "workdir", 'w', "DIRECTORY", N_("Start there, not in the workspace") },
	{ 0 },
};

char **session_env_load(const Call *call, GError **error)
{
	return variables_load(call_values(call, "env-file"), call_values(call, "env"), error);
}

void session_warn_of_hazards(const Sandbox *sandbox, bool removing)
{
	g_auto(GStrv) hazards = hazards_find(sandbox, NULL);
	g_autofree char *warning = hazards_explain(removing ? NULL : sandbox, hazards);
	if (warning)
		output_warning(warning);
}

bool session_join(Call *call, const Sandbox *sandbox, const SessionSpec *spec, GError **error)
{
	/* A script that reads the command's stderr should find nothing of ours there. */
	if (!progress_can_ask(call))
		progress_silence();
	Job *job = progress_job(call);
	const bool started = sandbox_start(sandbox, job, error) && job_check(job, error);
	progress_clear();
	progress_debug("sandbox %s %s", sandbox->name, started ? "runs" : "did not start");
	const bool ran = started && session_run(sandbox->directory, spec, &call->exit_code, error);
	if (started)
		session_warn_of_hazards(sandbox, false);
	if (ran)
		return true;
	if (started && error_is(*error, ERROR_NOT_FOUND)) {
		g_clear_error(error);
		error_set(error, ERROR_NOT_FOUND, _("sandbox '%s' was stopped"), sandbox->name);
	}
	call->exit_code = EXIT_NOT_RUN;
	return false;
}
