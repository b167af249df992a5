/* Which sandboxes have a Docker engine of their own, and where it keeps its data. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Whether each boot starts one: a kit has dockerd@1 with autoStart, or the image asks by label. */
bool docker_starts(const Sandbox *sandbox, const Plan *plan);

/* Whether it has the disk for one, even if nothing starts it. */
bool docker_is_present(const Sandbox *sandbox, const Plan *plan);

/* Adds the Share of its disk, if it has one, to @shares. The disk ends with the sandbox. */
void docker_add_share(const Sandbox *sandbox, const Plan *plan, GArray *shares);

/* Gives @copy a copy of that disk. */
bool docker_copy_disk(const Sandbox *source, const Sandbox *copy, const Backend *backend, Job *job,
		      GError **error);

/* Copies that disk into @directory. A restore moves it back, and may be repeated if cut short. */
bool docker_save_disk(const Sandbox *sandbox, const char *directory, const Backend *backend,
		      GError **error);
bool docker_restore_disk(const Sandbox *sandbox, const char *directory, GError **error);

/* Says so if the image's label asks for Docker, and the sandbox has no kernel to run it on. */
void docker_warn_if_impossible(const Sandbox *sandbox, Job *job);
