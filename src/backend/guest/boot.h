/* The two ends of a sandbox's run: assembling its root file system, and putting that away. */
#pragma once

#include "backend/channel/call.h"

void boot_call(Call *call);
void boot_sync_call(Call *call);
void boot_shutdown_call(Call *call);
