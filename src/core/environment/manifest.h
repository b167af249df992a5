/* What an environment comes to on this host now: its lines for a diff, and all that it opens. */
#pragma once

#include "backend/backend.h"
#include "core/environment/environment.h"
#include "core/kit/explain.h"
#include "core/kit/permissions.h"

#define MANIFEST_ROOT "sbxenv"

typedef struct {
	Permission permission;
	const char *key;   /* a digest of exactly what is agreed to */
	const char *wider; /* the key of an opening that includes this one, or NULL */
	/* Of the Env, for what is set up one by one. At most one is not NULL. */
	const EnvSecret *secret;
	const EnvBinding *binding;
	const EnvPort *port;
	bool builds;	    /* it is a local kit's recipe, with its directory */
	const char *runs;   /* the command that it runs on the host, or NULL */
	bool guards_script; /* it keeps the guest from one that such a command names */
} Opening;

typedef ARENA_LIST(Opening) Openings;

/* A host command, with a key for its directory and scripts as they were shown. */
typedef struct {
	const char *command, *directory, *key;
} HostRun;

typedef struct {
	bool clone;
	bool guards_files; /* the backend can keep single files read-only */
} Sharing;

typedef struct {
	Arena *arena;
	const Env *env;
	Sharing sharing;
	Explanation lines;
	Openings openings;
	ARENA_LIST(HostRun) runs;
	ARENA_LIST(Share) shares;    /* with links followed; the parts kept read-only come last */
	const EnvWorkspace *missing; /* the first that does not exist, or NULL */
	const char *commands;	     /* the key of all lifecycle commands; NULL if there are none */
	const EnvSecret *exposed;    /* one whose script the guest could change, or NULL */
} Manifest;

/* It lives in @arena, and borrows from @env. */
Manifest *manifest_new(Arena *arena, const Env *env, Sharing sharing);

/*
 * Call it just before @command runs. If its directory or scripts are no longer as shown, it asks.
 * @directory is NULL for a secret's command.
 */
bool manifest_confirm_run(const Manifest *manifest, const char *command, const char *directory,
			  Job *job, GError **error);

/* Whether an item has only the start of @command. */
bool manifest_shortens(const char *command);

/* Adds the code that @kit and its parts bring. */
void manifest_add_kit(Manifest *manifest, const KitSource *kit, const Origin *origin);

/* Adds the build of @layer, whose recipe and directory have this @digest. */
void manifest_add_build(Manifest *manifest, const PlanLayer *layer, const char *digest);

/* One share and all of them, as workspace_parse_all() reads them. */
const char *manifest_spec(Arena *arena, const Share *share);
const char *const *manifest_workspaces(const Manifest *manifest);

/* Lines for a diff from the text of each. */
void manifest_add_line(Arena *arena, Explanation *lines, const char *text);

/* A digest of the NULL-terminated @parts. */
const char *manifest_key(Arena *arena, const char *const *parts);
