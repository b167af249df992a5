/*
 * A terminal inside a pane, on libtsm. What a program prints changes only this grid of cells: none
 * of its bytes reach the user's terminal.
 */
#pragma once

#include "tui/canvas.h"

typedef struct Emulator Emulator;

/* @send gets what the program is to read: keys, pastes and answers to its queries. */
Emulator *emulator_new(void (*send)(void *data, const char *bytes, size_t size), void *data);
void emulator_free(Emulator *emulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Emulator, emulator_free)

/* True if that is a new size. */
bool emulator_resize(Emulator *emulator, int width, int height);

/* Takes any bytes as the program's output. The work for each is at most that of a screenful. */
void emulator_feed(Emulator *emulator, const char *bytes, size_t size);

/* @name is a key's name as in keys.h. */
void emulator_press(Emulator *emulator, const char *name);
void emulator_paste(Emulator *emulator, const char *text);

/* Moves through the lines that have scrolled off; up is negative. A key goes back to the end. */
void emulator_scroll(Emulator *emulator, long rows);

/* Uses at most the first @colours of the terminal's palette. */
void emulator_draw(Emulator *emulator, Canvas canvas, int colours, bool focused);
