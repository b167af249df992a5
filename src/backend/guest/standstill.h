/* A container's freeze call. It cannot freeze the host's disk, so it holds each process instead. */
#pragma once

#include "backend/channel/call.h"

void standstill_call(Call *call);
