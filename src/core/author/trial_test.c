#include <string.h>

#include "core/author/trial.h"

enum {
	FILES_AT_ONCE = 200,
};

static bool check_variable(Trial *trial, const PlanVariable *variable, Job *job, GError **error)
{
	g_autofree char *output = NULL;
	const char *const argv[] = { "sh", "-c", "printenv \"$0\" || :", variable->name, NULL };

	if (g_environ_getenv(trial->sandbox->env, variable->name))
		return true;
	if (!trial_exec(trial, argv, job, &output, error))
		return false;
	/* The runtime adds to PATH. */
	g_autofree char *line = g_strconcat(variable->value, "\n", NULL);
	if (g_str_equal(variable->name, "PATH") ? *output : g_str_equal(output, line))
		report_add(trial->report, FINDING_PASS, "variables", NULL, _("variable %s is set"),
			   variable->name);
	else
		report_add(trial->report, FINDING_FAIL, "variables", g_strchomp(output),
			   _("variable %s is not \"%s\""), variable->name, variable->value);
	return true;
}

/* Hooks may rewrite a file, so it need only be there and, if it had content, have some. */
static bool check_files(Trial *trial, const PlanFile *files, size_t count, Job *job, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *output = NULL;

	g_strv_builder_add_many(
		builder, "sh", "-c",
		"while [ $# -gt 0 ]; do test \"$1\" \"$2\"; printf $?; shift 2; done", "sh", NULL);
	for (size_t i = 0; i < count; i++)
		g_strv_builder_add_many(builder, files[i].size > 0 ? "-s" : "-e", files[i].path,
					NULL);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	if (!trial_exec(trial, (const char *const *)argv, job, &output, error))
		return false;
	for (size_t i = 0; i < count; i++) {
		const bool landed = i < strlen(output) && output[i] == '0';
		if (!files[i].staged)
			report_add(
				trial->report, landed ? FINDING_PASS : FINDING_FAIL, "files", NULL,
				landed ? _("file %s is there") : _("file %s is missing or empty"),
				files[i].path);
	}
	return true;
}

static bool check_guest(Trial *trial, Job *job, GError **error)
{
	const Plan *plan = trial->draft->plan;

	job_report(job, JOB_STEP, _("Checking variables and files"));
	LIST_EACH(variable, plan->environment)
		if (!check_variable(trial, variable, job, error))
			return false;
	for (size_t at = 0; at < plan->files.count; at += FILES_AT_ONCE)
		if (!check_files(trial, plan->files.items + at,
				 MIN(plan->files.count - at, FILES_AT_ONCE), job, error))
			return false;
	return trial_run_command(trial, job, error) &&
	       (plan->startup.count == 0 || trial_restart(trial, job, error));
}

Report *trial_test(const TrialOptions *options, Job *job, GError **error)
{
	g_autoptr(Trial) trial = trial_new(options, job, error);

	return trial && trial_boot(trial, job, error) &&
			       (trial->report->failures > 0 || check_guest(trial, job, error)) &&
			       trial_review_traffic(trial, NULL, error)
		       ? trial_finish(trial)
		       : NULL;
}
