/* kit diff */
#include "cli/kit_diff.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/author/compare.h"

static const Option options[] = {
	{ "a-arg", 0, "NAME=VALUE", N_("Answer an argument on side A"), .repeatable = true },
	{ "b-arg", 0, "NAME=VALUE", N_("Answer an argument on side B"), .repeatable = true },
	{ "a-args-file", 0, "FILE", N_("Read side A's answers from a file"), .repeatable = true },
	{ "b-args-file", 0, "FILE", N_("Read side B's answers from a file"), .repeatable = true },
	{ "a-source", 0, NULL, N_("Take side A as written, and compare the text") },
	{ "b-source", 0, NULL, N_("Take side B as written, and compare the text") },
	{ "fail-on-widen", 0, NULL, N_("Exit with 1 if B opens any access") },
	{ 0 },
};

static bool run(Call *call, GError **error)
{
	g_autoptr(KitValues) a = kit_values_load(call_values(call, "a-args-file"),
						 call_values(call, "a-arg"), error);
	g_autoptr(KitValues) b = a ? kit_values_load(call_values(call, "b-args-file"),
						     call_values(call, "b-arg"), error)
				   : NULL;
	const CompareSide before = { call->args[0], a, call_has(call, "a-source") };
	const CompareSide after = { call->args[call->arg_count - 1], b,
				    call_has(call, "b-source") };
	g_autoptr(PlanDiff) diff =
		b ? compare_sides(&before, &after, progress_job(call), error) : NULL;

	if (!diff)
		return false;
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) json = plan_diff_to_json(diff);
		output_data(call, json);
	} else {
		kit_diff_print(diff);
	}
	if (call_has(call, "fail-on-widen") && plan_diff_widens(diff))
		return error_set(error, ERROR_FAILED, _("access widens"));
	return true;
}

const Command kit_diff_commands[] = {
	{
		.name = "diff",
		.operands = "A [B]",
		.summary = N_("Compare kits or sandboxes, and show what access opens and closes"),
		.details = N_("Each side is a kit or the name of a sandbox, with its own values. "
			      "Without B, both sides are A. Order and formatting make no "
			      "difference, and an unanswered argument stays as its reference."),
		.min_args = 1,
		.max_args = 2,
		.options = { options, output_options },
		.run = run,
	},
	{ 0 },
};
