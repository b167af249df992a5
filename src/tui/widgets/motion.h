/* The keys that move through rows, the same in every widget that has rows. */
#pragma once

#include "tui/keys.h"

typedef struct Motion Motion;

/* The first member of such a widget. */
struct Motion {
	void (*move)(Motion *widget, long rows);
	int page; /* the rows in sight at the last frame */
};

void motion_keys(Motion *motion, Keys *keys);

/* @position moved by @rows, within 0 to @last_position. */
size_t motion_step(size_t position, long rows, size_t last_position);
