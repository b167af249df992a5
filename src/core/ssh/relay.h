/* Carries a guest's connections to the user's SSH agent, one filtered request at a time. */
#pragma once

#include "backend/channel/stream.h"
#include "core/ssh/filter.h"

#define SSH_RELAY_GUEST_SOCKET "/run/ssh-agent.sock"

typedef struct SshRelay SshRelay;

/* With no ssh-agent capability in @plan, the user has granted the agent in full. Borrows @plan. */
SshRelay *ssh_relay_new(const Plan *plan, const char *agent_socket);
void ssh_relay_free(SshRelay *relay);

/* Applies to the next request, also on open connections. */
void ssh_relay_set_phase(SshRelay *relay, KitPhase phase);

/* Takes @stream, and empties @received, the bytes already read from it. */
void ssh_relay_accept(SshRelay *relay, Stream *stream, Buffer *received);
