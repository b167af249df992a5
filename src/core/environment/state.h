/*
 * What is remembered of an environment, where no guest can write: with its sandbox, what was
 * applied; and beyond the sandbox's life, what the user approved.
 */
#pragma once

#include "core/environment/manifest.h"
#include "core/sandbox/sandbox.h"

/*
 * Sets *@sandbox to the one that has @env's name and *@state to what was applied to it, or both to
 * NULL. One that this project's files did not make gives ERROR_EXISTS.
 *
 * The state is {format, directory, lines, openings: {KEY: {kind, item, service?, ...}}, commands,
 * answers, workspace, workspaces, cpus, memory, skills, unfinished}. Unknown keys are ignored.
 */
bool state_find(const Env *env, Sandbox **sandbox, json_t **state, GError **error);

/* The state that @manifest makes. @answers names the kit arguments that its files set. */
json_t *state_new(const Manifest *manifest, const char *const *answers);
bool state_save(const Sandbox *sandbox, const json_t *state, GError **error);

/* Its lines for a diff. @state may be NULL, here and below. */
Explanation state_lines(Arena *arena, const json_t *state);

/* Its "openings", or NULL; and one of them, from and to its stored form. */
json_t *state_openings(const json_t *state);
json_t *state_write_opening(const Opening *opening);
Permission state_read_opening(const json_t *stored);

/* The keys that the user last approved for @env, as {commands, access}. Never NULL. */
json_t *approvals_load(const Env *env);

/* A NULL key leaves the one before. */
bool approvals_save(const Env *env, const char *commands, const char *access, GError **error);
