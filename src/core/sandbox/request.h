/* What the user asks a new sandbox to be. The CLI and the workbench fill in the same request. */
#pragma once

#include "core/image/stack.h"
#include "core/sandbox/sandbox.h"

#define REQUEST_LEAST_MEMORY (UINT64_C(512) << 20)

/* It borrows everything. Lists are NULL-terminated, or NULL. NULL and 0 mean the default. */
typedef struct {
	const char *workload; /* a kit reference, such as KIT_SHELL */
	const char *const *kits;
	const KitValues *values;
	GPtrArray *approved; /* in place of those references: Kits that the user has agreed to */
	const char *const *workspaces; /* each PATH[:TARGET][:ro] */
	const char *const *mounts;     /* each PATH:TARGET, for a host mount that a kit declares */
	const char *const *denied;     /* host patterns */
	const char *const *env;	       /* each NAME=value */
	const char *const *ports;      /* to publish; see port_parse() */
	const char *const *without;    /* capability types to refuse */
	const char *skills;	       /* see skills_mode_parse() */
	StackOptions image;
	const char *name;
	const char *backend;
	unsigned cpus;
	uint64_t memory;
	DiskSizes disks;
	const char *branch;		      /* for a worktree: its name, or "auto" */
	const char *const *guest_directories; /* as in WorkspaceSetup */
	bool clone;
	bool ssh_agent;
	bool unattended;  /* nobody reads a question before it is answered, as with --yes */
	bool keep_failed; /* if a hook or file fails, the sandbox stays, to be looked into */
} SandboxRequest;

/* Checks the form of a name; whether it is taken is another matter. */
bool request_check_name(const char *name, GError **error);

/* AGENT-DIRECTORY made into a legal name. @workspace may be NULL. */
char *request_name_stem(const char *agent, const char *workspace);

/* The same, with a number added if a sandbox has it. */
char *request_default_name(const char *agent, const char *workspace, GError **error);

/*
 * Sets *@existing to the sandbox that @request means when it may mean one that exists, or to NULL:
 * the one with its name or, without a name, the one that the same request made before.
 */
bool request_find_existing(const SandboxRequest *request, Sandbox **existing, GError **error);

/* Fails, naming the difference, if @request asks for something that @sandbox was not made with. */
bool request_check_satisfied(const SandboxRequest *request, const Sandbox *sandbox, GError **error);

/* All of the host's CPUs, and half of its memory within 512 MiB to 4 GiB. */
unsigned request_default_cpus(void);
uint64_t request_default_memory(void);

/* Refuses more than the host has, and less memory than a guest needs. */
bool request_check_resources(unsigned cpus, uint64_t memory, GError **error);

/* The `kitbox create` command line that makes the same request, quoted for a shell. */
char *request_command(const SandboxRequest *request);

/* Appends all of that which follows the workload. */
void request_add_options(GString *command, const SandboxRequest *request);
