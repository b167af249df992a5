/* Gives a new sandbox its kernel and root filesystem. */
#pragma once

#include "core/image/stack.h"
#include "core/sandbox/sandbox.h"

/* Fills in the record's kernel, layers and image. */
void root_describe(Sandbox *sandbox, const Plan *plan, const Stack *stack,
		   const StackOptions *options);

/* Makes the kernel and the built-in image if they are needed and missing. */
bool root_ensure(const Stack *stack, Job *job, GError **error);

/* Links those files into the sandbox's directory. */
bool root_link(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error);

/* The user and the directory that the image gives commands. Borrowed; never NULL. */
const char *root_user(const Sandbox *sandbox);
const char *root_directory(const Sandbox *sandbox);

/* The image's variables, as NAME=value. */
char **root_variables(const Sandbox *sandbox);

/* Whether it was made to run a recipe. */
bool root_is_builder(const Sandbox *sandbox);

bool root_lacks_ca_bundle(const Sandbox *sandbox);

/* Takes the agent's @argv, and where it can, starts it through bash so that BASH_ENV is read. */
char **root_launch(const Sandbox *sandbox, char **argv);
