/* Gives a new sandbox its kernel and root filesystem. */
#pragma once

#include "core/image/stack.h"
#include "core/sandbox/sandbox.h"

/* Fills in the record's kernel, layers and image. */
void root_describe(Sandbox *sandbox, const Plan *plan, const Stack *stack,
		   const StackOptions *options);

/* Makes the kernel and the built-in image if they are needed and missing. */
bool root_ensure(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error);

/* Links those files into the sandbox's directory. */
bool root_link(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error);

/* Only the mixins' disks, for a change: a sandbox keeps its kernel and its workload's image. */
bool root_link_mixins(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error);

/* Those that @source has, for a copy of it. */
bool root_link_same(const Sandbox *source, const Sandbox *copy, Job *job, GError **error);

/* Removes the links to mixins that the sandbox no longer has. */
void root_drop_unused(const Sandbox *sandbox);

/* The image or template that it was given in place of the workload's, or NULL. */
const char *root_template(const Sandbox *sandbox);

/* The digest of its image or, where that is only a disk, a fingerprint in the same form. */
char *root_digest(const Sandbox *sandbox);

/* The user and the directory that the image gives commands. Borrowed; never NULL. */
const char *root_user(const Sandbox *sandbox);
const char *root_directory(const Sandbox *sandbox);

/* That user's ids. */
uint32_t root_uid(const Sandbox *sandbox);
uint32_t root_gid(const Sandbox *sandbox);

/* Where the image wants the workspace, or NULL; see workspace/place.h. Borrowed. */
const char *root_workspace(const Sandbox *sandbox);

/* The image's variables, as NAME=value. */
char **root_variables(const Sandbox *sandbox);

/* The value of one of the image's labels, or NULL. Borrowed. */
const char *root_label(const Sandbox *sandbox, const char *name);

/* Whether it was made to run a recipe, and so gets none of the user's secrets and allow rules. */
bool root_is_builder(const Sandbox *sandbox);

bool root_lacks_ca_bundle(const Sandbox *sandbox);

/* Takes the agent's @argv, and where it can, starts it through bash so that BASH_ENV is read. */
char **root_launch(const Sandbox *sandbox, char **argv);
