/* kit validate. It plans as create does, but leaves unanswered arguments open. */
#include <string.h>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/kit_args.h"
#include "cli/kit_report.h"
#include "cli/output.h"
#include "core/kit/effective.h"
#include "core/source/source.h"

static json_t *diagnostics_json(const Diagnostics *diagnostics, DiagnosticLevel level)
{
	json_t *array = json_array();

	LIST_EACH(item, diagnostics->list) {
		if (item->level != level)
			continue;
		json_array_append_new(array,
				      json_pack("{so si si so so}", "file", json_text(item->file),
						"line", item->line, "column", item->column, "path",
						json_text(item->path), "message",
						json_text(item->message)));
	}
	return array;
}

static json_t *verdict_json(const Diagnostics *diagnostics, const GError *problem)
{
	return json_pack("{sb so* so so}", "valid", !problem, "error",
			 problem ? json_text(problem->message) : NULL, "errors",
			 diagnostics_json(diagnostics, DIAGNOSTIC_ERROR), "warnings",
			 diagnostics_json(diagnostics, DIAGNOSTIC_WARNING));
}

static void print_diagnostic(const Diagnostic *diagnostic)
{
	g_autofree char *text = diagnostic_format(diagnostic);

	output_note(diagnostic->level == DIAGNOSTIC_ERROR ? _("error: %s") : _("warning: %s"),
		    text);
	if (!diagnostic->source_line)
		return;

	g_autofree char *valid = g_utf8_make_valid(diagnostic->source_line, -1);
	g_autofree char *before = g_utf8_substring(
		valid, 0, MIN(g_utf8_strlen(valid, -1), (long)diagnostic->column - 1));
	g_autofree char *shown_before = text_clean(before);
	g_autofree char *shown = text_clean(valid);
	output_note("%5u | %s\n      | %*s^", diagnostic->line, shown, text_width(shown_before),
		    "");
}

static void print_verdict(const char *reference, const Diagnostics *diagnostics,
			  const GError *problem)
{
	const size_t errors = diagnostics->error_count;

	LIST_EACH(diagnostic, diagnostics->list)
		print_diagnostic(diagnostic);
	if (!problem)
		output_line(_("✓ %s is valid"), reference);
	else if (errors == 0)
		output_error(problem);
	else if (errors >= DIAGNOSTICS_LIMIT)
		output_note(_("✗ %s has %d errors or more"), reference, DIAGNOSTICS_LIMIT);
	else
		output_note(g_dngettext(GETTEXT_PACKAGE, "✗ %s has %zu error",
					"✗ %s has %zu errors", errors),
			    reference, errors);
}

/* Among several kits, a value that one does not declare may be meant for another. */
static KitValues *values_for(const Kit *kit, const KitValues *values)
{
	KitValues *own = kit_values_new();

	LIST_EACH(arg, kit->args)
		kit_values_set(own, NULL, arg->name,
			       kit_values_get(values, kit->source.handle, arg->name));
	return own;
}

static bool validate(const Call *call, const char *reference, const KitValues *values,
		     json_t *verdicts)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(GError) problem = NULL;

	Kit *kit = source_load(reference, NULL, diagnostics, &problem);
	if (kit) {
		g_autoptr(KitValues) own = call->arg_count > 1 ? values_for(kit, values) : NULL;
		g_ptr_array_add(kits, kit);
		plan_free(plan_new(kits, own ? own : values, PLAN_CHECK, &problem));
	}
	if (output_format(call) == OUTPUT_DATA)
		json_array_append_new(verdicts, verdict_json(diagnostics, problem));
	else
		print_verdict(reference, diagnostics, problem);
	return !problem;
}

static bool run_validate(Call *call, GError **error)
{
	g_autoptr(KitValues) values = kit_args_load(call, error);
	g_autoptr(json_t) verdicts = json_array();
	bool valid = true;

	if (!values)
		return false;
	for (unsigned i = 0; i < call->arg_count; i++)
		valid &= validate(call, call->args[i], values, verdicts);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, call->arg_count > 1 ? verdicts : json_array_get(verdicts, 0));
	return valid;
}

const Command kit_validate_commands[] = {
	{
		.name = "validate",
		.operands = "KIT...",
		.summary = N_("Check kits, and show every error with its place"),
		.details = N_("KIT is a directory, a descriptor file or \"shell\". Values that you "
			      "give are checked too; a required argument may stay unanswered."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { kit_args_options, output_options },
		.run = run_validate,
	},
	{ 0 },
};
