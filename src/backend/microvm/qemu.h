/* One confined QEMU process, with no network card. */
#pragma once

#include "backend/backend.h"
#include "base/process.h"

#define QEMU_PROGRAM "qemu-system-x86_64"

typedef struct {
	const MachineSpec *machine;
	bool kvm;
	const char *disk; /* may be NULL, as may machine->layers */
	int shares_fd;	  /* virtiofsd's socket, or -1 */
	int lock_fd;	  /* held for as long as QEMU lives, or -1 */
	int log_fd;
} QemuSpec;

/* Returns once kitbox-init has answered on *@channel_fd, which the caller owns. */
Process *qemu_boot(const QemuSpec *spec, int timeout_ms, int *channel_fd, Job *job, GError **error);

/* The guest's name for the writable disk (0) or for a layer (1 and up, lowest first). */
char *qemu_disk_name(unsigned index);
