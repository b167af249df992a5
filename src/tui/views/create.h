/* The form that makes a sandbox, beside a preview of what its values do. */
#pragma once

#include "tui/view.h"

/* @mixin is a kit to start with, or NULL. @created gets the new sandbox's id. */
void create_open(App *app, const char *mixin, void (*created)(void *data, const char *id),
		 void *data);
