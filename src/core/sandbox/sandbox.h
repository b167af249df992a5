/*
 * Sandbox records. Nothing here waits for a guest; lifecycle.h starts, stops and removes. Every
 * call is safe on any thread. A Sandbox is a snapshot, and never changes.
 */
#pragma once

#include <arpa/inet.h>

#include "backend/backend.h"
#include "base/database.h"
#include "core/kit/plan.h"

typedef enum {
	SANDBOX_CREATING, /* not listed, and not found by name */
	SANDBOX_CREATED,
	SANDBOX_REMOVING, /* likewise */
	SANDBOX_FAILED,	  /* likewise; see failed.h */
} SandboxStage;

typedef struct {
	int64_t id;
	char host_ip[INET6_ADDRSTRLEN];
	unsigned host_port;  /* 0 for any free one */
	unsigned bound_port; /* what it had when the sandbox last ran, or 0 */
	unsigned sandbox_port;
	char protocol[5]; /* tcp or udp, then 4 or 6 unless it is on both loopback addresses */
} Port;

typedef enum {
	SKILLS_READ_ONLY,
	SKILLS_READ_WRITE,
	SKILLS_OFF,
} SkillsMode;

/* See grants.h. A string is NULL for what it does not get. */
typedef struct {
	char *ssh_agent; /* its socket, when the sandbox was created */
	char *git_name;
	char *git_email;
	SkillsMode skills;
	char **without; /* the capability types that the user refused */
} SandboxGrants;

typedef enum {
	WORKSPACE_DIRECT,
	WORKSPACE_CLONE,
	WORKSPACE_WORKTREE, /* the first workspace's target is the worktree, on the host too */
} WorkspaceMode;

/* Of the first workspace; see workspace/setup.h. */
typedef struct {
	WorkspaceMode mode;
	char *branch;		  /* of a worktree */
	char **guest_directories; /* below it, and kept on the guest's disk */
} WorkspaceSetup;

/* In bytes, for when each disk is first made. 0 leaves it to the settings. */
typedef struct {
	uint64_t root, docker;
} DiskSizes;

/* Its lists are NULL-terminated. Times are microseconds since the epoch. */
typedef struct Sandbox {
	char *id; /* a UUID */
	char *name;
	SandboxStage stage;
	char *directory;   /* its own, for the owner alone */
	char *agent;	   /* the workload's handle */
	char **kits;	   /* references as given, the workload first */
	Share *workspaces; /* the first is the primary one */
	size_t workspace_count;
	WorkspaceSetup setup;
	Port *ports;
	size_t port_count;
	char *backend;
	unsigned cpus;
	uint64_t memory;
	int64_t created_at;
	int64_t last_used_at; /* to the minute */

	/* These are NULL in a listing. */
	char **env;	  /* NAME=value, from the user; it beats the plan's */
	char *kernel;	  /* as in MachineSpec, inside @directory */
	char **layers;	  /* likewise; empty if the record is damaged */
	json_t *image;	  /* what its images say; see root.h */
	bool keep_failed; /* as in SandboxRequest */
	bool forked;	  /* it was created with another's files, and so needed no install */
	SandboxGrants grants;
	DiskSizes disks;
} Sandbox;

void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* The created sandboxes by name, in an array that owns them. */
GPtrArray *sandbox_list(GError **error);

/* The created sandbox called @name, or ERROR_NOT_FOUND. */
Sandbox *sandbox_find(const char *name, GError **error);

/* The sandbox with this id, at any stage, or ERROR_NOT_FOUND. */
Sandbox *sandbox_load(const char *id, GError **error);

/* The ids of the sandboxes that are being created or removed, NULL-terminated. */
char **sandbox_list_unfinished(GError **error);

/* The plan that the sandbox was created with, or last changed to. */
Plan *sandbox_load_plan(const Sandbox *sandbox, GError **error);

/* The directory that the sandbox with this id has. */
char *sandbox_directory(const char *id);

/* Fails with ERROR_EXISTS if a record at any stage has this name, in any case. */
bool sandbox_check_name_free(const char *name, GError **error);

/* Stores a new record. A taken name gives ERROR_EXISTS. */
bool sandbox_insert(const Sandbox *sandbox, const Plan *plan, GError **error);

/* Replaces a record and its plan, in the transaction that @db has open. */
bool sandbox_rewrite(sqlite3 *db, const Sandbox *sandbox, const Plan *plan, GError **error);

/* For the supervisor: the sandbox is listed from now on. Fails if it is being removed. */
bool sandbox_mark_created(const char *id, GError **error);

/* Unlists the sandbox for good, so that nothing starts it again. */
bool sandbox_mark_removing(const char *id, GError **error);

/*
 * Unlists the sandbox, then deletes its directory and last its record; if this is cut short,
 * sandbox_sweep() finishes it. Its machine must have ended. A sandbox that is gone is fine.
 */
bool sandbox_discard(const char *id, GError **error);

/* Notes that the sandbox is being used now. */
bool sandbox_touch(const Sandbox *sandbox, GError **error);
