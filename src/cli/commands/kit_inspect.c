#include <string.h>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/kit_args.h"
#include "cli/kit_report.h"
#include "cli/output.h"
#include "core/kit/effective.h"
#include "core/source/source.h"

static const Option inspect_options[] = {
	{ "effective", 0, NULL, N_("Print the merged descriptor, with the values filled in") },
	{ 0 },
};

static void print_effective(const Call *call, const Plan *plan)
{
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(Arena) arena = arena_new();
		g_autoptr(json_t) json = yaml_to_json(plan_effective(plan, arena));
		output_data(call, json);
		return;
	}
	g_autofree char *text = plan_effective_yaml(plan);
	output_line("%.*s", (int)strlen(text) - 1, text);
}

static bool run_inspect(Call *call, GError **error)
{
	g_autoptr(KitValues) values = kit_args_load(call, error);
	g_autoptr(GPtrArray) kits = values ? source_load_all(call->args, NULL, error) : NULL;
	g_autoptr(Plan) plan = kits ? plan_new(kits, values, PLAN_CHECK, error) : NULL;

	if (!plan)
		return false;
	LIST_EACH(skip, plan->skipped) {
		g_autofree char *origin = origin_format(&skip->origin);
		g_autofree char *text = g_strdup_printf("%s: %s", origin, skip->reason);
		output_warning(text);
	}
	if (call_has(call, "effective")) {
		print_effective(call, plan);
	} else if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) json = kit_report_json(kits, plan);
		output_data(call, json);
	} else {
		kit_report_print(kits, plan);
	}
	return true;
}

const Command kit_inspect_commands[] = {
	{
		.name = "inspect",
		.operands = "KIT...",
		.summary = N_("Show what kits ask for: arguments, network access, files and hooks"),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { inspect_options, kit_args_options, output_options },
		.run = run_inspect,
	},
	{ 0 },
};
