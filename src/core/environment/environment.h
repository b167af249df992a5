/*
 * Environment files (sbxenv.yaml), merged and with their references filled in. Each file is read
 * once, so what is shown from an Env is what gets applied. Its text is the author's: clean
 * it before drawing.
 */
#pragma once

#include "core/kit/plan.h"
#include "core/sandbox/sandbox.h"
#include "core/secret/secrets.h"
#include "core/source/cache.h"

#define ENV_FILE_NAME "sbxenv.yaml"
#define ENV_DEFAULTS_NAME ".sbxenv.yaml" /* in the home directory */

typedef struct {
	const char *path; /* absolute */
	const char *directory;
	bool holds_defaults; /* it is the one in the home directory */
	Kit document;	     /* its name, text and tree, in the form that decoders take */
} EnvFile;

typedef struct {
	const char *reference;	   /* a path is absolute */
	const char *const *values; /* "name=value", or NULL; the last of a name counts */
	Origin origin;
} EnvKit;

typedef struct {
	const char *path;   /* absolute; it need not exist yet */
	const char *target; /* in the guest; NULL for the same */
	bool read_only;
	bool for_kit; /* it is the source of a host mount that a kit declares at @target */
	Origin origin;
} EnvWorkspace;

typedef struct {
	const char *service;
	SecretSource source;
	const char *text; /* NULL if none is given */
	const char *refresh;
	bool unverified;
	bool snapshot; /* it is looked up once, and stored as a value */
	Origin origin;
} EnvSecret;

typedef struct {
	const char *host;
	EnvSecret username, secret;
	Origin origin;
} EnvRegistry;

typedef struct {
	const char *service, *domain;
	Origin origin;
} EnvBinding;

typedef struct {
	const char *spec; /* as port_parse() reads it */
	unsigned sandbox;
	bool udp;
	Origin origin;
} EnvPort;

typedef enum {
	ENV_INITIALIZE,
	ENV_POST_CREATE,
	ENV_PRE_REMOVE,
	ENV_PHASES,
} EnvPhase;

extern const char *const env_phase_names[ENV_PHASES];

typedef struct {
	EnvPhase phase;
	const char *command;
	const char *directory;
	const char *name, *timeout; /* each may be NULL */
	Origin origin;
} EnvCommand;

/* What a command line adds to the files. It is borrowed, and each member may be left out. */
typedef struct {
	const KitValues *arguments;
	const KitValues *kit_values;
	const char *name;
	const bool *clone;
	bool skip_commands; /* those of the lifecycle */
} EnvChoices;

/* Strings and NULL-terminated lists are NULL, and numbers 0, where the files say nothing. */
typedef struct {
	Arena *arena;
	Diagnostics *diagnostics; /* borrowed */
	const char *directory;	  /* the project's */
	ARENA_LIST(EnvFile) files;
	Kit declared; /* only its arguments, which are those of all files */

	/* env_resolve() fills in the rest. */
	EnvChoices choices;
	const char *schema_version, *name, *agent;
	Origin agent_origin, cpus_origin, memory_origin, template_origin, skills_origin;
	ARENA_LIST(EnvKit) kits;
	EnvWorkspace workspace;
	bool clone;
	ARENA_LIST(EnvWorkspace) workspaces; /* the others */
	const char *const *variables;	     /* "NAME=value", each name once; never NULL */
	const char *const *entrypoint, *const *command;
	const char *template, *skills;
	unsigned cpus;
	uint64_t memory;
	DiskSizes disks;
	PullPolicy pull;
	bool writable_files;
	ARENA_LIST(EnvSecret) secrets;
	ARENA_LIST(EnvRegistry) registries;
	ARENA_LIST(EnvBinding) bindings;
	ARENA_LIST(EnvPort) ports;
	ARENA_LIST(EnvCommand) commands; /* also those that the choices skip */
} Env;

/*
 * Reads the NULL-terminated @paths, each a file or a directory that holds one; with none, the
 * current directory's over the user's defaults. From here on, each problem that has a place in a
 * file is also added to @diagnostics.
 */
Env *env_read(const char *const *paths, Diagnostics *diagnostics, GError **error);

/* The same for one file's @text, with no I/O. @path is absolute. */
Env *env_parse(const char *path, const char *text, Diagnostics *diagnostics, GError **error);
void env_free(Env *env);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Env, env_free)

/* Fills in references, checks every file and merges them. Call it once. */
bool env_resolve(Env *env, const EnvChoices *choices, GError **error);

/* Reports *@error, which is set, as being about @origin. Returns false. */
bool env_blame(const Env *env, const Origin *origin, GError **error);
