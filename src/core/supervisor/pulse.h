/*
 * Tells the guest the time every few seconds. That keeps its clock right after the host has slept,
 * and a guest that does not answer is marked as unresponsive.
 */
#pragma once

#include "core/supervisor/state.h"

typedef struct Pulse Pulse;

Pulse *pulse_start(Supervisor *supervisor);
void pulse_stop(Pulse *pulse);
