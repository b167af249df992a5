/* All about one sandbox, a page at a time, as text for a pane. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/widgets/pane.h"

typedef enum {
	PAGE_OVERVIEW,
	PAGE_HOOKS,
	PAGE_CHANGES,
	PAGE_DESCRIPTOR,
	PAGES,
} DetailPage;

const char *sandbox_detail_page_name(DetailPage page);

/* The command line that goes with the page, or NULL. The caller frees it. */
char *sandbox_detail_command(const Sandbox *sandbox, DetailPage page);

/* Reads databases and the workspace, so call it in a task. What cannot be read is said in place. */
void sandbox_detail_write(Pane *pane, const Sandbox *sandbox, DetailPage page, Job *job);
