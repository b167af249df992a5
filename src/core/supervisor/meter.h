/*
 * Keeps the supervisor's figures for CPU and memory. They move only when the use has really
 * changed, and CHANGE_USAGE announces that, so watchers need not poll.
 */
#pragma once

#include "core/supervisor/state.h"

typedef struct Meter Meter;

Meter *meter_start(Supervisor *supervisor);
void meter_stop(Meter *meter);
