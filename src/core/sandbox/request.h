/* What the user asks a new sandbox to be. The CLI and the workbench fill in the same request. */
#pragma once

#include "core/sandbox/sandbox.h"

/* It borrows everything. Lists are NULL-terminated, or NULL. NULL and 0 mean the default. */
typedef struct {
	const char *workload; /* a kit reference, such as KIT_SHELL */
	const char *const *kits;
	const KitValues *values;
	const char *const *workspaces; /* each PATH[:TARGET][:ro] */
	const char *const *env;	       /* each NAME=value */
	const char *name;
	const char *backend;
	unsigned cpus;
	uint64_t memory;
} SandboxRequest;

/* Checks the form of a name; whether it is taken is another matter. */
bool request_check_name(const char *name, GError **error);

/* AGENT-DIRECTORY made into a legal name that no sandbox has. @workspace may be NULL. */
char *request_default_name(const char *agent, const char *workspace, GError **error);

/* All of the host's CPUs, and half of its memory within 512 MiB to 32 GiB. */
unsigned request_default_cpus(void);
uint64_t request_default_memory(void);

/* The `kitbox create` command line that makes the same request, quoted for a shell. */
char *request_command(const SandboxRequest *request);
