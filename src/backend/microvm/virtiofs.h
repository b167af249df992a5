/* Starts kitbox-share, which serves all of a machine's shares, each under its path in the guest. */
#pragma once

#include "backend/backend.h"
#include "base/process.h"

/* Sets *@socket to the connection that QEMU is to be given. */
Process *virtiofs_start(const MachineSpec *spec, int log_fd, int *socket, GError **error);
