/* A hook or a file has one origin for all its values. This finds each value's own, in the source.
 */
#pragma once

#include "core/kit/plan.h"

typedef struct FieldFinder FieldFinder;

FieldFinder *field_finder_new(const Plan *plan, Arena *arena);
void field_finder_free(FieldFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FieldFinder, field_finder_free)

/*
 * The origin, in the arena, of the @value at @path (see ExplainedLine) in the entry at @origin. A
 * value that the entry does not spell out keeps the entry's place.
 */
const Origin *field_finder_narrow(FieldFinder *finder, const Origin *origin, const char *path,
				  const char *value);
