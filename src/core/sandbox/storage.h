/* The storage that kits ask for: volumes, host mounts and the user's skills. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Where the guest has the user's skills when they cannot go straight to the path that a kit names.
 */
#define STORAGE_SKILLS_ASIDE "/run/kitbox/skills"

/* Adds a Share for each to @shares, an array that owns them, making the host's directories. */
bool storage_add_shares(const Sandbox *sandbox, const Plan *plan, GArray *shares, GError **error);

/* The directory of the user's skills, one in each subdirectory. */
char *storage_skills_directory(void);

/* The host's directory behind one of the plan's host mounts. */
char *storage_host_mount(const Plan *plan, const PlanMount *mount);

/* A host mount that some sandbox has had. It outlives them all. */
typedef void HostMountVisit(const char *kit, const char *path, const char *source, void *data);
void storage_each_host_mount(HostMountVisit *visit, void *data);

/*
 * Volumes belong to a sandbox's name, and outlive it. New ones start in its directory, so that a
 * failed create leaves none, and this moves them out.
 */
bool storage_keep_volumes(const Sandbox *sandbox, GError **error);

/* Gives @copy, which is being created, a copy of each volume of @source. */
bool storage_copy_volumes(const Sandbox *source, const Sandbox *copy, const Backend *backend,
			  Job *job, GError **error);

/* Copies the volumes into @directory. A restore moves them back, and may be repeated if cut short.
 */
bool storage_save_volumes(const Sandbox *sandbox, const char *directory, const Backend *backend,
			  GError **error);
bool storage_restore_volumes(const Sandbox *sandbox, const char *directory, GError **error);

/* The names that have volumes but no sandbox, and the guest paths stored for one name. */
char **storage_list_unused(void);
char **storage_list_volumes(const char *name);

/* Deletes the volumes of @name, or only that at @path, unless a sandbox has that name. */
bool storage_remove_volumes(const char *name, const char *path, GError **error);
