#include "tui/widgets/filter.h"

#include "base/query.h"

void filter_init(Filter *filter, void (*changed)(void *owner), void *owner)
{
	input_init(&filter->input, changed, owner);
}

void filter_clear(Filter *filter)
{
	input_clear(&filter->input);
}

void filter_reset(Filter *filter)
{
	filter->editing = false;
	input_set(&filter->input, "");
	filter->input.changed(filter->input.owner);
}

static bool is_editing(const void *self)
{
	return ((const Filter *)self)->editing;
}

static bool is_resting(const void *self)
{
	return !is_editing(self);
}

static bool is_shown(const void *self)
{
	return is_editing(self) || ((const Filter *)self)->input.text->len > 0;
}

static void toggle(void *self)
{
	((Filter *)self)->editing = is_resting(self);
}

static void reset(void *self)
{
	filter_reset(self);
}

static const KeyBinding bindings[] = {
	{ "/", "filter", N_("filter"), toggle, is_resting, FOOTER_USUAL },
	{ "Enter", "keep-filter", N_("keep filter"), toggle, is_editing, FOOTER_ALWAYS },
	{ "Esc", "clear-filter", N_("clear filter"), reset, is_shown, FOOTER_ALWAYS },
	{ 0 },
};

void filter_keys(Filter *filter, Keys *keys)
{
	static const Keymap keymap = { "filter", N_("Filter"), bindings };

	if (filter->editing)
		input_keys(&filter->input, keys);
	keys_add(keys, &keymap, filter);
}

void filter_draw(const Filter *filter, Canvas *canvas, const char *hint)
{
	if (!is_shown(filter))
		return;
	Canvas line = canvas_take_bottom(canvas, 1);
	canvas_write(&line, ROLE_KEY, "/ ");
	input_draw(&filter->input, line, &(InputLook){ filter->editing, hint });
}

bool filter_matches(const char *text, const FilterField *fields)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
	QueryWords found = 0;

	for (const FilterField *field = fields; field->name; field++)
		g_ptr_array_add(names, (char *)field->name);
	g_autoptr(Query) query = query_new(text, (const char *const *)names->pdata);
	for (size_t i = 0; i < names->len; i++)
		found |= query_find(query, i, fields[i].value ? fields[i].value : "");
	return query_is_met(query, found);
}
