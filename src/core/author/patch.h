/* A change to a kit's descriptor on disk: checked, shown, written and undone. */
#pragma once

#include "core/kit/diff.h"
#include "core/kit/edit/entry.h"

typedef struct {
	DiffKind kind;
	unsigned number; /* in the new text or, if it is removed, the old */
	const char *text;
	bool after_gap; /* lines before it are left out */
} PatchLine;

typedef struct {
	Arena *arena;
	const char *path; /* absolute */
	const char *file; /* for messages */
	const char *before, *after;
	ARENA_LIST(PatchLine) lines; /* those that change, and a few around them */
	bool undoes;
} Patch;

/* Loads a kit whose descriptor is the user's own file. */
Kit *patch_load_kit(const char *reference, GError **error);

/* Gives @kit the descriptor @text, which this takes, if it then still loads. NULL gives NULL. */
Patch *patch_new(const Kit *kit, char *text, GError **error);

/* The way back from the last patch written to the kit at @reference, unless it changed since. */
Patch *patch_undo(const char *reference, GError **error);

void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Replaces the file at once, unless it no longer holds what the patch was made from. */
bool patch_write(const Patch *patch, GError **error);

/* The `kit edit` command line that does what entry_edit() does. */
char *patch_command(const char *reference, const Entry *old, const Entry *new);

/* Appends to @command the options that give @new's fields, where they are not @old's. */
void patch_add_options(GString *command, const Entry *old, const Entry *new);
