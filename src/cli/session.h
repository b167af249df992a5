/* What the commands that run something in a sandbox share. */
#pragma once

#include "cli/command.h"
#include "core/sandbox/sandbox.h"
#include "core/supervisor/session.h"

/* --env and --env-file, and the NAME=value list that they give. */
extern const Option session_env_options[];
char **session_env_load(const Call *call, GError **error);

/* --workdir */
extern const Option session_workdir_options[];

/* Lists the changes that can make the host's git run a program. A removal is the last chance. */
void session_warn_of_hazards(const Sandbox *sandbox, bool removing);

/* Starts @sandbox if need be, runs @spec in it, and makes the command's exit code that of @call. */
bool session_join(Call *call, const Sandbox *sandbox, const SessionSpec *spec, GError **error);
