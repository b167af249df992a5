/* "ssh NAME.sbx": the sandbox's own sshd, for one connection, on the streams of a session. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Makes a key and a configuration, and has the user's, whose path it returns, include that. */
char *ssh_access_install(Job *job, GError **error);

/* Takes all of that away. */
char *ssh_access_remove(GError **error);

/* The sandbox that "NAME.sbx" means. With the setting ssh.autoCreate, a missing one is made. */
Sandbox *ssh_access_find(const char *host, Job *job, GError **error);

/* The command that speaks SSH on its standard streams in @sandbox. */
char **ssh_access_server(const Sandbox *sandbox, GError **error);
