/* A v1 or v2 kit written again as v3. */
#pragma once

#include "core/kit/diff.h"

typedef struct {
	const char *path;
	const char *text;
} MigratedFile;

/* Something that v3 cannot say, or does in another way. Clean its text before drawing it. */
typedef struct {
	const char *text; /* whole sentences */
	bool lost;	  /* the effective result differs because of it */
	const char *file;
	unsigned line;
} MigrationNote;

typedef struct {
	Arena *arena;
	ARENA_LIST(MigratedFile) files; /* the descriptor, then a workload's Dockerfile */
	ARENA_LIST(MigrationNote) notes;
	/*
	 * From the kit to its new form, loaded again. Both are planned with the defaults and with
	 * each enum value; this is the first diff that is not empty, if any is.
	 */
	PlanDiff *diff;
} Migration;

/* Does no I/O. @kit comes from a directory, beside whose descriptor the new files belong. */
Migration *migration_new(const Kit *kit, GError **error);
void migration_free(Migration *migration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Migration, migration_free)

/* Writes all the files or none. One that exists stays, and gives ERROR_EXISTS. */
bool migration_write(const Migration *migration, GError **error);
