/* The credentials that one sandbox asks for, each beside what the user has stored and bound. */
#pragma once

#include "core/match/host_index.h"
#include "core/policy/verdict.h"
#include "core/sandbox/sandbox.h"
#include "core/secret/secrets.h"
#include "core/secret/services.h"

typedef struct {
	/* With what a kit may leave out filled in: each inject has a header, and OAuth its
	 * sentinels. */
	PlanCredential credential;
	const Service *service; /* NULL unless it is built in */
	const char *sentinel;
	bool implicit;	   /* no kit asks: it is a built-in service that the user has stored */
	bool passthrough;  /* the kit asks for real tokens, and the user has agreed */
	const Secret *key; /* these two are NULL unless they are stored and asked for */
	const Secret *tokens;
	HostIndex *bound; /* a built-in binding's value is @service */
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

/*
 * Whether the key goes to @host as *@usual says, and not as @inject does. At a built-in service's
 * own domains, which need no consent, a kit cannot pick the header: the provider may record another
 * one, under an account that the kit's author logs in to with the same request.
 */
bool want_overrules(const Want *want, const PlanInject *inject, const Host *host,
		    PlanInject *usual);

/* The domains that it names for its key, or for OAuth, that are @bound or are not. Borrowed. */
GPtrArray *want_domains(const Want *want, SecretKind kind, bool bound);

/* The secret that it gets, if one is stored and bound somewhere. A key beats tokens. */
const Secret *want_secret(const Want *want);
