#include "tui/views/author_patch.h"

#include "core/sandbox/failed.h"
#include "tui/app.h"
#include "tui/views/kit_shelf.h"
#include "tui/widgets/menu.h"

enum {
	WIDEST = 110,
};

typedef struct {
	View view;
	Patch *patch;
	char *command;
	Pane *pane;
} Offer;

void author_patch_show(Pane *pane, const Patch *patch, unsigned sought)
{
	static const Role roles[] = {
		[DIFF_SAME] = ROLE_MUTED, [DIFF_REMOVED] = ROLE_REMOVED, [DIFF_ADDED] = ROLE_ADDED
	};
	bool revealing = false;

	LIST_EACH(line, patch->lines) {
		if (line->kind == DIFF_REMOVED && line->number == sought) {
			pane_reveal_start(pane);
			revealing = true;
		}
		revealing &= line->kind != DIFF_SAME;
		if (line->after_gap)
			pane_write(pane, ROLE_MUTED, "  …\n");
		if (line->kind == DIFF_SAME)
			pane_clip(pane);
		const int indent = (int)strspn(line->text, " ");
		pane_printf(pane, roles[line->kind], "%3u %c %*s", line->number, " -+"[line->kind],
			    indent, "");
		pane_hang(pane);
		pane_printf(pane, roles[line->kind], "%s\n", line->text + indent);
		if (revealing)
			pane_reveal_end(pane);
	}
	if (patch->lines.count == 0)
		pane_printf(pane, ROLE_MUTED, "%s\n", _("Nothing changes."));
}

bool author_patch_write(App *app, const Patch *patch)
{
	g_autoptr(GError) error = NULL;

	if (patch_write(patch, &error))
		app_say(app, ROLE_GOOD, _("Wrote %s."), patch->file);
	else
		app_fail(app, error);
	return !error;
}

static void write_offer(void *self)
{
	const Offer *offer = self;
	app_close(self);
	author_patch_write(offer->view.app, offer->patch);
}

static void offer_keys(void *self, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "y ^S", "write", N_("write"), write_offer, NULL, FOOTER_ALWAYS },
		{ "Esc n", "back", N_("leave it"), app_close, NULL, FOOTER_ALWAYS },
		{ 0 },
	};
	static const Keymap keymap = { "patch", N_("Change to a kit"), bindings };
	keys_add(keys, &keymap, self);
	pane_keys(((Offer *)self)->pane, keys);
}

static void offer_draw(void *self, Canvas canvas)
{
	const Offer *offer = self;
	const int width = MIN(canvas.width - 2, WIDEST);
	g_autofree char *name = g_path_get_basename(offer->patch->file);
	g_autofree char *title = g_strdup_printf(_("Write this to %s?"), name);

	canvas_recede(canvas);
	canvas = canvas_centre(canvas, width,
			       MIN(pane_height(offer->pane, width - 4) + 2, canvas.height));
	pane_draw(offer->pane, canvas_box(canvas, title, true));
}

static char *offer_command(void *self)
{
	return g_strdup(((Offer *)self)->command);
}

static void offer_close(void *self)
{
	Offer *offer = self;
	patch_free(offer->patch);
	pane_free(offer->pane);
	g_free(offer->command);
}

void author_patch_offer(App *app, Patch *patch, char *command)
{
	static const ViewOps ops = { .size = sizeof(Offer),
				     .dialog = true,
				     .keys = offer_keys,
				     .draw = offer_draw,
				     .command = offer_command,
				     .close = offer_close };
	Offer *offer = app_push(app, &ops);

	offer->patch = patch;
	offer->command = command;
	offer->pane = pane_new();
	author_patch_show(offer->pane, patch, 0);
}

/* A request that waits for a kit to be chosen. */
typedef struct {
	App *app;
	Arena *arena;
	Sighting seen;
} Waiting;

static void free_waiting(void *data)
{
	arena_free(((Waiting *)data)->arena);
}

static void offer_rule(App *app, const Sighting *seen, const char *location)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Arena) arena = arena_new();
	g_autoptr(Kit) kit = patch_load_kit(location, &error);
	Entry rule;
	Patch *patch = kit && suggest_rule(kit, seen, arena, &rule, &error)
			       ? patch_new(kit, entry_edit(kit, NULL, &rule, &error), &error)
			       : NULL;

	if (patch)
		author_patch_offer(app, patch, patch_command(location, NULL, &rule));
	else
		app_fail(app, error);
}

static void on_kit(void *data, const char *location)
{
	const Waiting *waiting = data;
	offer_rule(waiting->app, &waiting->seen, location);
}

static void choose_kit(App *app, const Sighting *seen, const GPtrArray *locations)
{
	Arena *arena = arena_new();
	Waiting *waiting = arena_make(arena, Waiting);

	*waiting =
		(Waiting){ app,
			   arena,
			   { arena_strdup(arena, seen->sandbox), seen->phase, seen->deny,
			     arena_strdup(arena, seen->pattern), arena_strdup(arena, seen->method),
			     arena_strdup(arena, seen->path) } };
	Menu *menu = menu_open(app, &(MenuSpec){ _("Write it into"), .chosen = on_kit,
						 .data = waiting, .free = free_waiting });
	for (unsigned i = 0; i < locations->len; i++)
		menu_add(menu, locations->pdata[i], NULL);
}

void author_write_rule(App *app, const Sighting *seen)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Sandbox) record = failed_find_logs(seen->sandbox, &error);
	g_autoptr(Plan) plan = record ? sandbox_load_plan(record, &error) : NULL;
	g_autoptr(GPtrArray) local = g_ptr_array_new_with_free_func(g_free);

	if (!plan) {
		app_fail(app, error);
		return;
	}
	LIST_EACH(kit, plan->kits)
		if (kit->location && !kit->pin)
			g_ptr_array_add(local, kit_shelf_reference(kit));
	if (local->len == 0)
		app_say(app, ROLE_WARNING, _("%s has no kit whose source is on this machine."),
			seen->sandbox);
	else if (local->len == 1)
		offer_rule(app, seen, local->pdata[0]);
	else
		choose_kit(app, seen, local);
}
