/* The few things that a guest may ask of the host. */
#pragma once

#include "core/supervisor/state.h"

/* Has the guest listen for those that it was granted: host ports, and the SSH agent. */
bool requests_open(Supervisor *supervisor, GError **error);

/* A CallHandler whose data is the Supervisor. What was not granted is dropped. */
void requests_serve(Call *call);
