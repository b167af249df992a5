/* One confined QEMU process, with no network card. */
#pragma once

#include "backend/backend.h"
#include "backend/microvm/qmp.h"
#include "base/process.h"

#define QEMU_PROGRAM "qemu-system-x86_64"

typedef struct {
	const MachineSpec *machine;
	bool kvm;
	bool restoring; /* it waits for qemu_restore() instead of booting the kernel */
	bool template;	/* it gets stand-ins for all disks but the first and the lowest layers */
	/*
	 * A new sandbox's writable disk, which a template has mounted; the layers; the volumes; and
	 * the writable disk of any other start. "" is a stand-in. It may be NULL.
	 */
	const char *const *disks;
	int lock_fd; /* held for as long as QEMU lives, or -1 */
	int log_fd;
} QemuSpec;

typedef struct {
	Process *process;
	Qmp *monitor;
	int channel_fd;
	int memory_fd; /* the guest's RAM */
} Qemu;

Qemu *qemu_start(const QemuSpec *spec, GError **error);
void qemu_free(Qemu *qemu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Qemu, qemu_free)

/* Waits for kitbox-init, which says that it is there, and then waits to be released. */
bool qemu_await_guest(const Qemu *qemu, int timeout_ms, Job *job, GError **error);

/* Lets it go on to serve the channel, and waits until it does. */
bool qemu_release_guest(const Qemu *qemu, int timeout_ms, Job *job, GError **error);

/* Stops the guest for good, and writes all of its state but its RAM to @state_fd. */
bool qemu_save(const Qemu *qemu, int state_fd, GError **error);

/* Continues from such a state, read from @state_fd's offset. The RAM must be filled in first. */
bool qemu_restore(const Qemu *qemu, int state_fd, GError **error);

/* Plugs in kitbox-share's socket. The device cannot be saved, so it comes last. */
bool qemu_plug_shares(const Qemu *qemu, int socket, unsigned cpus, GError **error);

/* The guest's name for one of the disks. */
char *qemu_disk_name(unsigned index);
