/* kit inspect. It plans as create does, but leaves unanswered arguments open. */
#include <string.h>

#include "base/yaml.h"
#include "cli/kit_args.h"
#include "cli/kit_report.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/kit/explain.h"
#include "core/kit/permissions.h"
#include "core/source/source.h"

static const Option options[] = {
	{ "effective", 0, NULL, N_("Print the merged descriptor, with the values filled in") },
	{ "explain", 0, NULL, N_("The same, with each value's kit, line and argument") },
	{ "permissions", 0, NULL, N_("Print what the kits may reach and use") },
	{ "resolved" }, /* sbx's; what a kit extends is always merged in */
	{ 0 },
};

static bool wants_descriptor(const Call *call)
{
	return call_has(call, "effective") || call_has(call, "explain");
}

static json_t *to_json(const Call *call, const GPtrArray *kits, const Plan *plan)
{
	g_autoptr(Arena) arena = arena_new();

	if (call_has(call, "permissions")) {
		const Permissions permissions = permissions_of(plan, arena);
		return permissions_to_json(&permissions);
	}
	if (!wants_descriptor(call))
		return kit_report_json(kits, plan);

	json_t *descriptor = yaml_to_json(plan_descriptor(plan, arena, &(PortableNotes){ 0 }));
	return call_has(call, "explain") ? json_pack("{so so}", "descriptor", descriptor, "values",
						     plan_explain_json(plan))
					 : descriptor;
}

static void print_text(const Call *call, const GPtrArray *kits, const Plan *plan)
{
	if (call_has(call, "permissions")) {
		kit_report_print_permissions(plan);
	} else if (wants_descriptor(call)) {
		g_autofree char *text = plan_descriptor_yaml(plan, call_has(call, "explain"));
		output_line("%.*s", (int)strlen(text) - 1, text);
	} else {
		kit_report_print(kits, plan);
	}
}

static void warn_of_notes(const Plan *plan)
{
	g_autoptr(Arena) arena = arena_new();
	PortableNotes notes = { 0 };

	plan_descriptor(plan, arena, &notes);
	LIST_EACH(note, notes) {
		g_autofree char *described = portable_note_describe(note);
		g_autofree char *text = g_strdup_printf(_("as v3: %s"), described);
		output_warning(text);
	}
}

static bool run(Call *call, GError **error)
{
	if (call_has(call, "permissions") && wants_descriptor(call))
		return error_set(error, ERROR_INVALID,
				 _("give --permissions without --effective and --explain"));

	g_autoptr(KitValues) values = kit_args_load(call, error);
	g_autoptr(GPtrArray) kits =
		values ? source_load_all(call->args, values, progress_job(call), error) : NULL;
	g_autoptr(Plan) plan = kits ? plan_new(kits, values, PLAN_CHECK, error) : NULL;
	if (!plan)
		return false;

	LIST_EACH(skip, plan->skipped) {
		g_autofree char *origin = origin_format(&skip->origin);
		g_autofree char *text = g_strdup_printf("%s: %s", origin, skip->reason);
		output_warning(text);
	}
	if (wants_descriptor(call))
		warn_of_notes(plan);
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) json = to_json(call, kits, plan);
		output_data(call, json);
	} else {
		print_text(call, kits, plan);
	}
	return true;
}

const Command kit_inspect_commands[] = {
	{
		.name = "inspect",
		.operands = "KIT...",
		.summary = N_("Show what kits ask for: arguments, access, files and hooks"),
		.details = N_("Several kits are merged as create would merge them. An unanswered "
			      "argument stays as its reference."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { options, kit_args_options, kit_offline_options, output_options },
		.run = run,
	},
	{ 0 },
};
