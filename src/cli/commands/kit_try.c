/* kit learn, test and replay. */
#include <unistd.h>

#include "cli/describe.h"
#include "cli/kit_args.h"
#include "cli/kit_patch.h"
#include "cli/order.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/author/replay.h"
#include "core/author/trial.h"

static const Option trial_options[] = {
	{ "on", 0, "WORKLOAD",
	  N_("Run on this; by default the kit's required agent, or else shell") },
	{ "dry-run", 0, NULL, N_("Check and show the sandbox, and run nothing") },
	{ 0 },
};

static const Option learn_options[] = {
	{ "allow", 0, "PATTERN", N_("Let these hosts through without asking"), .repeatable = true },
	{ "write", 0, NULL, N_("Add the rules to the kit without asking") },
	{ 0 },
};

static const Option test_options[] = {
	{ "junit", 0, "FILE", N_("Also write the results there, as JUnit XML") },
	{ 0 },
};

static void print_report(const Call *call, const Report *report)
{
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) json = report_to_json(report);
		output_data(call, json);
		return;
	}
	LIST_EACH(finding, report->findings) {
		g_auto(GStrv) lines = g_strsplit(finding->detail ? finding->detail : "", "\n", -1);
		output_line("%s %s", finding_mark(finding), finding->text);
		for (char **line = lines; *line; line++)
			output_line("  │ %s", *line);
	}
	if (report->patch)
		kit_patch_print(report->patch);
}

static bool offer_patch(const Call *call, const Patch *patch, GError **error)
{
	if (call_has(call, "write") ||
	    job_confirm(progress_job(call), _("Write this to %s?"), patch->file))
		return kit_patch_write(patch, error);
	output_note(_("The kit is unchanged; --write adds these rules."));
	return true;
}

static bool write_junit(const Call *call, const Report *report, GError **error)
{
	const char *path = call_value(call, "junit");
	g_autofree char *xml = report_to_junit(report, call->args[0]);

	return !path ||
	       g_file_set_contents_full(path, xml, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static bool show_trial(const TrialOptions *options, Job *job, GError **error)
{
	g_autoptr(Trial) trial = trial_new(options, job, error);
	g_autoptr(Table) table = table_new(2);

	if (trial)
		describe_rows(table, trial->draft->sandbox, trial->draft->plan);
	table_print(table, 2);
	return trial != NULL;
}

static bool run_trial(Call *call, GError **error)
{
	g_auto(Order) order = { 0 };
	if (!order_read(&order, call, error))
		return false;
	order.request.workload = call_value(call, "on");
	const TrialOptions options = { call->args[0], order.request, call->tail, STDERR_FILENO,
				       call_values(call, "allow") };
	Job *job = progress_job(call);
	if (call_has(call, "dry-run"))
		return show_trial(&options, job, error);

	g_autoptr(Report) report =
		(g_str_equal(call->command->name, "learn") ? trial_learn : trial_test)(&options,
										       job, error);
	if (!report)
		return false;
	print_report(call, report);
	return write_junit(call, report, error) &&
	       (!report->patch || offer_patch(call, report->patch, error)) && report->failures == 0;
}

static bool run_replay(Call *call, GError **error)
{
	g_autoptr(KitValues) values = kit_args_load(call, error);
	g_autoptr(Report) report = values ? replay_kit(call->args[0], call->args + 1, values,
						       progress_job(call), error)
					  : NULL;

	if (report)
		print_report(call, report);
	return report && report->failures == 0;
}

const Command kit_try_commands[] = {
	{
		.name = "learn",
		.operands = "KIT [PATH[:ro]...] [-- COMMAND...]",
		.summary = N_("Find the hosts that a kit needs, and add their rules"),
		.details =
			N_("The kit, and then COMMAND, run in a throwaway sandbox that asks about "
			   "each new host. With nobody to ask, only --allow lets one through."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.tail = TAIL_AFTER_DASHES,
		.options = { learn_options, trial_options, request_options, kit_args_options,
			     session_env_options, progress_options, output_options },
		.run = run_trial,
	},
	{
		.name = "test",
		.operands = "KIT [PATH[:ro]...] [-- COMMAND...]",
		.summary = N_("Boot a kit under deny-all, and check that it works"),
		.details = N_("It fails unless hooks pass, variables and files land, COMMAND "
			      "passes, startup can run twice and nothing is blocked."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.tail = TAIL_AFTER_DASHES,
		.options = { test_options, trial_options, request_options, kit_args_options,
			     session_env_options, progress_options, output_options },
		.run = run_trial,
	},
	{
		.name = "replay",
		.operands = "KIT [SANDBOX...]",
		.summary = N_("Judge recorded traffic against an edited kit"),
		.details = N_("By default it takes every sandbox that was made with the kit. It "
			      "fails if something would now be blocked."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { kit_args_options, output_options },
		.run = run_replay,
	},
	{ 0 },
};
