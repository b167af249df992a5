/* From a request that a sandbox made to the rule for it in a kit's source. */
#pragma once

#include "core/kit/edit/entry.h"
#include "core/policy/verdict.h"

typedef struct {
	const char *sandbox; /* its name */
	PolicyPhase phase;
	bool deny;
	const char *pattern;	   /* "host:port" */
	const char *method, *path; /* NULL or "" where the request was not read */
} Sighting;

/*
 * The rule for @kit, one of that sandbox's. It is for the whole host, unless methods and paths are
 * what decides there: then it is for this method and path alone, or else this fails.
 */
bool suggest_rule(const Kit *kit, const Sighting *seen, Arena *arena, Entry *rule, GError **error);

/* Limits @rule to one request. Fails if no pattern says exactly that. */
bool suggest_narrow(Entry *rule, const char *method, const char *path, Arena *arena,
		    GError **error);
