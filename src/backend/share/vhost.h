/* The vhost-user protocol, by which QEMU hands us the guest's memory and the device's rings. */
#pragma once

#include "backend/share/ring.h"

enum {
	VHOST_FORGETS, /* virtiofs's "high priority" ring */
	VHOST_REQUESTS,
	VHOST_RINGS,
};

/* Acts on one message from @socket. False if there is none, or one that makes no sense. */
bool vhost_receive(int socket, Ring rings[VHOST_RINGS]);
