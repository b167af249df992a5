/* The two ends of a sandbox's run: assembling its root file system, and putting that away. */
#pragma once

#include "backend/channel/call.h"

#define BOOT_WORKLOAD "/mnt/vdc" /* where boot_prepare() mounts its image */
#define BOOT_LIBC "/usr/lib/x86_64-linux-gnu/libc.so.6"
/* Overlay's extras record facts about the lower layers, which a sandbox may swap later. */
#define BOOT_OVERLAY_OPTIONS "index=off,metacopy=off,xino=off,redirect_dir=off"

/* Does ahead what is the same for every sandbox with the same two lowest layers. */
void boot_prepare(void);

void boot_call(Call *call);
void boot_clock_call(Call *call);
void boot_freeze_call(Call *call);
void boot_sync_call(Call *call);
void boot_shutdown_call(Call *call);
