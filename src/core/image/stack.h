/* The root filesystem of a new sandbox: one disk for each kit that has files, and their config. */
#pragma once

#include "core/image/mixins.h"
#include "core/source/oci.h"

/* Each member may be left out. */
typedef struct {
	const char *template; /* an image or a stored template, in place of the workload's image */
	const char *builder;  /* likewise the builder's disk, for a sandbox that runs a recipe */
	PullPolicy pull;
	const char *backend; /* on which recipes are built */
} StackOptions;

typedef struct {
	GPtrArray *disks; /* paths, lowest first. The first is NULL for the built-in shell's */
	json_t *config;	  /* composed; see launch_config.h */
	char *digest;	  /* of the workload's image; NULL if it is only a disk */
	char **variables;
	char **entrypoint, **command; /* both NULL if the kit's own hold */
	char *workspace;	      /* where a workload with sbx@1 wants it, or NULL */
	uint32_t uid, gid;	      /* of the user that commands run as */
	bool has_bash, has_ca_bundle;
	MixinSet mixins; /* those that the built-in shell's disk is to hold */
	int hold;	 /* keeps `prune` away from the disks */
} Stack;

/* Pulls or builds what @plan's layers name, and checks that they fit together. */
Stack *stack_new(const Plan *plan, const StackOptions *options, Job *job, GError **error);
void stack_free(Stack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, stack_free)

/* The path of one disk. The built-in shell's is made if it is missing. */
char *stack_disk(const Stack *stack, unsigned index, Job *job, GError **error);
