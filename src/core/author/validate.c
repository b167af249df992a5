#include "core/author/validate.h"

#include <string.h>

#include "core/kit/lint/lint.h"
#include "core/source/source.h"

static KitValues *own_values(const Kit *kit, const KitValues *values)
{
	KitValues *own = kit_values_new();

	LIST_EACH(arg, kit->args)
		kit_values_set(own, NULL, arg->name,
			       kit_values_get(values, kit->source.handle, arg->name));
	return own;
}

static void check_plan(Kit *kit, const ValidateOptions *options, GError **error)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();
	g_autoptr(KitValues) own =
		options->values_are_shared ? own_values(kit, options->values) : NULL;

	g_ptr_array_add(kits, kit);
	plan_free(plan_new(kits, own ? own : options->values, PLAN_CHECK, error));
}

static void add_unplaced(Diagnostics *diagnostics, const char *reference, const GError *problem)
{
	g_autofree char *prefix = g_strdup_printf(_("kit \"%s\": "), reference);
	g_auto(GStrv) lines = g_strsplit(problem->message, "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *message =
			*line + (g_str_has_prefix(*line, prefix) ? strlen(prefix) : 0);
		diagnostics_add(diagnostics,
				&(Diagnostic){ DIAGNOSTIC_ERROR, reference, .message = message },
				NULL);
	}
}

bool validate_kit(const char *reference, const ValidateOptions *options, Job *job,
		  Diagnostics *diagnostics, GError **error)
{
	g_autoptr(GError) problem = NULL;
	const KitOptions loading = { options->strict, .values = options->values };
	g_autoptr(Kit) kit = source_load_with(reference, &loading, job, diagnostics, &problem);

	if (kit) {
		kit_lint(kit, diagnostics);
		check_plan(kit, options, &problem);
	}
	if (!problem)
		return true;
	if (diagnostics->error_count == 0)
		add_unplaced(diagnostics, reference, problem);
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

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

json_t *validate_to_json(const Diagnostics *diagnostics, const GError *problem)
{
	return json_pack("{sb so* so so}", "valid", !problem, "error",
			 problem ? json_text(problem->message) : NULL, "errors",
			 diagnostics_json(diagnostics, DIAGNOSTIC_ERROR), "warnings",
			 diagnostics_json(diagnostics, DIAGNOSTIC_WARNING));
}
