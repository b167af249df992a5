#include "tui/views/kits.h"

#include "base/text.h"
#include "tui/app.h"
#include "tui/views/author.h"
#include "tui/views/create.h"
#include "tui/views/diff.h"
#include "tui/views/format.h"
#include "tui/views/kit_detail.h"
#include "tui/widgets/browser.h"

typedef enum {
	COLUMN_KIT,
	COLUMN_KIND,
	COLUMN_VERSION,
	COLUMN_PLACE,
	COLUMN_STATE,
} Column;

static const TableColumn columns[] = {
	[COLUMN_KIT] = { N_("KIT"), 24, 1 },	 [COLUMN_KIND] = { N_("KIND"), 8 },
	[COLUMN_VERSION] = { N_("VERSION"), 8 }, [COLUMN_PLACE] = { N_("FROM"), 8 },
	[COLUMN_STATE] = { N_("STATE"), 13 },	 { 0 },
};

typedef struct {
	View view;
	Browser browser; /* of ShelvedKit */
	KitShelf *shelf; /* NULL until the view is first seen */
	bool edited;
} Kits;

static const ShelvedKit *selected(const Kits *view)
{
	return browser_selected(&view->browser);
}

static void on_loaded(void *self)
{
	Kits *view = self;
	browser_set_items(&view->browser, kit_shelf_list(view->shelf));
}

static void kits_update(void *self)
{
	Kits *view = self;

	if (!view->shelf)
		view->shelf = kit_shelf_new(&view->view, on_loaded);
	if (view->edited && app_is_in_front(view)) {
		view->edited = false;
		kit_shelf_reload(view->shelf);
	}
	browser_update(&view->browser);
}

static const char *place_name(const ShelvedKit *shelved)
{
	static const char *const names[] = {
		[SHELF_TYPED] = N_("typed"),	   [SHELF_HERE] = N_("here"),
		[SHELF_RECENT] = N_("recent"),	   [SHELF_CACHED] = N_("cached"),
		[SHELF_BUILT_IN] = N_("built in"),
	};
	return _(names[shelved->place]);
}

static void draw_state(const ShelvedKit *shelved, Canvas cell)
{
	const size_t errors = shelved->diagnostics->error_count;
	const size_t warnings = shelved->diagnostics->warning_count;

	if (errors > 0)
		canvas_printf(&cell, ROLE_BAD,
			      g_dngettext(GETTEXT_PACKAGE, "✗ %zu error", "✗ %zu errors", errors),
			      errors);
	else if (!shelved->kit)
		canvas_write(&cell, ROLE_BAD, _("✗ not loaded"));
	else if (warnings > 0)
		canvas_printf(
			&cell, ROLE_WARNING,
			g_dngettext(GETTEXT_PACKAGE, "! %zu warning", "! %zu warnings", warnings),
			warnings);
	else
		canvas_write(&cell, ROLE_GOOD, _("✓ valid"));
}

static void draw_cell(void *owner, const void *item, size_t column, Canvas cell)
{
	const ShelvedKit *shelved = item;
	const Kit *kit = shelved->kit;
	g_autofree char *reference = format_path(shelved->reference);

	if (column == COLUMN_KIT)
		canvas_write_tail(&cell, ROLE_TEXT, reference);
	else if (column == COLUMN_KIND && kit)
		canvas_write(&cell, ROLE_TEXT, kit_kind_name(kit->kind));
	else if (column == COLUMN_VERSION && kit && kit->version)
		canvas_write(&cell, ROLE_MUTED, kit->version);
	else if (column == COLUMN_PLACE)
		canvas_write(&cell, ROLE_MUTED, place_name(shelved));
	else if (column == COLUMN_STATE)
		draw_state(shelved, cell);
}

static const char *identify(const void *item)
{
	return ((const ShelvedKit *)item)->reference;
}

static bool matches(const void *item, const char *query)
{
	const ShelvedKit *shelved = item;
	const Kit *kit = shelved->kit;

	return filter_matches(
		query, (const FilterField[]){ { "kit", shelved->reference },
					      { "kind", kit ? kit_kind_name(kit->kind) : NULL },
					      { "from", place_name(shelved) },
					      { "about", kit ? kit->description : NULL },
					      { 0 } });
}

static const char *describe(void *owner, const void *item)
{
	Pane *pane = ((Kits *)owner)->browser.detail;
	const ShelvedKit *shelved = item;

	pane_reset(pane);
	kit_detail_write(pane, shelved);
	if (!shelved->kit)
		return shelved->reference;
	return shelved->kit->display_name ? shelved->kit->display_name
					  : shelved->kit->source.handle;
}

static bool is_usable(const void *self)
{
	return selected(self) && selected(self)->kit;
}

static void create(void *self)
{
	const ShelvedKit *shelved = selected(self);
	const bool is_mixin = shelved->kit->kind == KIT_MIXIN;

	create_open(((View *)self)->app, is_mixin ? NULL : shelved->reference,
		    is_mixin ? shelved->reference : NULL);
}

static bool is_local(const void *self)
{
	const ShelvedKit *shelved = selected(self);
	return shelved && !g_str_equal(shelved->reference, KIT_SHELL) &&
	       g_file_test(shelved->reference, G_FILE_TEST_EXISTS);
}

static void edit(void *self)
{
	author_open(((View *)self)->app, selected(self)->reference);
	((Kits *)self)->edited = true;
}

static void compare(void *self)
{
	diff_open(((View *)self)->app, selected(self)->reference, NULL);
}

static void on_reference(void *self, const char *text)
{
	Kits *view = self;
	g_autofree char *reference = format_expand_home(text);

	kit_shelf_get(view->shelf, reference);
	browser_seek(&view->browser, reference);
}

static void open_reference(void *self)
{
	menu_open(((View *)self)->app,
		  &(MenuSpec){ _("Open a kit"),
			       _("type a path, a git+ address or an image reference"),
			       .chosen = on_reference, .data = self });
}

static void reload(void *self)
{
	kit_shelf_reload(((Kits *)self)->shelf);
}

static const KeyBinding bindings[] = {
	{ "Enter c", "create", N_("create"), create, is_usable, FOOTER_ALWAYS },
	{ "e", "edit", N_("edit"), edit, is_local, FOOTER_ALWAYS },
	{ "d", "diff", N_("diff"), compare, is_usable, FOOTER_USUAL },
	{ "o", "open", N_("open another"), open_reference, NULL, FOOTER_USUAL },
	{ "^R", "reload", N_("reload"), reload, NULL, FOOTER_SPARE },
	{ 0 },
};

static void kits_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "kits", N_("Kits"), bindings };
	browser_keys(&((Kits *)self)->browser, keys, &keymap);
}

static void kits_draw(void *self, Canvas canvas)
{
	browser_draw(&((Kits *)self)->browser, canvas, &(BrowserLook){ _("Kits"), NULL, "" });
}

static char *kits_command(void *self)
{
	if (!selected(self))
		return NULL;
	GString *command =
		g_string_new(is_usable(self) ? PACKAGE " kit inspect" : PACKAGE " kit validate");
	text_add_shell_word(command, NULL, selected(self)->reference);
	return g_string_free(command, false);
}

static void kits_open(void *self)
{
	static const BrowserOps ops = { columns,  N_("text, or kit: kind: from: about:"),
					0,	  draw_cell,
					identify, matches,
					describe };
	browser_init(&((Kits *)self)->browser, &ops, self);
}

static void kits_close(void *self)
{
	Kits *view = self;

	browser_clear(&view->browser);
	g_clear_pointer(&view->shelf, kit_shelf_free);
}

const ViewOps kits_view = {
	.title = N_("Kits"),
	.size = sizeof(Kits),
	.keys = kits_keys,
	.draw = kits_draw,
	.open = kits_open,
	.update = kits_update,
	.command = kits_command,
	.close = kits_close,
};
