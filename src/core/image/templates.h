/*
 * Templates: images that the user saved or loaded, under a name that --template takes. They cannot
 * be fetched again, so they are kept with the sandboxes and not in the cache.
 */
#pragma once

#include "core/sandbox/sandbox.h"

typedef struct {
	char *name; /* in full, as "docker.io/library/mine:latest" */
	char *id;   /* the start of its config's digest */
	char *disk;
	json_t *config; /* see launch_config.h */
	int64_t created_at;
	uint64_t size;
} Template;

void template_free(Template *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_free)

/* All Templates by name, in an array that owns them. */
GPtrArray *templates_list(GError **error);

/* The one with this name, short or full, or this id; or ERROR_NOT_FOUND. */
Template *templates_find(const char *name, GError **error);

/* Sandboxes that were made from it keep their files. */
bool templates_remove(const Template *template, GError **error);

/* Stores the files of the stopped @sandbox as @name and, with an @output, in that archive too. */
Template *templates_save(const Sandbox *sandbox, const char *name, const char *output, Job *job,
			 GError **error);

/* Stores the images of an archive, and gives their Templates. @name, unless NULL, renames one. */
GPtrArray *templates_load(const char *path, const char *name, Job *job, GError **error);
