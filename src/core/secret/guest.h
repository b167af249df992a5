/* What a guest has in place of secrets. */
#pragma once

#include "core/secret/wants.h"

/* NAME=value for the processes of one phase: sentinels, placeholders and SBX_CRED_ modes. */
char **secrets_guest_variables(const Wants *wants, PolicyPhase phase);

/* Whether @want has a login, and its kit a file in which the agent looks for one. */
bool secrets_guest_has_file(const Want *want);

/* That file, with sentinels. What it points to is in @arena. */
bool secrets_guest_file(const Want *want, Arena *arena, PlanFile *file, GError **error);
