/* What goes into a builder: the tar that recipes/build.sh reads, and options for buildah. */
#pragma once

#include "base/job.h"
#include "core/image/build.h"
#include "core/kit/plan.h"

#define CONTEXT_SIZE_LIMIT (UINT64_C(1) << 30)
#define CONTEXT_ENTRY_LIMIT 200000

typedef struct {
	int fd;	   /* in memory, so that no secret reaches a disk */
	char *key; /* a digest of all but the secrets and bases */
	char **options;
	char *mirror_rule; /* what lets a sandbox reach the user's registry mirror, or NULL */
} BuildContext;

/* @given may be NULL. */
BuildContext *context_new(const PlanLayer *layer, const BuildOptions *given, Job *job,
			  GError **error);
void context_free(BuildContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildContext, context_free)
