/* kit validate */
#include "cli/diagnostic.h"
#include "cli/kit_args.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/author/validate.h"

static const Option options[] = {
	{ "strict", 0, NULL, N_("Refuse the forms that kitbox reads but sbx does not") },
	{ "fail-on-warning", 0, NULL, N_("Exit with 1 on a warning too") },
	{ 0 },
};

static void print_verdict(const char *reference, const Diagnostics *diagnostics)
{
	const size_t errors = diagnostics->error_count, warnings = diagnostics->warning_count;

	LIST_EACH(diagnostic, diagnostics->list)
		diagnostic_print(diagnostic);
	if (errors >= DIAGNOSTICS_LIMIT)
		output_note(_("✗ %s has %d errors or more"), reference, DIAGNOSTICS_LIMIT);
	else if (errors > 0)
		output_note(g_dngettext(GETTEXT_PACKAGE, "✗ %s has %zu error",
					"✗ %s has %zu errors", errors),
			    reference, errors);
	else if (warnings > 0)
		output_line(g_dngettext(GETTEXT_PACKAGE, "✓ %s is valid, with %zu warning",
					"✓ %s is valid, with %zu warnings", warnings),
			    reference, warnings);
	else
		output_line(_("✓ %s is valid"), reference);
	output_flush();
}

static bool run(Call *call, GError **error)
{
	g_autoptr(KitValues) values = kit_args_load(call, error);
	const ValidateOptions how = { values, call->arg_count > 1, call_has(call, "strict") };
	g_autoptr(json_t) verdicts = json_array();
	bool valid = true, warned = false;

	if (!values)
		return false;
	for (unsigned i = 0; i < call->arg_count; i++) {
		g_autoptr(Diagnostics) diagnostics = diagnostics_new();
		g_autoptr(GError) problem = NULL;

		valid &= validate_kit(call->args[i], &how, progress_job(call), diagnostics,
				      &problem);
		warned |= diagnostics->warning_count > 0;
		if (!job_check(progress_job(call), error))
			return false;
		if (output_format(call) == OUTPUT_DATA)
			json_array_append_new(verdicts, validate_to_json(diagnostics, problem));
		else
			print_verdict(call->args[i], diagnostics);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, call->arg_count > 1 ? verdicts : json_array_get(verdicts, 0));
	if (valid && warned && call_has(call, "fail-on-warning"))
		return error_set(error, ERROR_INVALID, _("there are warnings"));
	return valid;
}

const Command kit_validate_commands[] = {
	{
		.name = "validate",
		.operands = "KIT...",
		.summary = N_("Check kits, and show every error and warning with its place"),
		.details = N_("KIT is a kit reference or a descriptor file. Values that you give "
			      "are checked too; a required argument may stay unanswered."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { options, kit_args_options, kit_offline_options, output_options },
		.run = run,
	},
	{ 0 },
};
