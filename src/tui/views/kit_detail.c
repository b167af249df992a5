#include "tui/views/kit_detail.h"

#include "tui/widgets/kit_text.h"

enum {
	LABEL_WIDTH = 10,
	INDENT = 2,
};

static void write_argument(Pane *pane, const KitArg *arg)
{
	g_autofree char *choices = arg->choices ? g_strjoinv(" | ", (char **)arg->choices) : NULL;
	const char *rule = choices ? choices : arg->pattern_text;

	pane_write(pane, ROLE_ACCENT, arg->name);
	if (arg->required)
		pane_write(pane, ROLE_WARNING, " *");
	if (arg->default_value)
		pane_printf(pane, ROLE_TEXT, " = %s",
			    *arg->default_value ? arg->default_value : "\"\"");
	pane_write(pane, ROLE_TEXT, "  ");
	pane_hang(pane);
	pane_printf(pane, ROLE_MUTED, "%s\n", rule ? rule : "");
	pane_field(pane, "", INDENT, ROLE_TEXT, arg->description);
}

static void write_permissions(Pane *pane, Kit *kit)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();
	g_autoptr(GError) error = NULL;

	g_ptr_array_add(kits, kit);
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_PREVIEW, &error);
	pane_heading(pane,
		     kit->args.count > 0 ? _("Permissions, with the defaults") : _("Permissions"));
	pane_failure(pane, error);
	if (plan)
		kit_text_access(pane, NULL, plan);
}

static void write_kit(Pane *pane, Kit *kit)
{
	if (kit->description)
		pane_printf(pane, ROLE_TEXT, "%s\n", kit->description);
	pane_field(pane, _("Author"), LABEL_WIDTH, ROLE_TEXT, kit->author);
	pane_field(pane, _("Pinned"), LABEL_WIDTH, ROLE_TEXT, kit->source.pin);
	if (kit->args.count > 0)
		pane_heading(pane, _("Arguments"));
	LIST_EACH(arg, kit->args)
		write_argument(pane, arg);
	write_permissions(pane, kit);
}

void kit_detail_write(Pane *pane, const ShelvedKit *shelved)
{
	if (shelved->kit)
		write_kit(pane, shelved->kit);
	else if (shelved->diagnostics->error_count == 0)
		pane_failure(pane, shelved->error);
	if (shelved->diagnostics->list.count > 0)
		pane_heading(pane, _("Diagnostics"));
	kit_text_diagnostics(pane, shelved->diagnostics);
}
