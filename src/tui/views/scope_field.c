#include "tui/views/scope_field.h"

#include "core/sandbox/sandbox.h"

static void offer_sandboxes(void *owner, const FormField *field, Menu *menu)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(NULL);

	menu_add(menu, _("every sandbox"), NULL);
	for (size_t i = 0; sandboxes && i < sandboxes->len; i++)
		menu_add(menu, ((Sandbox *)sandboxes->pdata[i])->name, NULL);
}

void scope_field_add(Form *form)
{
	form_add(form, &(FormSpec){ FORM_CHOICE, "scope", _("For"),
				    .placeholder = _("every sandbox"), .offer = offer_sandboxes });
}

const char *scope_field_value(const Form *form)
{
	const char *value = sheet_value(form, "scope");
	return g_strcmp0(value, _("every sandbox")) == 0 ? NULL : value;
}
