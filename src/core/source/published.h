/* The published form of a v3 kit: its descriptor as JSON, and the files that its image stages. */
#pragma once

#include "base/job.h"
#include "core/kit/plan.h"
#include "core/source/fileset.h"

/*
 * @kit's descriptor with its build arguments filled in. Its contentFiles go into @staged, under
 * @directory, and the descriptor names them there.
 */
json_t *published_descriptor(const Kit *kit, Fileset *staged, const char *directory,
			     GError **error);

/* A descriptor's tree as JSON, with each field in its own type. */
json_t *published_json(const Kit *kit);

/* @descriptor with each ${{ kit.args.NAME }} that is a key of @values replaced. */
json_t *published_substitute(const json_t *descriptor, const json_t *values);

/* The capability entries, with each group's members in its place. A group sets *@has_groups. */
json_t *published_entries(const json_t *descriptor, bool *has_groups);

/* Compact JSON, with the keys in the order and spelling of Docker's builder. */
char *published_format(const json_t *descriptor);

/* The annotations of the manifest. */
json_t *published_annotations(const json_t *descriptor);

/* Sets an annotation, unless @value is NULL or empty. */
void published_annotate(json_t *annotations, const char *key, const char *value);

/* A new array of @strings, sorted and each once. */
json_t *published_sorted_once(const json_t *strings);

/*
 * Merges the members of the set @kit into its own @descriptor, its image @config and the array of
 * @layers, which it fetches into the cache.
 */
bool published_merge_set(const Kit *kit, json_t *descriptor, json_t *config, json_t *layers,
			 Job *job, GError **error);
