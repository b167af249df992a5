/* The two ends of a sandbox's run: assembling its root file system, and putting that away. */
#pragma once

#include "backend/channel/call.h"

/* Does ahead what is the same for every sandbox with the same two lowest layers. */
void boot_prepare(void);

void boot_call(Call *call);
void boot_clock_call(Call *call);
void boot_sync_call(Call *call);
void boot_shutdown_call(Call *call);
