#include "core/sandbox/settings.h"

#include "cli/output.h"
#include "core/sandbox/lifecycle.h"

static const char *const type_names[] = {
	[SETTING_STRING] = "string",
	[SETTING_PATH] = "string",
	[SETTING_JSON] = "json",
};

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
	return json_pack("{ss so ss ss so ss ss}", "key", key, "value", value, "type",
			 type_names[setting->type], "source", source_names[source], "default",
			 settings_parse(setting, setting->fallback, NULL), "description",
			 setting->description, "env_var", setting->variable);
}

/* The value of a described setting, as the user would type it. */
static char *format_value(const json_t *described)
{
	const json_t *value = json_object_get(described, "value");
	return json_is_string(value) ? g_strdup(json_string_value(value))
				     : json_format(value, JSON_COMPACT);
}

static bool run_ls(Call *call, GError **error)
{
	g_autoptr(json_t) all = json_array();
	g_autoptr(Table) table = table_new(4);
	table_add(table, _("KEY"), _("VALUE"), _("SOURCE"), _("DESCRIPTION"));

	for (const Setting *setting = settings_table; setting->key; setting++) {
		json_t *described = describe(setting, setting->key, error);
		if (!described)
			return false;
		json_array_append_new(all, described);
		g_autofree char *value = format_value(described);
		table_add(table, setting->key, *value ? value : "-",
			  json_get_string(described, "source"), _(setting->description));
	}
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
	const char *overriding = g_getenv(setting->variable);
	if (overriding && *overriding)
		output_note(_("warning: %s is set, and overrides what is stored"),
			    setting->variable);
	return sandbox_reload_all(error);
}

static const Command subcommands[] = {
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List the settings, and where each value comes from"),
		.options = { output_options },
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
