/*
 * How a schema adds a kit's declarations to a plan, and the rules that hold across kits. Loading a
 * kit builds a plan too, with no values, and drops it: what validates is what plans.
 */
#pragma once

#include "core/kit/decoder.h"
#include "core/kit/plan.h"

/* All that the plan gets is copied into its arena. */
typedef struct {
	Plan *plan;
	const Decoder *decoder; /* of the kit that is being added */
	/* For each of that kit's arguments, its value or NULL. NULL when it is only validated. */
	const char *const *values;
	bool needs_values;
	Origin origin;	       /* that kit's handle and file */
	GHashTable *files;     /* path to index in the plan */
	GHashTable *variables; /* name to index in the plan */
} Builder;

/* One schema version. Nothing outside these two functions knows which version a kit has. */
struct KitSchema {
	/* Fills in @kit from its root. */
	void (*decode)(const Decoder *decoder, Kit *kit);
	/* Expands what the kit declares, checks it, and adds it. */
	void (*declare)(Builder *builder);
};

extern const KitSchema kit_schema_v3;

Plan *plan_new_empty(void);

void builder_clear(Builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

/* Adds all of the decoder's kit. Problems go to the decoder's diagnostics. */
void builder_add_kit(Builder *builder, const Decoder *decoder, const char *const *values);

/* The origin of the value at @place, with the arguments of every scalar below it. */
Origin builder_origin(const Builder *builder, const Place *place);

void builder_add_rule(Builder *builder, const Place *host, KitPhase phase, bool deny);
void builder_add_hook(Builder *builder, const Place *place, PlanHooks *hooks, const PlanHook *hook);
void builder_add_file(Builder *builder, const Place *place, const PlanFile *file);
void builder_set_interactive(Builder *builder, const Place *place, const char *const *arguments);

/* Records that @type is not provided. It is also a warning for whoever validates the kit. */
void builder_skip(Builder *builder, const Place *place, const char *type, bool required,
		  const char *format, ...) G_GNUC_PRINTF(5, 6);
