/* The vhost-user protocol, by which QEMU hands us the guest's memory and the device's rings. */
#pragma once

#include "backend/share/ring.h"

enum {
	VHOST_FORGETS,	/* virtiofs's "high priority" ring */
	VHOST_REQUESTS, /* the first of the others */
	VHOST_MOST_REQUEST_RINGS = 8,
	VHOST_RINGS = VHOST_REQUESTS + VHOST_MOST_REQUEST_RINGS,
};

/* Acts on one message from @socket. False if there is none, or one that makes no sense. */
bool vhost_receive(int socket, Ring rings[VHOST_RINGS]);
