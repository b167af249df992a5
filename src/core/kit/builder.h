/*
 * How a schema adds a kit's declarations to a plan, and the rules that hold across kits. Loading a
 * kit builds a plan too, with no values, and drops it: what validates is what plans.
 */
#pragma once

#include "core/kit/expand.h"
#include "core/kit/plan.h"

#define BUILDER_DEFAULT_ORDER 1000

/* What two declarations can collide on. */
typedef enum {
	CLAIM_VARIABLE,
	CLAIM_EARLY_FILE,
	CLAIM_FILE,
	CLAIM_CREDENTIAL,
	CLAIM_PORT,
	CLAIM_HOST_PORT,
	CLAIM_VOLUME,
	CLAIM_HOST_MOUNT,
	CLAIM_SKILL_STORE,
	CLAIM_SKILL,
	CLAIM_PROFILE,
	CLAIM_SSH_AGENT,
	CLAIM_ACP,
	CLAIM_SERVICE,
	CLAIM_KINDS,
} ClaimKind;

typedef struct {
	size_t index;	       /* in the plan's list */
	const YamlNode *block; /* see Builder */
	bool inherited;	       /* see Builder */
	Origin origin;
} Claim;

/* How a v1 or v2 workload starts its agent. What is NULL is left to the image. */
typedef struct {
	bool declared;
	const char *const *entrypoint;
	bool program_only; /* the entrypoint's own arguments are dropped */
	const char *const *command, *const *terminal_command;
} BuilderLaunch;

/* Nothing is copied: a plan keeps its kits alive, and the decoder's arena is the plan's. */
typedef struct {
	Plan *plan;
	bool creating;	 /* values are needed, and what the runtime refuses stays out */
	bool trial;	 /* one kit is only being validated */
	Feature context; /* the version of agent-context that the sandbox has */
	GHashTable *claims[CLAIM_KINDS];
	BuilderLaunch launch;
	ARENA_LIST(PlanCredential) routed; /* those whose domains must be allowed */

	/* Of the kit that is being added: */
	const Decoder *decoder;
	const char *const *values; /* for each argument, its value or NULL. NULL in a trial */
	Origin origin;
	bool base;	/* it is the workload, or a kit that the workload extends */
	bool inherited; /* it is the latter */
	/* The list of v3 entries that is being added. NULL for v2, where the last one wins. */
	const YamlNode *block;
	bool optional;	  /* the entry that is being added */
	int32_t order;	  /* of that entry */
	size_t http_size; /* of the HTTP rules so far, with each combination written out */
} Builder;

Plan *plan_new_empty(void);

void builder_clear(Builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

/* Turns to the decoder's kit. Problems go to the decoder's diagnostics. */
void builder_enter(Builder *builder, const Decoder *decoder, const char *const *values);

/* An expander with the kit's values and the sandbox's variables. */
Expander builder_expander(const Builder *builder);

/* The image's value of a variable, or NULL if it is unset or not known yet. */
const char *builder_image_variable(const Builder *builder, const char *name);

/* The origin of the value at @place, with the arguments of every scalar below it. */
Origin builder_origin(const Builder *builder, const Place *place);

/* Claims @key for the item at @index and returns NULL, or returns the earlier claim. */
Claim *builder_claim(Builder *builder, ClaimKind kind, const char *key, size_t index,
		     const Origin *origin);

/* Reports that @what at @place cannot be joined with what is declared at @other. */
void builder_conflict(const Builder *builder, const Place *place, const char *what,
		      const Origin *other);

/* Selection, in select.c. */

/* Whether the runtime provides @feature to this sandbox. */
bool builder_provides(const Builder *builder, Feature feature);

/* Records a decision, whose path and origin are taken from @place. A message is a skip too. */
void builder_choose(Builder *builder, const Place *place, PlanChoice choice, bool required);

/* Asks for @feature on behalf of a field that is no v3 entry. Returns whether to add it. */
bool builder_select(Builder *builder, const Place *place, Feature feature, bool required);

/* Records that a kit does not get @type. It is also a warning for whoever validates the kit. */
void builder_skip(Builder *builder, const Place *place, const char *type, bool required,
		  const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Merging, in merge.c. Each takes the item's origin from @place. */

void builder_add_variable(Builder *builder, const Place *place, PlanVariable variable,
			  bool replaces);
void builder_add_rule(Builder *builder, const Place *host, PlanRule rule);
void builder_add_hook(Builder *builder, const Place *place, PlanHooks *hooks, const PlanHook *hook);
void builder_add_file(Builder *builder, const Place *place, const PlanFile *file);
/* For a file whose content is a string, and whose path and @mode are as written. */
void builder_add_text_file(Builder *builder, const Place *place, PlanFile *file, const char *mode);
void builder_set_interactive(Builder *builder, const Place *place, const char *const *arguments);
void builder_add_credential(Builder *builder, const Place *place, PlanCredential *credential);
void builder_add_port(Builder *builder, const Place *place, PlanPort port);
void builder_add_mount(Builder *builder, const Place *place, ClaimKind kind, PlanMount mount);
void builder_add_resources(Builder *builder, const Place *place, const PlanResources *resources);
void builder_add_profile(Builder *builder, const Place *place, PlanProfile profile);
void builder_grant(Builder *builder, const Place *place, PlanGrant *grant);

/* Whether @earlier, which may be NULL, is in the same block. That is reported as a repeat. */
bool builder_repeats(const Builder *builder, const Place *place, const char *what,
		     const Claim *earlier);
