/* What a plan lets a sandbox reach and use, and how that differs between two plans. */
#pragma once

#include "core/kit/plan.h"

typedef enum {
	PERMISSION_HOST,	    /* "api.example.com:443" */
	PERMISSION_HTTP,	    /* "GET api.example.com/orders" */
	PERMISSION_CREDENTIAL,	    /* "github" */
	PERMISSION_CREDENTIAL_HOST, /* "github api.github.com": where its secret goes */
	PERMISSION_PASSTHROUGH,	    /* "github": the guest gets its real tokens */
	PERMISSION_SSH_AGENT,	    /* "runtime", "runtime sign git" */
	PERMISSION_STORAGE,	    /* a path, as are the next three */
	PERMISSION_HOST_MOUNT,
	PERMISSION_SKILLS,
	PERMISSION_SKILLS_WRITE,
	PERMISSION_PORT,      /* "8443/tcp" */
	PERMISSION_HOST_PORT, /* "5432->5432/tcp/ipv4" */
	PERMISSION_USB,	      /* "1050:0407", "class:hid" */
	PERMISSION_PRIVILEGED,
	PERMISSION_SERVICE, /* a capability type, with "+" and a digest if it has a config */

	/* Only an environment file asks for these. */
	PERMISSION_WORKSPACE,	 /* "/src/app", "/src/docs:ro" */
	PERMISSION_WRITING,	 /* only as a deny: a path in a workspace */
	PERMISSION_CODE,	 /* the reference of a kit or image */
	PERMISSION_SECRET,	 /* "github: command ..." */
	PERMISSION_HOST_COMMAND, /* "postCreate: ..." */
} PermissionKind;

/* Its text is the author's: clean it before drawing. */
typedef struct {
	PermissionKind kind;
	KitPhase phase; /* KIT_PHASE_RUNTIME for what has none */
	bool deny;
	const char *item;		  /* as above; empty for PERMISSION_PRIVILEGED */
	Origin origin;			  /* of the first kit that asks */
	const char *method, *host, *path; /* the parts of a PERMISSION_HTTP */
} Permission;

typedef ARENA_LIST(Permission) Permissions;

/* Sorted, and each once. @plan may be NULL. The result lives in @arena, and outlives the plan. */
Permissions permissions_of(const Plan *plan, Arena *arena);

/* Access opens when a grant appears or a deny goes. */
typedef struct {
	bool opens;
	Permission permission;
} PermissionChange;

typedef ARENA_LIST(PermissionChange) PermissionChanges;

/*
 * What opens, then what closes; either plan may be NULL. Items compare as text, except that an HTTP
 * rule or a use of the SSH agent is no change where a wider one on the other side covers it.
 */
PermissionChanges permissions_compare(const Plan *before, const Plan *after, Arena *arena);

/* For people, cleaned: "api.example.com:443 (install)", "port 8443/tcp". Silent about @deny. */
char *permission_describe(const Permission *permission);

/* Adds a line to a question's @list, saying that @permission opens or, if a deny, goes. */
void permission_list_opened(GString *list, const Permission *permission);

/* {kind, phase, deny, item, origin} */
json_t *permission_to_json(const Permission *permission);

/* The permission surface, as Docker's kit specification spells it. */
json_t *permissions_to_json(const Permissions *permissions);
