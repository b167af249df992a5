#include "core/environment/commands.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"

bool commands_exist(const Env *env, EnvPhase phase)
{
	LIST_EACH(command, env->commands)
		if (command->phase == phase)
			return !env->choices.skip_commands;
	return false;
}

/* Commands call "sbx" about the sandbox, and only this very program knows it. */
static bool link_programs(const char *directory, GError **error)
{
	static const char *const names[] = { "sbx", PACKAGE };
	g_autofree char *self = paths_self();

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_build_filename(directory, names[i], NULL);
		if (symlink(self, path) < 0)
			return error_set_errno(error, _("cannot create %s"), path);
	}
	return true;
}

static char **make_variables(const Env *env, EnvPhase phase, const char *programs)
{
	g_autoptr(GString) files = g_string_new(NULL);
	const EnvFile *first = env->files.items;
	LIST_EACH(file, env->files)
		g_string_append_printf(files, "%s%s", files->len > 0 ? ":" : "", file->path);
	g_autofree char *path = g_strjoin(":", programs, g_getenv("PATH"), NULL);
	const char *const pairs[][2] = {
		{ "SBX_LIFECYCLE_PHASE", env_phase_names[phase] },
		{ "SBX_ENV_FILE", first[first->holds_defaults && env->files.count > 1].path },
		{ "SBX_ENV_FILES", files->str },
		{ "SBX_ENV_DIR", env->directory },
		{ "SBX_SANDBOX_NAME", env->name },
		{ "SBX_AGENT", env->agent },
		{ "SBX_WORKSPACE", env->workspace.path ? env->workspace.path : "" },
		{ "PATH", path },
	};

	char **variables = paths_pin(g_get_environ());
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		variables = g_environ_setenv(variables, pairs[i][0], pairs[i][1], TRUE);
	return variables;
}

static bool run_one(const EnvCommand *command, char **variables, bool attached, Job *job,
		    GError **error)
{
	static const ProcessFd streams[] = { { STDERR_FILENO, STDOUT_FILENO },
					     { STDERR_FILENO, STDERR_FILENO },
					     { STDIN_FILENO, STDIN_FILENO } };
	const char *chosen = g_getenv("SHELL");
	g_autofree char *line = g_strndup(command->command, strcspn(command->command, "\n"));
	g_autofree char *name = g_strdup_printf("%s \"%s\"", env_phase_names[command->phase],
						command->name ? command->name : line);
	double seconds = 0;
	char limit[G_ASCII_DTOSTR_BUF_SIZE];

	if (command->timeout)
		text_parse_duration(command->timeout, &seconds, NULL);
	const char *const argv[] = { "timeout",
				     "--kill-after=5",
				     g_ascii_dtostr(limit, sizeof limit, seconds),
				     chosen && *chosen ? chosen : "sh",
				     "-c",
				     command->command,
				     NULL };
	const ProcessSpec spec = { argv + (seconds > 0 ? 0 : 3),
				   (const char *const *)variables,
				   command->directory,
				   name,
				   streams,
				   attached ? 2U + (isatty(STDIN_FILENO) != 0) : 0 };
	const int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
	g_autoptr(GError) problem = NULL;

	job_report(job, JOB_STEP, _("Running %s on the host"), name);
	if (process_run(&spec, job, NULL, &problem))
		return true;
	if (!job_check(job, error))
		return false;
	if (seconds > 0 && g_get_monotonic_time() >= deadline)
		return error_set(error, ERROR_FAILED, _("%s did not end within %s"), name,
				 command->timeout);
	return error_set(error, ERROR_FAILED, "%s", problem->message);
}

bool commands_run(const Manifest *approved, EnvPhase phase, bool attached, Job *job, GError **error)
{
	const Env *env = approved->env;
	if (!commands_exist(env, phase))
		return true;

	g_autofree char *programs = g_dir_make_tmp("kitbox-env-XXXXXX", error);
	if (!programs)
		return false;

	g_auto(GStrv) variables = make_variables(env, phase, programs);
	bool ran = link_programs(programs, error);
	LIST_EACH(command, env->commands)
		if (ran && command->phase == phase)
			ran = manifest_confirm_run(approved, command->command, command->directory,
						   job, error) &&
			      run_one(command, variables, attached, job, error);
	files_remove_tree(programs, NULL);
	return ran;
}
