#include "cli/output.h"
#include "core/kit/feature.h"

static bool run_capabilities(Call *call, GError **error)
{
	g_autoptr(json_t) rows = json_array();
	g_autoptr(Table) table = table_new(2);
	table_add(table, _("TYPE"), _("PROVIDED"));

	for (Feature feature = 0; feature < FEATURE_UNKNOWN; feature++) {
		const char *type = feature_type(feature);
		const bool provided = feature_is_provided(feature);
		if (!g_str_has_prefix(type, FEATURE_NAMESPACE))
			continue;
		table_add(table, type, provided ? _("yes") : _("no"));
		json_array_append_new(rows,
				      json_pack("{ss sb}", "type", type, "provided", provided));
		if (provided && output_format(call) == OUTPUT_QUIET)
			output_line("%s", type);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	else if (output_format(call) == OUTPUT_TEXT)
		table_print(table, 0);
	return true;
}

const Command kit_capabilities_commands[] = {
	{
		.name = "capabilities",
		.summary = N_("List the capability types that sandboxes provide"),
		.options = { output_options, output_quiet_options },
		.run = run_capabilities,
	},
	{ 0 },
};
