/* One virtiofsd that serves all of a machine's shares, each under its path in the guest. */
#pragma once

#include "backend/backend.h"
#include "base/process.h"

/* The installed virtiofsd, or NULL. */
const char *virtiofs_program(void);

/* Sets *@socket to the connection that QEMU is to be given. */
Process *virtiofs_start(const MachineSpec *spec, int log_fd, int *socket, GError **error);

/* The descriptors that the daemon may hold. It takes one for each file that the guest remembers. */
int64_t virtiofs_file_limit(void);
