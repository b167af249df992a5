/* Keeps a pane showing one page of one sandbox's details, read in the background. */
#pragma once

#include "tui/view.h"
#include "tui/views/sandbox_detail.h"

typedef struct SandboxPages SandboxPages;

SandboxPages *sandbox_pages_new(View *view, Pane *pane);
void sandbox_pages_free(SandboxPages *pages);

/* Call it while drawing, with the box that the pane is in. */
void sandbox_pages_show(SandboxPages *pages, const Sandbox *sandbox, Canvas box);

void sandbox_pages_changed(SandboxPages *pages, ChangeKind kind, const char *sandbox_id);
void sandbox_pages_keys(SandboxPages *pages, Keys *keys);
DetailPage sandbox_pages_current(const SandboxPages *pages);
