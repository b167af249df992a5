/*
 * A view is a tab, or something opened on top of one: a form, a menu, a dialog. Its own struct
 * begins with a View, and every callback gets that struct as @self. Views never block: slow work
 * goes to task.h. A frame is drawn after each key, click, change notice and finished task.
 */
#pragma once

#include "base/changes.h"
#include "tui/canvas.h"
#include "tui/keys.h"

typedef struct App App;

typedef struct {
	const char *title; /* of a tab; marked with N_() */
	size_t size;	   /* of the view's struct, which starts zeroed */
	bool dialog;	   /* drawn over the view beneath, and alone in taking keys */

	/* Adds the key tables that apply now, the innermost widget's first. */
	void (*keys)(void *self, Keys *keys);
	void (*draw)(void *self, Canvas canvas);

	/* The rest may be NULL. */

	/* Tabs all open before the first frame, so reading belongs in update(). */
	void (*open)(void *self);
	/* Something stored changed. Called for hidden views too: note it, and read in update(). */
	void (*changed)(void *self, ChangeKind kind, const char *sandbox_id);
	/* Catches up, just before the view is drawn or takes a key. */
	void (*update)(void *self);
	/* A count for the tab bar of things that want attention. */
	unsigned (*badge)(void *self);
	/* The command line that does what the view is about to do, or NULL. The caller frees it. */
	char *(*command)(void *self);
	/* The question to ask before a quit would lose something of the user's here, or NULL. */
	const char *(*loss)(void *self);
	/* Frees what the struct holds. */
	void (*close)(void *self);
} ViewOps;

typedef struct {
	const ViewOps *ops;
	App *app;
} View;
