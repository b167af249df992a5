#include "tui/views/diff_side.h"

#include <string.h>

#include "base/text.h"
#include "core/sandbox/sandbox.h"

void diff_side_init(DiffSide *side, View *view, void (*changed)(void *view), const char *name)
{
	*side = (DiffSide){ view, changed, g_strdup(name),
			    g_ptr_array_new_null_terminated(1, g_free, true) };
}

void diff_side_clear(DiffSide *side)
{
	g_free(side->name);
	g_ptr_array_unref(side->pairs);
	g_clear_pointer(&side->kits, g_ptr_array_unref);
}

static const char *other_form(const DiffSide *side)
{
	return side->source ? _("effective descriptor") : _("source text");
}

/* A git reference has "=" too, but only after its scheme. */
static bool is_pair(const char *text)
{
	return text[strcspn(text, "=/:")] == '=';
}

/* With nothing after the "=", it takes the value away. */
static void set_value(DiffSide *side, const char *pair)
{
	const size_t length = strcspn(pair, "=") + 1;

	for (unsigned i = side->pairs->len; i-- > 0;)
		if (strncmp(side->pairs->pdata[i], pair, length) == 0)
			g_ptr_array_remove_index(side->pairs, i);
	if (pair[length])
		g_ptr_array_add(side->pairs, g_strdup(pair));
}

static void on_chosen(void *data, const char *text)
{
	DiffSide *side = data;

	if (g_str_equal(text, other_form(side))) {
		side->source = !side->source;
	} else if (is_pair(text)) {
		set_value(side, text);
	} else {
		g_free(side->name);
		side->name = g_strdup(text);
		g_ptr_array_set_size(side->pairs, 0);
		g_clear_pointer(&side->kits, g_ptr_array_unref);
	}
	side->changed(side->view);
}

static void offer_values(const Kit *kit, Menu *menu)
{
	LIST_EACH(arg, kit->args) {
		for (const char *const *choice = arg->choices; choice && *choice; choice++) {
			g_autofree char *pair = g_strconcat(arg->name, "=", *choice, NULL);
			menu_add(menu, pair,
				 g_strcmp0(*choice, arg->default_value) ? _("value")
									: _("default value"));
		}
	}
}

void diff_side_choose(DiffSide *side, const char *letter, const KitShelf *shelf)
{
	g_autofree char *title = g_strdup_printf(_("Change side %s"), letter);
	g_autoptr(GPtrArray) sandboxes = sandbox_list(NULL);
	Menu *menu = menu_open(side->view->app,
			       &(MenuSpec){ title, _("type name=value, a kit or a sandbox"),
					    .chosen = on_chosen, .data = side });

	for (size_t i = 0; side->kits && i < side->kits->len; i++)
		offer_values(side->kits->pdata[i], menu);
	menu_add(menu, other_form(side), side->name);
	for (size_t i = 0; sandboxes && i < sandboxes->len; i++)
		menu_add(menu, ((Sandbox *)sandboxes->pdata[i])->name, _("sandbox"));
	kit_shelf_offer(shelf, menu, false, NULL);
	kit_shelf_offer(shelf, menu, true, NULL);
}

void diff_side_draw(const DiffSide *side, Canvas line)
{
	if (side->source)
		canvas_write_right(&line, ROLE_WARNING, _(" source text"));
	Canvas name = canvas_take_left(&line, MIN(text_width(side->name), line.width * 2 / 3));
	canvas_write_tail(&name, ROLE_HEADING, side->name);
	for (size_t i = 0; i < side->pairs->len; i++)
		canvas_printf(&line, ROLE_ACCENT, "  %s", (char *)side->pairs->pdata[i]);
}

void diff_side_add_flags(const DiffSide *side, char letter, GString *command)
{
	g_autofree char *flag = g_strdup_printf("--%c-arg", letter);

	for (size_t i = 0; i < side->pairs->len; i++)
		text_add_shell_word(command, flag, side->pairs->pdata[i]);
	if (side->source)
		g_string_append_printf(command, " --%c-source", letter);
}
