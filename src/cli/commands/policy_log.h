/* kitbox policy log */
#pragma once

#include "cli/command.h"

extern const Option policy_log_options[];

bool policy_log_run(Call *call, GError **error);
