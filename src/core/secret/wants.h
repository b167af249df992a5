/* The credentials that one sandbox asks for, each beside what the user has stored and bound. */
#pragma once

#include "core/match/host_index.h"
#include "core/policy/verdict.h"
#include "core/sandbox/sandbox.h"
#include "core/secret/secrets.h"

typedef struct {
	/* With what a kit may leave out filled in: each inject has a header, and OAuth its
	 * sentinels. */
	PlanCredential credential;
	const char *sentinel;
	bool implicit;	   /* no kit asks: it is a built-in service that the user has stored */
	bool passthrough;  /* the kit asks for real tokens, and the user has agreed */
	const Secret *key; /* these two are NULL unless they are stored and asked for */
	const Secret *tokens;
	HostIndex *bound;
} Want;

typedef struct {
	Arena *arena;
	GPtrArray *secrets; /* as from secrets_load() */
	ARENA_LIST(Want) list;
} Wants;

/* A NULL @plan means the stored one; any other must outlive the result. */
Wants *wants_load(const Sandbox *record, const Plan *plan, GError **error);
void wants_free(Wants *wants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wants, wants_free)

bool want_has_phase(const Want *want, PolicyPhase phase);
bool want_is_bound(const Want *want, const Host *host);

/* The domains that it names for its key, or for OAuth, that are @bound or are not. Borrowed. */
GPtrArray *want_domains(const Want *want, SecretKind kind, bool bound);

/* The secret that it gets, if one is stored and bound somewhere. A key beats tokens. */
const Secret *want_secret(const Want *want);

/* Records that the user lets the guest have the real tokens of @service. */
bool wants_allow_passthrough(const Sandbox *record, const char *service, GError **error);
