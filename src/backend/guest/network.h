/*
 * The guest's network, which is its loopback interface alone. None of this is a security boundary:
 * it only brings to the gateway those programs that know of no proxy.
 */
#pragma once

#include <stdbool.h>

/* Gives that interface GUEST_GATEWAY_ADDRESS and the default route. Sets errno. */
bool network_configure(void);

/* Turns TCP on that route to the proxy port, and refuses all else on it. Sets errno. */
bool network_redirect(void);
