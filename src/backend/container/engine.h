/* Runs kitbox-init in a container of podman or docker, which the engine removes when it ends. */
#pragma once

#include "backend/backend.h"

typedef struct {
	char *program; /* its path */
	bool docker;
	char *name;	 /* of the container */
	GPtrArray *argv; /* so far */
	int output_fd;	 /* once started: the engine's stdout, which ends when the engine has */
	int log_fd;	 /* and its stderr */
} Engine;

/* The path of the program that the settings choose. */
char *engine_find(GError **error);

/* Begins a command. @own becomes LAYOUT_OWN. */
Engine *engine_new(const char *own, GError **error);

/* Leaves the container alone. */
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

void engine_option(Engine *engine, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Gives the host user the ids that @spec names. */
void engine_set_agent(Engine *engine, const MachineSpec *spec);

void engine_bind(Engine *engine, const char *source, const char *target, bool read_only);

/*
 * Starts it, with @arguments for kitbox-init. The engine is not our child, so that it outlives us
 * and still removes the container. Until then it holds @lock_fd, unless that is -1.
 */
bool engine_start(Engine *engine, const char *const *arguments, int lock_fd, Job *job,
		  GError **error);

/* Its last complaints. */
char *engine_log(const Engine *engine);

/* Kills and removes the container @name, if there is one. */
void engine_remove(const char *name);

/*
 * Runs the bash @script as the guests' root, with the host's programs, for work on files that the
 * host user does not own. It runs in LAYOUT_OWN. @lock_fd is as above.
 */
bool engine_run_chore(Engine *engine, const char *script, int lock_fd, Job *job, GError **error);
