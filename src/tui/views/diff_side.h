/* One side of the diff view, and the menus that change it. */
#pragma once

#include "core/author/compare.h"
#include "tui/views/kit_shelf.h"

typedef struct {
	View *view;
	void (*changed)(void *view);
	char *name;
	GPtrArray *pairs; /* each "name=value"; NULL-terminated */
	bool source;
	GPtrArray *kits; /* whose arguments can be set; NULL until they are read */
} DiffSide;

void diff_side_init(DiffSide *side, View *view, void (*changed)(void *view), const char *name);
void diff_side_clear(DiffSide *side);

/* Offers other values, its source text, and other sandboxes and kits. */
void diff_side_choose(DiffSide *side, const char *letter, const KitShelf *shelf);

void diff_side_draw(const DiffSide *side, Canvas line);

/* Adds its flags of `kit diff`, for side @letter. */
void diff_side_add_flags(const DiffSide *side, char letter, GString *command);
