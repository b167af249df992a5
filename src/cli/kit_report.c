#include "cli/kit_report.h"

#include "base/text.h"
#include "cli/output.h"
#include "core/kit/explain.h"
#include "core/kit/permissions.h"

enum {
	INDENT = 2,
	COMMAND_WIDTH = 60,
};

const char *kit_report_value(const Plan *plan, const Kit *kit, const KitArg *arg)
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
		const char *value = kit_report_value(plan, kit, arg);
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
	static const char *const relations[] = {
		[KIT_PROVIDES] = N_("Provides"),	[KIT_REQUIRES] = N_("Requires"),
		[KIT_INTEGRATES] = N_("Integrates"),	[KIT_CONFLICTS] = N_("Conflicts"),
		[KIT_REQUIRES_AGENT] = N_("For agent"),
	};
	g_autoptr(Table) table = table_new(2);
	const char *const rows[][2] = {
		{ _("Kit"), kit->source.reference },	 { _("Name"), kit->display_name },
		{ _("Description"), kit->description },	 { _("Author"), kit->author },
		{ _("Kind"), kit_kind_name(kit->kind) }, { _("Version"), kit->version },
		{ _("Handle"), kit->source.handle },	 { _("Schema"), kit->schema_version },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i][1])
			table_add(table, rows[i][0], rows[i][1]);
	LIST_EACH(layer, plan->layers)
		if (layer->image && g_str_equal(layer->kit, kit->source.handle))
			table_add(table, _("Image"), layer->image);
	LIST_EACH(part, kit->parts)
		table_add(table, part->role == KIT_PART_PARENT ? _("Extends") : _("Includes"),
			  part->reference);
	LIST_EACH(relation, kit->relations)
		table_add(table, _(relations[relation->kind]), relation->text);
	table_print(table, 0);
	print_args(plan, kit);
}

/* Adds three cells and where they came from. */
static void add_row(Table *table, const char *first, const char *second, const char *third,
		    const Origin *origin)
{
	g_autofree char *from = origin_describe(origin);
	table_add(table, first, second, third, from);
}

static size_t add_permissions(Table *table, const Plan *plan)
{
	g_autoptr(Arena) arena = arena_new();
	const Permissions permissions = permissions_of(plan, arena);

	LIST_EACH(permission, permissions) {
		g_autofree char *text = permission_describe(permission);
		g_autofree char *from = origin_describe(&permission->origin);
		table_add(table, permission->deny ? "deny" : "allow", text, from);
	}
	return permissions.count;
}

void kit_report_print_permissions(const Plan *plan)
{
	g_autoptr(Table) table = table_new(3);

	if (add_permissions(table, plan) == 0)
		output_line("%s", _("No access is asked for."));
	table_print(table, 0);
}

static void print_capabilities(const Plan *plan)
{
	g_autoptr(Table) table = table_new(4);

	LIST_EACH(choice, plan->choices)
		add_row(table, choice->type, choice->optional ? _("optional") : NULL,
			choice->taken ? choice->name : _("skipped"), &choice->origin);
	print_section(_("Capabilities"), table, plan->choices.count);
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
	g_autoptr(Table) access = table_new(3);
	g_autoptr(Table) hooks = table_new(4);

	for (unsigned i = 0; i < kits->len; i++) {
		if (i > 0)
			output_line("%s", "");
		print_kit(plan, kits->pdata[i]);
	}
	print_capabilities(plan);
	print_section(_("Access"), access, add_permissions(access, plan));
	print_environment(plan);
	print_files(plan);
	add_hooks(hooks, "install", &plan->install);
	add_hooks(hooks, "startup", &plan->startup);
	print_section(_("Hooks"), hooks, plan->install.count + plan->startup.count);
}
