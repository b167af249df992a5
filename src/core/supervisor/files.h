/* The files that a guest is given. */
#pragma once

#include "core/supervisor/state.h"

/* What a new guest needs before anything runs: its own name, the gateway's, and the CA. */
bool guest_files_write_system(Supervisor *supervisor, GError **error);

/* The kits' files of one stage; those that it lacks and, when @starting, those of every start. */
bool guest_files_write_stage(Supervisor *supervisor, PlanFileStage stage, bool starting,
			     GError **error);

/* In a change, removes the old plan's files that are no longer wanted, unless they were edited. */
bool guest_files_remove_old(Supervisor *supervisor, GError **error);

/* One file of the agent user's. @path may start with "~/". */
bool guest_files_write_text(Supervisor *supervisor, const char *path, const char *text,
			    FileWhen when, GError **error);

/* A file's text, or "" if there is no such file. */
char *guest_files_read(Supervisor *supervisor, const char *path, GError **error);

/* The files in which agents look for an OAuth login that the host holds. */
bool guest_files_write_logins(Supervisor *supervisor, GError **error);
