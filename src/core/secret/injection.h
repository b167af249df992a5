/* What is behind Credentials and an Injection. */
#pragma once

#include "core/secret/credentials.h"
#include "core/secret/supply.h"
#include "core/secret/wants.h"

typedef enum {
	ROUTE_TOKEN_ENDPOINT,
	ROUTE_KEY,
	ROUTE_RESOURCE,
	ROUTE_REGISTRY,
	ROUTE_CUSTOM,
} RouteKind;

/* One use of a secret at one domain. */
typedef struct {
	RouteKind kind;
	Want *want;		  /* NULL for a custom secret or a registry's login */
	const PlanInject *inject; /* of a key */
	const Secret *custom;	  /* either of those */
} Route;

/* What one reload read. Counted, since requests that began under it may outlast it. */
typedef struct {
	Wants *wants;
	HostIndex *routes;
} Snapshot;

struct Credentials {
	Loop *loop;
	Sandbox record; /* only its id and name */
	Supply *supply;
	Snapshot *snapshot; /* NULL after a failed reload */
};

typedef struct Request Request;

/* A route that a request takes. */
typedef struct {
	Request *request;
	const Route *route;
	const Secret *secret; /* NULL at a token endpoint that gets none */
	Order *order;
	json_t *value;
} Part;

struct Request {
	Injection injection; /* first, so that one is the other */
	Credentials *credentials;
	Snapshot *snapshot;
	Arena *arena;
	Task *owner;
	ARENA_LIST(Part) parts;
	unsigned waiting;
	bool for_content; /* see registry_is_content() */

	/* At a token endpoint. */
	const Part *endpoint;
	const char *endpoint_url;
	json_t *tokens; /* what the answer is to be taken into */
	bool renewing;	/* they are the stored ones */
};

void snapshot_release(Snapshot *snapshot);

/* Keeps the most telling outcome. */
void request_note(Request *request, CredentialOutcome outcome, const char *service);

/* Has @secret, as it is and as it may be quoted, scrubbed from the response. */
void request_hide(Request *request, const char *secret, const char *placeholder);

/* Gets the values of the parts, and makes the injection ready once it has them. */
void request_gather(Request *request);

/* Whether the login @secret goes with a request for @target at one of its hosts. */
bool registry_route_takes(const Secret *secret, const char *target);

/* Whether @target is a registry's blob or manifest. */
bool registry_is_content(const char *target);

/* Adds the login of @part to @request. */
void registry_apply(Request *request, const Part *part);
