#include "cli/kit_report.h"

#include "base/text.h"
#include "base/yaml.h"
#include "cli/output.h"

enum {
	INDENT = 2,
	COMMAND_WIDTH = 60,
};

static const char *value_of(const Plan *plan, const Kit *kit, const KitArg *arg)
{
	/* A plan lists each kit's arguments together, in the order of their declarations. */
	for (size_t i = 0; i < plan->args.count; i++)
		if (g_str_equal(plan->args.items[i].kit, kit->source.handle))
			return plan->args.items[i + (size_t)(arg - kit->args.items)].value;
	return NULL;
}

static void print_section(const char *title, const Table *table, size_t rows)
{
	if (rows == 0)
		return;
	output_line("\n%s", title);
	table_print(table, INDENT);
}

static void print_args(const Plan *plan, const Kit *kit)
{
	g_autoptr(Table) table = table_new(4);

	table_add(table, _("NAME"), _("VALUE"), _("ACCEPTS"), _("DESCRIPTION"));
	LIST_EACH(arg, kit->args) {
		const char *value = value_of(plan, kit, arg);
		const char *missing = arg->required ? _("(required)") : _("(none)");
		g_autofree char *word = value ? text_shell_word(value) : NULL;
		g_autofree char *choices =
			arg->choices ? g_strjoinv(" | ", (char **)arg->choices) : NULL;
		const char *accepts = choices ? choices : arg->pattern_text;
		table_add(table, arg->name, word ? word : missing,
			  accepts ? accepts : _("any text"), arg->description);
	}
	print_section(_("Arguments"), table, kit->args.count);
}

static void print_kit(const Plan *plan, const Kit *kit)
{
	g_autoptr(Table) table = table_new(2);
	const char *const rows[][2] = {
		{ _("Kit"), kit->source.reference },	 { _("Name"), kit->display_name },
		{ _("Description"), kit->description },	 { _("Author"), kit->author },
		{ _("Kind"), kit_kind_name(kit->kind) }, { _("Version"), kit->version },
		{ _("Handle"), kit->source.handle },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i][1])
			table_add(table, rows[i][0], rows[i][1]);
	table_print(table, 0);
	print_args(plan, kit);
}

/* Adds three cells and where they came from. */
static void add_row(Table *table, const char *first, const char *second, const char *third,
		    const Origin *origin)
{
	g_autofree char *place = origin_format(origin);
	g_autofree char *from = origin->argument
					? g_strdup_printf("%s (%s)", place, origin->argument)
					: g_strdup(place);

	table_add(table, first, second, third, from);
}

static void print_rules(const Plan *plan)
{
	g_autoptr(Table) table = table_new(4);

	LIST_EACH(rule, plan->rules)
		add_row(table, kit_phase_name(rule->phase), rule->deny ? "deny" : "allow",
			rule->host, &rule->origin);
	print_section(_("Network"), table, plan->rules.count);
}

static void print_environment(const Plan *plan)
{
	g_autoptr(Table) table = table_new(4);

	LIST_EACH(variable, plan->environment)
		add_row(table, variable->name, "=", variable->value, &variable->origin);
	print_section(_("Environment"), table, plan->environment.count);
}

static void print_files(const Plan *plan)
{
	g_autoptr(Table) table = table_new(4);
	size_t rows = 0;

	LIST_EACH(file, plan->files) {
		if (file->staged)
			continue;
		g_autofree char *mode = g_strdup_printf("%04o", file->mode);
		g_autofree char *size = g_format_size(file->size);
		add_row(table, file->path, mode, size, &file->origin);
		rows++;
	}
	print_section(_("Files"), table, rows);
}

static void add_hooks(Table *table, const char *stage, const PlanHooks *hooks)
{
	LIST_EACH(hook, *hooks) {
		g_autoptr(GString) command = g_string_new(NULL);
		for (const char *const *word = hook->argv; *word; word++) {
			g_autofree char *quoted = text_shell_word(*word);
			g_string_append_printf(command, "%s%s", word > hook->argv ? " " : "",
					       quoted);
		}
		if (g_utf8_strlen(command->str, -1) > COMMAND_WIDTH) {
			const char *end = g_utf8_offset_to_pointer(command->str, COMMAND_WIDTH - 1);
			g_string_append(g_string_truncate(command, (size_t)(end - command->str)),
					"…");
		}
		add_row(table, stage, hook->user, command->str, &hook->origin);
	}
}

void kit_report_print(const GPtrArray *kits, const Plan *plan)
{
	g_autoptr(Table) hooks = table_new(4);

	for (unsigned i = 0; i < kits->len; i++) {
		if (i > 0)
			output_line("%s", "");
		print_kit(plan, kits->pdata[i]);
	}
	print_rules(plan);
	print_environment(plan);
	print_files(plan);
	add_hooks(hooks, "install", &plan->install);
	add_hooks(hooks, "startup", &plan->startup);
	print_section(_("Hooks"), hooks, plan->install.count + plan->startup.count);
}

static json_t *kit_json(const Plan *plan, const Kit *kit)
{
	json_t *args = json_object();

	LIST_EACH(arg, kit->args)
		json_object_set_new(args, arg->name,
				    json_pack("{sb ss* ss* so* ss* ss* ss*}", "required",
					      arg->required, "default", arg->default_value,
					      "description", arg->description, "enum",
					      arg->choices ? json_from_strv(arg->choices) : NULL,
					      "pattern", arg->pattern_text, "env", arg->env,
					      "value", value_of(plan, kit, arg)));
	return json_pack("{so so ss ss ss* ss* ss* ss* so}", "reference",
			 json_text(kit->source.reference), "handle", json_text(kit->source.handle),
			 "schemaVersion", kit->schema_version, "kind", kit_kind_name(kit->kind),
			 "displayName", kit->display_name, "description", kit->description,
			 "author", kit->author, "version", kit->version, "args", args);
}

json_t *kit_report_json(const GPtrArray *kits, const Plan *plan)
{
	json_t *report = plan_to_json(plan), *list = json_array();

	for (unsigned i = 0; i < kits->len; i++)
		json_array_append_new(list, kit_json(plan, kits->pdata[i]));
	json_object_set_new(report, "kits", list);
	json_object_del(report, "args");
	json_object_del(report, "format");
	return report;
}
