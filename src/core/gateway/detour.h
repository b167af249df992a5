/* The upstream proxy through which this machine reaches other hosts. */
#pragma once

#include "base/error.h"
#include "core/match/host.h"

/* Counted. */
typedef struct {
	char *problem; /* why it cannot be used; the rest is then unset */
	Host host;
	bool socks;
	bool secure; /* it is itself reached over TLS */
	char *user;  /* these three are NULL without credentials */
	char *password;
	char *basic;
} Detour;

Detour *detour_ref(Detour *detour);
void detour_unref(Detour *detour);

/* Whether @text can be the setting "proxy". The error does not quote it. */
bool detour_check(const char *text, GError **error);

typedef struct Detours Detours;

/* Reads the settings "proxy" and "no_proxy" and, for one that is unset, the usual variables. */
Detours *detours_load(GError **error);

/* The same for what kitbox itself fetches. */
Detours *detours_load_own(GError **error);
void detours_free(Detours *detours);

/* The way to @host, for @plain_http or for all else. Borrowed; NULL means none is needed. */
Detour *detours_pick(const Detours *detours, const Host *host, bool plain_http);
