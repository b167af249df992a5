/*
 * What a set of kits and values asks of a sandbox, as plain data. Planning does no I/O. A plan
 * keeps alive all that it points to, and never changes. Walk its lists with LIST_EACH.
 */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "core/kit/feature.h"
#include "core/kit/kit.h"
#include "core/kit/values.h"

#define PLAN_HOME "/home/agent"
#define PLAN_WORKDIR "${WORKDIR}" /* the workspace, in a preview that was not told where it is */
#define PLAN_WORKDIR_V3 "${{ kit.env.WORKSPACE_DIR }}"
#define PLAN_DEFAULT_WORKSPACE PLAN_HOME "/workspace"
#define PLAN_DOCKER_STORAGE "/var/lib/docker"
#define PLAN_SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define PLAN_DEFAULT_PATH PLAN_HOME "/.local/bin:/usr/local/share/npm-global/bin:" PLAN_SYSTEM_PATH

/* Where a value came from. */
typedef struct {
	const char *kit;  /* its handle */
	const char *file; /* the descriptor's path, as the user reached it */
	unsigned line, column;
	const char *argument; /* the arguments expanded into it, joined by ", "; or NULL */
} Origin;

typedef enum {
	KIT_PHASE_INSTALL,
	KIT_PHASE_RUNTIME,
} KitPhase;

typedef struct {
	KitPhase phase;
	bool deny;
	const char *host; /* a host pattern, as written */
	Origin origin;
	/* Both are NULL for a rule on the whole connection, else neither. A method may be "ANY". */
	const char *const *methods;
	const char *const *paths;
} PlanRule;

typedef struct {
	const char *name;
	const char *value;
	Origin origin;
} PlanVariable;

typedef struct {
	const char *const *argv;
	const char *user;	 /* a name or a uid; never NULL */
	const char *description; /* or NULL */
	unsigned index;		 /* among its own kit's hooks of that stage, from 0 */
	/*
	 * With @filter_env the hook sees only the variables named in @env (which may be NULL), the
	 * shell's basics such as PATH and HOME, and the proxy and CA variables. Otherwise, all.
	 */
	bool filter_env;
	const char *const *env;
	bool background;   /* startup only: nothing waits for it */
	bool blocks_agent; /* startup only: it ends before the sandbox counts as started */
	Origin origin;
	bool runtime_network; /* install only: the runtime phase's rules apply to it too */
	const char *path;     /* its PATH; NULL for the sandbox's */
	int32_t order;	      /* of its entry. Only for planning, which sorts by it */
} PlanHook;

typedef enum {
	PLAN_FILE_BEFORE_INSTALL,
	PLAN_FILE_AFTER_INSTALL, /* and before the startup hooks */
} PlanFileStage;

typedef struct {
	const char *path; /* in the guest; absolute and clean. Missing parents get the same owner */
	const char *content; /* any bytes, with a NUL after them */
	size_t size;
	unsigned mode;
	PlanFileStage stage;
	bool root_owned;  /* otherwise the agent user's */
	bool overwrite;	  /* otherwise an existing file is kept */
	bool every_start; /* otherwise written only at create */
	bool staged;	  /* kitbox's copy of a descriptor, rather than something a kit declares */
	const char *description; /* or NULL */
	Origin origin;
	bool shipped;	      /* from the kit's files/ tree */
	bool in_workspace;    /* from files/workspace: @path starts with the workspace's */
	bool names_workspace; /* in a preview: PLAN_WORKDIR in @content stands for it */
} PlanFile;

/* How a secret gets into requests to one domain. */
typedef struct {
	const char *domain; /* a host pattern */
	const char *header; /* NULL only if the kit says neither header nor scheme */
	const char *format; /* has "%s" for the secret, and is never for printf; NULL with @basic */
	const char *username; /* or NULL */
	bool basic;	      /* send "Basic " and base64(username:secret) */
	Origin origin;
} PlanInject;

/* Each string may be NULL. */
typedef struct {
	bool declared;
	const char *token_host, *token_path;
	const char *const *resource_hosts;
	const char *access_sentinel, *refresh_sentinel;
	const char *file_path;	    /* may start with "~/" */
	const char *file_structure; /* JSON text whose strings hold {{.AccessToken}} and the like */
	const char *file_template;  /* a Go text template, when there is no structure */
	const char *file_format;    /* "json" or "toml"; NULL means "json" */
	/* The provider's names in a token reply; NULL means the standard one. */
	const char *access_field, *refresh_field, *expires_field, *scope_field;
	bool passthrough;
} PlanOauth;

/* No two have the same service and a phase in common. */
typedef struct {
	const char *service;
	const char *description; /* or NULL */
	bool install, runtime;	 /* its phases */
	bool required;		 /* with no secret bound, create fails */
	bool wanted;		 /* with no secret bound, create warns */
	bool api_key;
	const char *variable; /* or NULL. It is not in the plan's environment */
	bool proxy_managed;   /* @variable holds a sentinel; otherwise it stays unset */
	ARENA_LIST(PlanInject) inject;
	PlanOauth oauth;
	Origin origin;
} PlanCredential;

/* In a preview, a number that waits for an argument is 0. */
typedef struct {
	unsigned container; /* the guest's port */
	unsigned host;	    /* of a host port only: the one on the host's loopback */
	bool udp;
	const char *name;   /* or NULL */
	const char *family; /* "ipv4", "ipv6" or "dual"; NULL means "ipv4" */
	Origin origin;
} PlanPort;

/* A volume, a host mount or a place for the host's skills. */
typedef struct {
	const char *path; /* in the guest; absolute and clean */
	uint64_t size;	  /* of a volume, in bytes; 0 if not stated */
	const char *mode; /* four octal digits, or NULL */
	bool tmpfs;	  /* of a volume */
	bool writable;	  /* of a skills path */
	Origin origin;	  /* its kit is the one whose identity a host mount is kept under */
} PlanMount;

typedef struct {
	const char *name;
	const char *path; /* a directory in the image */
	Origin origin;
} PlanSkill;

/* The largest that any kit asks for; 0 or NULL if none does. */
typedef struct {
	double cpu;
	uint64_t memory; /* in bytes */
	const char *gpu;
	Origin origin;
} PlanResources;

/* A capability with no config. */
typedef struct {
	bool granted;
	Origin origin; /* of the first kit that asks */
} PlanGrant;

/* At most one for each phase. */
typedef struct {
	KitPhase phase;
	bool unrestricted;
	const char *const *sign, *const *authenticate; /* each may be NULL */
	Origin origin;
} PlanSshAgent;

/* A file that the agent reads its instructions from. */
typedef struct {
	const char *directory; /* NULL: the workspace's parent */
	const char *filename;
	Origin origin;
} PlanProfile;

/* One kit's text for the agent. It goes to every profile. */
typedef struct {
	const char *content; /* NULL if only the image has it, at @path */
	const char *path;    /* where it is staged in the guest, or NULL */
	bool inlined;	     /* in the profile itself, rather than listed in its index of kits */
	Origin origin;
} PlanInstruction;

/* Ends of the agent's argv, except for @list, a whole one. NULL means unsupported. */
typedef struct {
	bool declared;
	const char *const *prompt, *const *resume, *const *continue_last, *const *list;
	const char *const *new_session, *const *picker; /* with a terminal only */
	Origin origin;
} PlanSessions;

typedef struct {
	const char *agent;
	const char *const *argv;
	const char *const *env; /* "NAME=value", or NULL */
	unsigned protocol_version;
	Origin origin;
} PlanAcp;

/* A capability of any other type. */
typedef struct {
	const char *type;
	const char *config; /* compact JSON with sorted keys, or NULL */
	Origin origin;
} PlanService;

typedef enum {
	PLAN_LAYER_BUILTIN,   /* made by kitbox; @kit says which */
	PLAN_LAYER_IMAGE,     /* an ordinary image: sandbox.image */
	PLAN_LAYER_RECIPE,    /* to be built */
	PLAN_LAYER_PUBLISHED, /* the kit's own image */
} PlanLayerKind;

/* What one kit adds to the root filesystem. A declaration-only kit has none. */
typedef struct {
	PlanLayerKind kind;
	const char *kit;		  /* its handle, for plan_find_kit() */
	bool base;			  /* a whole root filesystem, rather than an overlay */
	const char *image;		  /* the reference to pull, or NULL */
	const char *recipe;		  /* the Dockerfile's text, or NULL */
	const char *context;		  /* the recipe's directory on the host, or NULL */
	const char *const *build_args;	  /* "ARG=value", by the recipe's names; or NULL */
	const char *const *build_secrets; /* ids, or NULL */
	Origin origin;
} PlanLayer;

/* The decision on one capability entry, or on a v1 or v2 field that asks for one. */
typedef struct {
	const char *type;
	const char *path;    /* such as "capabilities[2].group.capabilities[0]" */
	const char *name;    /* the entry's, or else its group's; or NULL */
	bool optional;	     /* the entry, or its group */
	bool taken;	     /* it is in this plan */
	const char *message; /* why the runtime refuses it, or NULL */
	Origin origin;
} PlanChoice;

/* What only the caller of planning knows. Each member may be NULL. */
typedef struct {
	const char *workspace; /* its path in the guest */
	const char *sandbox_name, *sandbox_id;
	/* Of the composed image. Where they are NULL, the workload's source speaks. */
	const char *const *image_env; /* "NAME=value" */
	const char *const *entrypoint, *const *command;
	const char *const *overrides; /* the user's variables, "NAME=value" */
	const char *const *refused; /* capability types that this sandbox cannot or may not have */
} PlanContext;

/* The value that one argument of one kit got. */
typedef struct {
	const char *kit; /* its handle */
	const char *name;
	const char *value; /* NULL when it has none or, in a preview, an invalid one */
	bool given;	   /* by the user, rather than by default */
} PlanArg;

/* Something that a kit asks for and does not get. */
typedef struct {
	const char *type;   /* a capability type, or a descriptor field such as "requires" */
	const char *reason; /* a whole sentence that names it, in the language of create */
	bool required;	    /* only in a preview: create would be refused */
	Origin origin;
} PlanSkip;

typedef ARENA_LIST(PlanHook) PlanHooks;
typedef ARENA_LIST(PlanPort) PlanPorts;
typedef ARENA_LIST(PlanMount) PlanMounts;

typedef struct {
	Arena *arena;
	const char *workload; /* a handle, for plan_find_kit(); NULL only in a preview */
	/* The workload's argv without and with a terminal; NULL when there is no workload. */
	const char *const *launch;
	const char *const *launch_terminal;
	const char *const *interactive; /* the end of @launch_terminal, if a kit declares it */
	ARENA_LIST(KitSource) kits;	/* in the order given */
	ARENA_LIST(PlanArg) args;
	ARENA_LIST(PlanVariable) environment; /* each name once */
	ARENA_LIST(PlanRule) rules;
	PlanHooks install; /* in running order */
	PlanHooks startup;
	ARENA_LIST(PlanFile) files; /* in writing order within each stage */
	ARENA_LIST(PlanSkip) skipped;
	ARENA_LIST(PlanChoice) choices;
	PlanContext context;
	const char *const *entrypoint; /* the start of both launch lists; or NULL */
	const char *const *order;     /* the handles of all kits and parts, as they were composed */
	ARENA_LIST(PlanLayer) layers; /* lowest first */

	ARENA_LIST(PlanCredential) credentials;
	ARENA_LIST(PlanSshAgent) ssh_agents;
	PlanPorts ports, host_ports;
	PlanMounts volumes, host_mounts, skill_stores;
	ARENA_LIST(PlanSkill) skills;
	ARENA_LIST(PlanProfile) profiles;
	ARENA_LIST(PlanInstruction) instructions; /* in composition order */
	PlanSessions sessions, terminal_sessions;
	ARENA_LIST(PlanAcp) acp; /* only for agents that a kit provides, once there is a workload */
	PlanResources resources;
	PlanGrant privileged, dockerd, sbx, long_running, git_identity, kit_registry;
	bool dockerd_starts; /* on every boot */
	ARENA_LIST(PlanService) services;
} Plan;

typedef enum {
	/* Needs one workload, a valid value for each argument, and every required capability. */
	PLAN_CREATE,
	/*
	 * For forms. An unanswered or invalid argument stays as its ${{ }} reference, and values
	 * that no kit declares are ignored. It holds all that the kits ask for, and what create
	 * would lack is also listed in @skipped.
	 */
	PLAN_PREVIEW,
	/* A preview in which each value that is given must be declared and valid. */
	PLAN_CHECK,
} PlanMode;

/* @kits holds Kit pointers, the workload among them. @values may be NULL. */
Plan *plan_new(const GPtrArray *kits, const KitValues *values, PlanMode mode, GError **error);

/*
 * The same in @context, which may be NULL. To create a sandbox, plan with PLAN_CHECK to learn the
 * layers, get them, and plan with PLAN_CREATE and what their images say.
 */
Plan *plan_new_in(const GPtrArray *kits, const KitValues *values, PlanMode mode,
		  const PlanContext *context, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The stored form. Reading ignores unknown keys, and refuses a newer "format". */
json_t *plan_to_json(const Plan *plan);
Plan *plan_from_json(const json_t *json, GError **error);

/* The kits (an owning array) and the given values that make this plan again, with no source. */
GPtrArray *plan_kits(const Plan *plan, GError **error);
KitValues *plan_values(const Plan *plan);

/* The source of the kit or part called @handle, or NULL. */
const KitSource *plan_find_kit(const Plan *plan, const char *handle);

/* "install" or "runtime". */
const char *kit_phase_name(KitPhase phase);

/* A short form for people, such as "billing-api.yaml:19". */
char *origin_format(const Origin *origin);
