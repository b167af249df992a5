/*
 * Runs QEMU and kitbox-share under bubblewrap: no network, no other process, and of the host's
 * files only /usr and those that the caller adds. QEMU does not count emulation as a security
 * boundary.
 */
#pragma once

#include "base/process.h"

typedef struct Confined Confined;

Confined *confined_new(void);
void confined_free(Confined *confined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Confined, confined_free)

/* Adds words to the command: bubblewrap's options, then "--", the program and its own. */
void confined_add(Confined *confined, ...) G_GNUC_NULL_TERMINATED;

/* Adds @option and a formatted value. */
void confined_option(Confined *confined, const char *option, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Takes @fd and returns the number under which the child has it. */
int confined_pass(Confined *confined, int fd);

/* Starts the command with its output going to @log_fd. */
Process *confined_start(Confined *confined, int log_fd, GError **error);
