#include "tui/keys.h"

struct Keys {
	GKeyFile *rebound;
	GArray *actions;
	const Keymap *typist; /* the first table that takes text */
	void *typist_self;
};

static void clear_action(void *data)
{
	g_strfreev(((KeyAction *)data)->keys);
}

Keys *keys_new(GKeyFile *rebound)
{
	Keys *keys = g_new0(Keys, 1);
	keys->rebound = rebound;
	keys->actions = g_array_new(false, false, sizeof(KeyAction));
	g_array_set_clear_func(keys->actions, clear_action);
	return keys;
}

void keys_free(Keys *keys)
{
	g_array_unref(keys->actions);
	g_free(keys);
}

/* What the key types, or NULL. */
static const char *key_text(const char *name)
{
	if (g_str_equal(name, "Space"))
		return " ";
	return g_utf8_strlen(name, -1) == 1 ? name : NULL;
}

static const KeyAction *find_key(const Keys *keys, const char *name)
{
	for (size_t i = 0; i < keys->actions->len; i++) {
		const KeyAction *action = &g_array_index(keys->actions, KeyAction, i);
		if (g_strv_contains((const char *const *)action->keys, name))
			return action;
	}
	return NULL;
}

static bool is_typed(const Keys *keys, const char *name)
{
	return keys->typist && (keys->typist->press || key_text(name));
}

static char **free_keys(const Keys *keys, const Keymap *keymap, const KeyBinding *binding)
{
	g_autofree char *own = keys->rebound ? g_key_file_get_string(keys->rebound, keymap->name,
								     binding->action, NULL)
					     : NULL;
	g_auto(GStrv) names = g_strsplit(own ? own : binding->keys, " ", -1);
	g_autoptr(GStrvBuilder) result = g_strv_builder_new();

	for (char **name = names; *name; name++)
		if (**name && !is_typed(keys, *name) && !find_key(keys, *name))
			g_strv_builder_add(result, *name);
	return g_strv_builder_end(result);
}

void keys_add(Keys *keys, const Keymap *keymap, void *self)
{
	for (const KeyBinding *binding = keymap->bindings; binding->action; binding++) {
		if (binding->applies && !binding->applies(self))
			continue;
		const KeyAction action = { keymap, binding, self,
					   free_keys(keys, keymap, binding) };
		g_array_append_val(keys->actions, action);
	}
	if (keymap->type && !keys->typist) {
		keys->typist = keymap;
		keys->typist_self = self;
	}
}

const GArray *keys_actions(const Keys *keys)
{
	return keys->actions;
}

const KeyAction *keys_find(const Keys *keys, const char *action)
{
	for (size_t i = 0; i < keys->actions->len; i++) {
		const KeyAction *candidate = &g_array_index(keys->actions, KeyAction, i);
		if (g_str_equal(candidate->binding->action, action))
			return candidate;
	}
	return NULL;
}

const char *keys_hint(const Keys *keys, const char *action)
{
	const KeyAction *found = keys_find(keys, action);
	return found && found->keys[0] ? found->keys[0] : ":";
}

void keys_press(const Keys *keys, const char *name)
{
	const KeyAction *action = find_key(keys, name);
	if (action)
		action->binding->run(action->self);
	else if (keys->typist && keys->typist->press)
		keys->typist->press(keys->typist_self, name);
	else if (key_text(name))
		keys_paste(keys, key_text(name));
}

void keys_paste(const Keys *keys, const char *text)
{
	if (keys->typist)
		keys->typist->type(keys->typist_self, text);
}
