/* The current directory's environment file: its arguments as a form, beside its plan. */
#pragma once

#include "core/sandbox/request.h"
#include "tui/views/kit_shelf.h"

/* The next two take any view, as key bindings do. */
bool environment_is_here(const void *view);
void environment_open(void *view);

/* Writes @request, whose kits @shelf has loaded, as that file. It asks before it replaces one. */
void environment_save(App *app, const SandboxRequest *request, KitShelf *shelf);
