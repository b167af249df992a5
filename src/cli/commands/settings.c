#include "core/sandbox/settings.h"

#include "cli/output.h"
#include "core/sandbox/lifecycle.h"

static const Option ls_options[] = {
	{ "all", 0, NULL, N_("Also the settings of sbx that have no effect here") },
	{ "no-trunc" },
	{ 0 },
};

static const char *type_name(const json_t *fallback)
{
	if (json_is_boolean(fallback))
		return "bool";
	if (json_is_integer(fallback))
		return "int";
	return json_is_string(fallback) ? "string" : "json";
}

static const char *const source_names[] = {
	[SETTING_FROM_DEFAULT] = "default",
	[SETTING_FROM_FILE] = "override",
	[SETTING_FROM_VARIABLE] = "envvar",
};

static json_t *describe(const Setting *setting, const char *key, GError **error)
{
	SettingSource source = SETTING_FROM_DEFAULT;
	json_t *value = settings_get(key, &source, error);
	if (!value)
		return NULL;
	json_t *fallback = settings_parse(setting, setting->fallback, NULL);
	const char *variable = settings_variable(setting);
	return json_pack("{ss so ss ss so so ss}", "key", key, "value", value, "type",
			 type_name(fallback), "source", source_names[source], "default", fallback,
			 "description",
			 json_sprintf(settings_is_idle(setting) ? "No effect: %s" : "%s",
				      setting->description),
			 "env_var", variable ? variable : setting->variable);
}

/* The value of a described setting, as the user would type it. */
static char *format_value(const json_t *described)
{
	const json_t *value = json_object_get(described, "value");
	return json_is_string(value) ? g_strdup(json_string_value(value))
				     : json_format(value, JSON_COMPACT);
}

static bool add_rows(const Setting *settings, json_t *all, Table *table, GError **error)
{
	for (const Setting *setting = settings; setting->key; setting++) {
		json_t *described = describe(setting, setting->key, error);
		if (!described)
			return false;
		json_array_append_new(all, described);
		g_autofree char *value = format_value(described);
		g_autofree char *text =
			g_strdup_printf(settings_is_idle(setting) ? _("No effect: %s") : "%s",
					_(setting->description));
		table_add(table, setting->key, *value ? value : "-",
			  json_get_string(described, "source"), text);
	}
	return true;
}

static bool run_ls(Call *call, GError **error)
{
	g_autoptr(json_t) all = json_array();
	g_autoptr(Table) table = table_new(4);
	table_add(table, _("KEY"), _("VALUE"), _("SOURCE"), _("DESCRIPTION"));
	if (!add_rows(settings_table, all, table, error) ||
	    (call_has(call, "all") && !add_rows(settings_idle, all, table, error)))
		return false;
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, all);
	else
		table_print(table, 0);
	return true;
}

static bool run_get(Call *call, GError **error)
{
	const Setting *setting = settings_find(call->args[0], error);
	g_autoptr(json_t) described = setting ? describe(setting, call->args[0], error) : NULL;
	if (!described)
		return false;
	g_autofree char *value = format_value(described);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, described);
	else
		output_line("%s", value);
	return true;
}

/* For unset too, which has no second operand. */
static bool run_set(Call *call, GError **error)
{
	const Setting *setting = settings_find(call->args[0], error);
	if (!setting || !settings_set(call->args[0], call->args[1], error))
		return false;
	if (settings_variable(setting))
		output_note(_("warning: %s is set, and overrides what is stored"),
			    settings_variable(setting));
	if (settings_is_idle(setting) && call->args[1])
		output_note(_("warning: %s has no effect here: %s"), call->args[0],
			    _(setting->description));
	return sandbox_reload_all(error);
}

static const Command subcommands[] = {
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List the settings, and where each value comes from"),
		.options = { ls_options, output_options },
		.run = run_ls,
	},
	{
		.name = "get",
		.operands = "KEY",
		.summary = N_("Print a setting's value"),
		.min_args = 1,
		.max_args = 1,
		.options = { output_options },
		.run = run_get,
	},
	{
		.name = "set",
		.operands = "KEY VALUE",
		.summary = N_("Change a setting"),
		.min_args = 2,
		.max_args = 2,
		.run = run_set,
	},
	{
		.name = "unset",
		.operands = "KEY",
		.summary = N_("Put a setting back to its default"),
		.min_args = 1,
		.max_args = 1,
		.run = run_set,
	},
	{ 0 },
};

const Command settings_commands[] = {
	{
		.name = "settings",
		.summary = N_("Show and change settings"),
		.subcommands = subcommands,
	},
	{ 0 },
};
