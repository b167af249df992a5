/* Commands that get the host ready, and check it. */
#include "cli/output.h"
#include "cli/progress.h"
#include "core/diagnose/diagnose.h"
#include "core/image/image.h"
#include "core/sandbox/settings.h"

static const Option setup_options[] = {
	{ "builder", 0, NULL, N_("Also make the image that recipes are built in") },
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

static bool run_diagnose(Call *call, GError **error)
{
	g_autoptr(GPtrArray) checks = diagnose_run();
	if (output_format(call) == OUTPUT_TEXT) {
		print_checks(checks);
	} else {
		g_autoptr(json_t) report = diagnose_to_json(checks);
		output_data(call, report);
	}
	return diagnose_count(checks, CHECK_FAIL) == 0;
}

const Command setup_commands[] = {
	{
		.name = "setup",
		.operands = "[MIXIN...]",
		.max_args = ARGS_ANY,
		.summary = N_("Fetch the guest kernel and make the shell image"),
		.details =
			N_("Both come from the Debian mirror in apt's sources, and need no root. "
			   "What is already in the cache is kept. With any of docker, node and "
			   "python, it makes the image for that combination of built-in mixins."),
		.options = { setup_options, output_options, progress_options },
		.run = run_setup,
	},
	{
		.name = "diagnose",
		.summary = N_("Check that this host can run sandboxes"),
		.details = N_("Says what is missing, and which accelerator is used and why. "
			      "Exits with 1 if a check fails."),
		.options = { output_options },
		.run = run_diagnose,
	},
	{ 0 },
};
