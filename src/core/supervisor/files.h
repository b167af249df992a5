/* The files that a guest is given. */
#pragma once

#include "core/supervisor/state.h"

/* What a new guest needs before anything runs: its own name, the gateway's, and the CA. */
bool guest_files_write_system(Supervisor *supervisor, GError **error);

/* The kits' files of one stage; at a later start, only those written at every start. */
bool guest_files_write_stage(Supervisor *supervisor, PlanFileStage stage, GError **error);
