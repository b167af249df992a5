/* What exec shares with env exec. */
#pragma once

#include "cli/command.h"
#include "core/sandbox/sandbox.h"

/* Use them with session_workdir_options and session_env_options. */
extern const Option exec_options[];

/* Runs the call's tail in @sandbox. */
bool exec_in(Call *call, const Sandbox *sandbox, GError **error);
