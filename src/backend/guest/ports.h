/* Connections between the guest's loopback and the host, other than those to the gateway. */
#pragma once

#include "backend/channel/call.h"

void ports_dial_call(Call *call);
void ports_listen_call(Call *call);
