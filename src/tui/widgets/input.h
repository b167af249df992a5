/* One line of text being typed, with the editing keys of a shell. */
#pragma once

#include "tui/canvas.h"
#include "tui/keys.h"

typedef struct {
	GString *text; /* clean */
	size_t cursor; /* in bytes */
	void (*changed)(void *owner);
	void *owner;
} Input;

typedef struct {
	bool focused;
	const char *placeholder; /* shown while it is empty; may be NULL */
	bool faulty;
	size_t fault; /* if so, the byte offset of the character to mark */
	bool masked;  /* a secret: not even its length shows */
} InputLook;

/* @changed is called after each edit by the user. */
void input_init(Input *input, void (*changed)(void *owner), void *owner);
void input_clear(Input *input);

void input_set(Input *input, const char *text);

/* As if typed or pasted. Line ends around the text are dropped, and those in it become spaces. */
void input_insert(Input *input, const char *text);

void input_keys(Input *input, Keys *keys);
void input_draw(const Input *input, Canvas line, const InputLook *look);
