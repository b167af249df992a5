/* Commands that get the host ready, and check it. */
#include "base/text.h"
#include "cli/commands/ssh.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/diagnose/diagnose.h"
#include "core/image/image.h"
#include "core/sandbox/settings.h"

static const Option setup_options[] = {
	{ "builder", 0, NULL, N_("Also make the image that recipes are built in") },
	{ 0 },
};

static const Option diagnose_options[] = {
	{ "format", 0, "table|json|yaml|github-issue", N_("How to print; table by default") },
	{ "output", 'o', "FORMAT", .means = "format" },
	{ "json", 0, NULL, N_("Print as JSON") },
	{ "upload", .refusal = N_("kitbox sends nothing anywhere; see --format github-issue") },
	{ 0 },
};

static bool prepare_builder(const Call *call, Job *job, GError **error)
{
	if (!call_has(call, "builder"))
		return true;
	g_autofree char *builder = image_builder_ensure(job, error);
	return builder != NULL;
}

static bool run_setup(Call *call, GError **error)
{
	if (g_strcmp0(call->args[0], "ssh") == 0)
		return ssh_set_up(call, error);
	MixinSet mixins = 0;
	for (const char **name = call->args; *name; name++) {
		if (!mixins_find(*name))
			return error_set(error, ERROR_NOT_FOUND,
					 _("there is no built-in mixin \"%s\""), *name);
		mixins |= mixins_find(*name);
	}
	Job *job = progress_job(call);
	g_autofree char *backend = settings_get_string(SETTING_BACKEND, error);
	const bool boots = !backend || backend_find(backend, NULL)->own_kernel;
	g_autofree char *kernel = backend && boots ? image_kernel_ensure(job, error) : NULL;
	g_autofree char *shell = kernel || !boots ? image_shell_ensure(mixins, job, error) : NULL;
	if (!shell || !prepare_builder(call, job, error))
		return false;

	if (output_format(call) == OUTPUT_TEXT) {
		output_line("%s", boots ? _("The guest kernel and the shell image are ready.")
					: _("The shell image is ready."));
		return true;
	}
	g_autoptr(json_t) paths =
		json_pack("{soso}", "kernel", json_text(kernel), "shell", json_text(shell));
	output_data(call, paths);
	return true;
}

static void print_checks(const GPtrArray *checks)
{
	static const char *const labels[] = {
		[CHECK_PASS] = N_("ok"),
		[CHECK_WARN] = N_("warning"),
		[CHECK_FAIL] = N_("FAILED"),
		[CHECK_SKIP] = N_("skipped"),
	};
	g_autoptr(Table) table = table_new(3);
	for (unsigned i = 0; i < checks->len; i++) {
		const Check *check = checks->pdata[i];
		table_add(table, _(labels[check->status]), _(check->name), check->message);
		if (check->hint)
			table_add(table, "", "", check->hint);
	}
	table_print(table, 0);
}

/* Markdown, to paste into a bug report. */
static void print_issue(const json_t *report)
{
	const json_t *checks = json_object_get(report, "checks");
	output_line("### %s\n", PACKAGE_STRING);
	for (size_t i = 0; i < json_array_size(checks); i++) {
		const json_t *check = json_array_get(checks, i);
		g_autofree char *message = text_clean(json_get_string(check, "message"));
		output_line("- **%s** (%s): %s", json_get_string(check, "name"),
			    json_get_string(check, "status"), message);
	}
}

static bool run_diagnose(Call *call, GError **error)
{
	g_autoptr(GPtrArray) checks = diagnose_run();
	g_autoptr(json_t) report = diagnose_to_json(checks);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, report);
	else if (g_strcmp0(call_value(call, "format"), "github-issue") == 0)
		print_issue(report);
	else
		print_checks(checks);
	return diagnose_count(checks, CHECK_FAIL) == 0;
}

const Command setup_commands[] = {
	{
		.name = "setup",
		.operands = "[MIXIN...] | ssh [remove]",
		.max_args = ARGS_ANY,
		.summary = N_("Fetch the guest kernel and make the shell image"),
		.details =
			N_("Both come from the Debian mirror in apt's sources, and need no root. "
			   "What is already in the cache is kept. With any of docker, node and "
			   "python, it makes the image for that combination of built-in mixins.\n\n"
			   "\"setup ssh\" adds a line to ~/.ssh/config, so that \"ssh NAME.sbx\" "
			   "reaches a "
			   "sandbox, and \"setup ssh remove\" takes it out."),
		.options = { setup_options, output_options, progress_options },
		.run = run_setup,
	},
	{
		.name = "diagnose",
		.summary = N_("Check that this host can run sandboxes"),
		.details = N_("Says what is missing, and which accelerator is used and why. "
			      "Exits with 1 if a check fails."),
		.options = { diagnose_options },
		.run = run_diagnose,
	},
	{ 0 },
};
