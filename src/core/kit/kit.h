/*
 * A kit as its author wrote it, whatever its schema version. Everything in it lives in its arena
 * and never changes, so threads may share it. Its text is the author's: clean it before drawing.
 */
#pragma once

#include "base/arena.h"
#include "core/kit/diagnostics.h"
#include "core/match/pattern.h"

#define KIT_DESCRIPTOR_LIMIT ((size_t)512 * 1024)

typedef struct YamlNode YamlNode;
typedef struct KitSchema KitSchema;

/* All that a source knows about a kit: enough to decode it again with the source gone. */
typedef struct {
	const char *reference;	       /* as the user gave it */
	const char *location;	       /* the descriptor's absolute path; NULL for a built-in kit */
	const char *handle;	       /* what --kit-arg HANDLE.name=value and origins call it */
	const char *file;	       /* the descriptor's path, for messages */
	const char *text;	       /* the descriptor */
	const char *recipe;	       /* the file name of a companion Dockerfile, or NULL */
	const char *const *entrypoint; /* from a workload's image; NULL for none */
	const char *const *command;
	const char *pin; /* the commit or digest that a remote kit resolved to; else NULL */
	/* For a published v3 kit, "host/repository@digest": the image that holds its layers. */
	const char *image;
	bool builtin;
} KitSource;

typedef enum {
	KIT_MIXIN,
	KIT_WORKLOAD,
	KIT_SET,
} KitKind;

typedef struct {
	const char *name;
	const char *description;    /* or NULL */
	const char *default_value;  /* or NULL */
	const char *const *choices; /* the enum, NULL-terminated and not empty; or NULL */
	const char *pattern_text;   /* or NULL */
	const Pattern *pattern;
	const char *env;       /* the variable that gets the value, or NULL */
	const char *build_arg; /* set for an argument that cannot be given at create */
	const char *build_secret;
	bool required;
	const YamlNode *node;
} KitArg;

typedef struct {
	Arena *arena;
	KitSource source;
	const KitSchema *schema;
	const YamlNode *root;
	const char *schema_version;
	KitKind kind;
	const char *display_name, *description, *version, *author; /* each may be NULL */
	ARENA_LIST(KitArg) args;				   /* in the author's order */
	GHashTable *args_by_name;				   /* NULL without arguments */
} Kit;

/*
 * Decodes and validates a descriptor, copying @source. Does no I/O. Every problem is added to
 * @diagnostics, which may be NULL; if one is an error, the result is NULL and @error lists them.
 */
Kit *kit_decode(const KitSource *source, Diagnostics *diagnostics, GError **error);
void kit_free(Kit *kit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kit, kit_free)

/* An empty array of Kit pointers that owns them. */
GPtrArray *kit_array_new(void);

/* "mixin", "workload" or "set". */
const char *kit_kind_name(KitKind kind);

const KitArg *kit_find_arg(const Kit *kit, const char *name);

/* The argument that @name is probably a typo of, or NULL. */
const char *kit_nearest_arg(const Kit *kit, const char *name);

/* The name of the descriptor at @path, without its directory and extension. */
char *kit_stem(const char *path);

/* A copy of @source that lives in @arena. */
KitSource kit_source_copy(Arena *arena, const KitSource *source);

/*
 * The built-in workload, for an image made from the apt mirror at @mirror_uri: it allows that
 * host and port and nothing else. A NULL or non-network URI allows nothing.
 */
Kit *kit_shell(const char *mirror_uri, GError **error);
#define KIT_SHELL "shell"
