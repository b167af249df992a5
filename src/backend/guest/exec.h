/* Commands that the host runs: their streams, their signals and their ends. */
#pragma once

#include "backend/channel/call.h"

void exec_call(Call *call);
void exec_signal_call(Call *call);

/* Tells of any child that was reaped, with the status from wait(). */
void exec_child_ended(pid_t pid, int status);
