/* QEMU's monitor protocol, on a blocking socket. It is used only before any kit's code runs. */
#pragma once

#include "base/error.h"

typedef struct Qmp Qmp;

/* Takes @fd. */
Qmp *qmp_new(int fd);
void qmp_free(Qmp *qmp);

/*
 * Sends a command without waiting for its answer. @arguments is JSON, or NULL. @fd, unless it is
 * -1, is passed along. A failure shows at the next wait.
 */
void qmp_send(Qmp *qmp, const char *command, const char *arguments, int fd);

/* Waits for the answers to all that was sent. */
bool qmp_wait(Qmp *qmp, GError **error);

/* Waits for those, and for a migration to complete. */
bool qmp_wait_migration(Qmp *qmp, GError **error);
