/* The upstream proxy of downloads, which is the one of sandboxes' traffic. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The URL, with any password, of the proxy that leads to @url; "" if none is needed. */
char *proxy_for(GUri *url, GError **error);

/* The port of an http or https @url, given or not. */
uint16_t url_port(GUri *url);
