/* Learn, test and replay, with their progress and findings. */
#pragma once

#include "core/kit/kit.h"
#include "tui/view.h"

typedef enum {
	AUTHOR_LEARN,
	AUTHOR_TEST,
	AUTHOR_REPLAY,
} AuthorTrial;

/* Learn and test first ask for the kit's values and a command. */
void author_trial_open(App *app, const Kit *kit, AuthorTrial kind);
