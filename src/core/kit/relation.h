/* Names and versions in provides, requires, integrates and conflicts. */
#pragma once

#include "core/kit/kit.h"

/* Fills in @relation from its kind and text. Returns an untranslated problem, or NULL. */
const char *relation_parse(Arena *arena, KitRelation *relation);

/* Whether a provide of @version, which may be NULL, meets @requirement. */
bool relation_accepts(const KitRelation *requirement, const char *version);

/* Like strcmp(), by dotted parts. This is not semver, and not transitive: never sort with it. */
int version_compare(const char *a, const char *b);

/* The version that a remote kit's tag or git ref gives its provides, or NULL. */
const char *version_of_reference(Arena *arena, const KitSource *source);
