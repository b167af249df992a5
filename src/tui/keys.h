/*
 * Key tables. Dispatch, the footer, help, the command menu and rebinding all read them.
 *
 * A key's name is its character, or ^A for a control key, or one of: Space Enter Esc Tab S-Tab
 * Backspace Delete Up Down Left Right ^Left ^Right Home End PgUp PgDn F1..F12 WheelUp WheelDown.
 */
#pragma once

#include "base/error.h"

typedef struct {
	const char *keys;   /* names, separated by spaces; "" for the command menu alone */
	const char *action; /* what keys.conf calls it */
	const char *label;  /* marked with N_() */
	void (*run)(void *self);
	bool (*applies)(const void *self); /* NULL for always */
	int footer;			   /* 0 stays out of the footer; see FOOTER_ */
} KeyBinding;

/* When the footer is too narrow, the lowest go first. */
enum {
	FOOTER_SPARE = 1,
	FOOTER_USUAL,
	FOOTER_ALWAYS,
};

typedef struct {
	const char *name;	    /* its section in keys.conf */
	const char *title;	    /* in help; marked with N_() */
	const KeyBinding *bindings; /* ends with { 0 } */
	/* If set, takes pasted text, and every printable key that this table does not bind. */
	void (*type)(void *self, const char *text);
	/* If set as well, takes every key that this table does not bind, printable or not. */
	void (*press)(void *self, const char *name);
} Keymap;

/* The tables that apply at this moment, each with the object it acts on. The first added wins. */
typedef struct Keys Keys;

/* A binding that applies, with those of its keys that reach it. */
typedef struct {
	const Keymap *keymap;
	const KeyBinding *binding;
	void *self;
	char **keys;
} KeyAction;

/* @rebound is the user's keys.conf, or NULL. */
Keys *keys_new(GKeyFile *rebound);
void keys_free(Keys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keys, keys_free)

void keys_add(Keys *keys, const Keymap *keymap, void *self);

/* Of KeyAction, in order. */
const GArray *keys_actions(const Keys *keys);

/* The first with this action name, or NULL. */
const KeyAction *keys_find(const Keys *keys, const char *action);

/* The key that runs @action, for a hint in running text; ":" if there is none. */
const char *keys_hint(const Keys *keys, const char *action);

void keys_press(const Keys *keys, const char *name);
void keys_paste(const Keys *keys, const char *text);
