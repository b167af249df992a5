#include "tui/widgets/menu.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "tui/app.h"
#include "tui/widgets/input.h"
#include "tui/widgets/table.h"

enum {
	LEAST_WIDTH = 22,
	MOST_WIDTH = 72,
	MOST_ROWS = 14,
	FRAME_WIDTH = 6,  /* border, margins and the marker */
	FRAME_HEIGHT = 3, /* border and the typed line */
	NOTE_GAP = 2,
};

typedef struct {
	const char *value;
	const char *note;
} Item;

/* How well an item answers what was typed, the best first. */
typedef enum {
	FIT_EXACT,
	FIT_START,
	FIT_INSIDE,
	FIT_NONE,
} Fit;

struct Menu {
	View view;
	MenuSpec spec;
	Arena *arena;
	ARENA_LIST(Item) items;
	GHashTable *values; /* of the items */
	GArray *shown;	    /* of Item */
	int value_width;
	int note_width;
	Input input;
	Table table;
};

static Fit fit(const char *value, const char *typed)
{
	if (g_str_equal(value, typed) && *typed)
		return FIT_EXACT;
	const char *found = strcasestr(value, typed);
	return !found ? FIT_NONE : found == value ? FIT_START : FIT_INSIDE;
}

static const char *identify(void *owner, size_t row)
{
	return g_array_index(((Menu *)owner)->shown, Item, row).value;
}

static bool can_choose(const void *self)
{
	return ((const Menu *)self)->shown->len > 0;
}

static void try_selected(void *self)
{
	Menu *menu = self;
	if (menu->spec.tried)
		menu->spec.tried(menu->spec.data,
				 can_choose(menu) ? identify(menu, menu->table.cursor) : NULL);
}

static void narrow(void *self)
{
	Menu *menu = self;
	const Item typed = { menu->input.text->str, _("as typed") };
	bool listed = false;

	g_array_set_size(menu->shown, 0);
	for (Fit wanted = FIT_EXACT; wanted < FIT_NONE; wanted++) {
		LIST_EACH(item, menu->items) {
			if (fit(item->value, typed.value) != wanted)
				continue;
			g_array_append_val(menu->shown, *item);
			listed |= wanted == FIT_EXACT;
		}
	}
	if (menu->spec.invitation && *typed.value && !listed)
		g_array_append_val(menu->shown, typed);
	table_set_count(&menu->table, menu->shown->len);
	table_select(&menu->table, 0);
	try_selected(menu);
}

static void draw_item(void *owner, size_t row, size_t column, Canvas cell)
{
	const Menu *menu = owner;
	const Item *item = &g_array_index(menu->shown, Item, row);
	const int start = cell.x;

	canvas_write(&cell, ROLE_TEXT, item->value);
	canvas_take_left(&cell, MAX(start + menu->value_width - cell.x, 0) + NOTE_GAP);
	if (item->note)
		canvas_write(&cell, ROLE_MUTED, item->note);
}

static void dismiss(void *self)
{
	Menu *menu = self;
	app_close(menu);
	if (menu->spec.tried)
		menu->spec.tried(menu->spec.data, NULL);
}

static void click_outside(void *self, size_t index)
{
	dismiss(self);
}

static void choose(void *self)
{
	Menu *menu = self;
	app_close(menu);
	menu->spec.chosen(menu->spec.data, identify(menu, menu->table.cursor));
}

static const KeyBinding bindings[] = {
	{ "Enter Tab", "choose", N_("choose"), choose, can_choose, FOOTER_ALWAYS },
	{ "Esc", "close", N_("close"), dismiss, NULL, FOOTER_ALWAYS },
	{ 0 },
};

static void menu_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "menu", N_("Menu"), bindings };
	Menu *menu = self;

	keys_add(keys, &keymap, menu);
	input_keys(&menu->input, keys);
	table_keys(&menu->table, keys);
}

static Canvas place(const Menu *menu, Canvas canvas)
{
	const char *invitation = menu->spec.invitation;
	const int notes = MAX(menu->note_width, invitation ? text_width(_("as typed")) : 0);
	const int content =
		MAX(menu->value_width + NOTE_GAP + notes, invitation ? text_width(invitation) : 0);
	const int title = menu->spec.title ? text_width(menu->spec.title) : 0;
	const int width = CLAMP(MAX(content, title) + FRAME_WIDTH, LEAST_WIDTH, MOST_WIDTH);
	const int height =
		FRAME_HEIGHT + (int)CLAMP(menu->items.count + !!invitation, 1, MOST_ROWS);
	const Canvas *anchor = menu->spec.anchor;

	if (!anchor)
		return canvas_centre(canvas, width, height);
	/* The typed line comes to lie on the anchor. */
	return canvas_part(canvas, MIN(anchor->x - canvas.x - 4, canvas.width - width),
			   MIN(anchor->y - canvas.y - 1, canvas.height - height), width, height);
}

static void menu_draw(void *self, Canvas canvas)
{
	Menu *menu = self;
	const char *hint = menu->spec.invitation ? menu->spec.invitation : _("type to narrow");

	if (!menu->spec.anchor)
		canvas_recede(canvas);
	canvas_on_click(canvas, click_outside, menu, 0);
	Canvas inside = canvas_box(place(menu, canvas), menu->spec.title, true);
	Canvas line = canvas_take_top(&inside, 1);

	canvas_write(&line, ROLE_KEY, "> ");
	input_draw(&menu->input, line, &(InputLook){ true, hint });
	table_draw(&menu->table, inside);
	if (!can_choose(menu) && !menu->spec.invitation)
		canvas_write(&inside, ROLE_WARNING, _("  nothing matches"));
}

static char *menu_command(void *self)
{
	Menu *menu = self;

	if (!menu->spec.command)
		return NULL;
	GString *command = g_string_new(menu->spec.command);
	text_add_shell_word(command, NULL,
			    can_choose(menu) ? identify(menu, menu->table.cursor) : NULL);
	return g_string_free(command, false);
}

static void menu_update(void *self)
{
	Menu *menu = self;
	if (!menu->spec.refill)
		return;
	const size_t count = menu->items.count;
	g_autofree char *selected =
		can_choose(menu) ? g_strdup(identify(menu, menu->table.cursor)) : NULL;

	menu->spec.refill(menu->spec.data, menu);
	if (menu->items.count == count)
		return;
	narrow(menu);
	if (selected)
		menu_select(menu, selected);
}

static void menu_close(void *self)
{
	Menu *menu = self;
	if (menu->spec.free)
		menu->spec.free(menu->spec.data);
	table_clear(&menu->table);
	input_clear(&menu->input);
	g_array_unref(menu->shown);
	g_hash_table_unref(menu->values);
	arena_free(menu->arena);
}

Menu *menu_open(App *app, const MenuSpec *spec)
{
	static const TableColumn columns[] = { { NULL, 1, 1 }, { 0 } };
	static const TableOps table_ops = { columns, draw_item, identify, try_selected, choose };
	static const ViewOps ops = {
		.size = sizeof(Menu),
		.dialog = true,
		.keys = menu_keys,
		.draw = menu_draw,
		.update = menu_update,
		.command = menu_command,
		.close = menu_close,
	};
	Menu *menu = app_push(app, &ops);

	menu->arena = arena_new();
	menu->spec = *spec;
	menu->spec.title = arena_strdup(menu->arena, spec->title);
	menu->spec.invitation = arena_strdup(menu->arena, spec->invitation);
	menu->spec.command = arena_strdup(menu->arena, spec->command);
	menu->values = g_hash_table_new(g_str_hash, g_str_equal);
	menu->shown = g_array_new(false, false, sizeof(Item));
	input_init(&menu->input, narrow, menu);
	table_init(&menu->table, &table_ops, menu);
	return menu;
}

static void widen(int *width, const char *text)
{
	g_autofree char *clean = text_clean(text ? text : "");
	*width = MAX(*width, text_width(clean));
}

void menu_add(Menu *menu, const char *value, const char *note)
{
	if (g_hash_table_contains(menu->values, value))
		return;
	const Item item = { arena_strdup(menu->arena, value), arena_strdup(menu->arena, note) };

	g_hash_table_add(menu->values, (char *)item.value);
	*arena_append(menu->arena, &menu->items) = item;
	g_array_append_val(menu->shown, item);
	table_set_count(&menu->table, menu->shown->len);
	widen(&menu->value_width, value);
	widen(&menu->note_width, note);
}

void menu_select(Menu *menu, const char *value)
{
	table_seek(&menu->table, value);
	table_set_count(&menu->table, menu->shown->len);
}

void menu_type(Menu *menu, const char *text)
{
	input_insert(&menu->input, text);
}
