/*
 * A kit as its author wrote it, whatever its schema version. Everything in it lives in its arena
 * and never changes, so threads may share it. Its text is the author's: clean it before drawing.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "core/kit/diagnostics.h"
#include "core/match/pattern.h"

#define KIT_DESCRIPTOR_LIMIT ((size_t)512 * 1024)

#define KIT_FILES_SIZE_LIMIT ((size_t)64 * 1024 * 1024) /* all the files that one kit ships */
#define KIT_FILES_COUNT_LIMIT 10000

typedef struct YamlNode YamlNode;
typedef struct KitSchema KitSchema;
typedef struct KitValues KitValues;
typedef struct Kit Kit;

/* A file that a kit ships: one under files/, a contentFile or a Dockerfile. */
typedef struct {
	const char *path;    /* clean, and relative to the descriptor's directory */
	const char *content; /* any bytes, with a NUL after them */
	size_t size;
	unsigned mode;
} KitFile;

/* All that a source knows about a kit: enough to decode it again with the source gone. */
typedef struct KitSource KitSource;
struct KitSource {
	const char *reference; /* as the user gave it */
	const char *location;  /* the descriptor's absolute path; NULL if it is not on disk */
	/* What --kit-arg HANDLE.name=value and origins call it. A v1 or v2 name replaces it. */
	const char *handle;
	const char *file;	       /* the descriptor's path, for messages */
	const char *text;	       /* the descriptor, as YAML or JSON */
	const char *recipe;	       /* the file name of a companion Dockerfile, or NULL */
	const char *const *entrypoint; /* from a workload's image; NULL for none */
	const char *const *command;
	const char *pin; /* the commit or digest that a remote kit resolved to; else NULL */
	/* For a published v3 kit, "host/repository@digest": the image that holds its layers. */
	const char *image;
	bool builtin;
	/* A v3 descriptor from an image's annotation: its layers exist, and its set is merged. */
	bool published;
	bool declares_only; /* and its image has nothing but the descriptor and context files */
	/* "name=value", or NULL: v3's build arguments, or what a v2 kit's name and parts are made
	 * of. */
	const char *const *build_args;
	const char *const *provides; /* derived ones, such as "deb/curl@8.14.1"; or NULL */

	/* kit_load() fills in the rest. */
	ARENA_LIST(KitFile) files;
	ARENA_LIST(KitSource) parts; /* the kits that this one names and that could be loaded */
	const char *named_as;	     /* of a part: its reference as the naming kit wrote it */
};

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

typedef enum {
	KIT_PART_PARENT, /* extends */
	KIT_PART_MIXIN,	 /* mixins */
	KIT_PART_MEMBER, /* a set's kits */
} KitPartRole;

/* A kit that another one names. */
typedef struct {
	KitPartRole role;
	const char *reference; /* with build arguments filled in, where they have a value */
	const char *digest;    /* that a set pins its member to, or NULL */
	const Kit *kit;	       /* NULL if it could not be had, which only create refuses */
	const char *problem;   /* why not */
	const YamlNode *node;
	const YamlNode *args; /* a member's map of pinned and re-exported arguments, or NULL */
} KitPart;

typedef enum {
	KIT_PROVIDES,
	KIT_REQUIRES,
	KIT_INTEGRATES,
	KIT_CONFLICTS,
	KIT_REQUIRES_AGENT, /* the workload, or a kit that it extends, has this name */
} KitRelationKind;

typedef struct {
	KitRelationKind kind;
	const char *text;    /* as written, with build arguments filled in */
	const char *name;    /* without the default namespace */
	const char *version; /* of a provide; NULL if it has none */
	const char *terms;   /* of a requirement, such as ">= 1, < 2"; NULL for any version */
	const YamlNode *node;
} KitRelation;

struct Kit {
	Arena *arena;
	KitSource source;
	const KitSchema *schema;
	const YamlNode *root;
	const char *schema_version;
	KitKind kind;
	const char *display_name, *description, *version, *author; /* each may be NULL */
	ARENA_LIST(KitArg) args;				   /* in the author's order */
	GHashTable *args_by_name;				   /* NULL without arguments */
	const char *source_url, *icon_url;			   /* each may be NULL */
	const char *const *licenses;				   /* or NULL */
	ARENA_LIST(KitRelation) relations;
	ARENA_LIST(KitPart) parts;
	const char *recipe;   /* the text of its Dockerfile, in whichever form; or NULL */
	uint32_t asks, needs; /* a bit for each Feature that v3 entries name, and require */
	gatomicrefcount references;
};

typedef struct KitOptions KitOptions;

/*
 * Loads the kit that @from names as @reference, by passing @options on to kit_load(). A relative
 * path starts at @from's directory. ERROR_INVALID and ERROR_CANCELLED fail the load of @from; with
 * any other error @from still validates, and create refuses it with that message.
 */
typedef Kit *KitLoader(const KitSource *from, const char *reference, const KitOptions *options,
		       GError **error);

struct KitOptions {
	bool strict;	   /* what kitbox reads but sbx refuses is an error, not a warning */
	KitLoader *loader; /* for extends, mixins and set members; may be NULL */
	void *data;	   /* for @loader */
	const struct KitTrail *trail; /* kit_load()'s own: the kits that led here */
	const KitValues *values;      /* for a v2 kit's name, extends and mixins; may be NULL */
};

/*
 * Decodes and validates a descriptor, copying @source. The files that the kit ships are read from
 * the directory of @source's location, so a kit from a zip, git or a registry is unpacked first.
 * Every problem is added to @diagnostics; if one is an error, the result is NULL and @error lists
 * them. @options and @diagnostics may be NULL.
 */
Kit *kit_load(const KitSource *source, const KitOptions *options, Diagnostics *diagnostics,
	      GError **error);

/* The same with no I/O: files and parts are those in @source, as a loaded kit's source has them. */
Kit *kit_decode(const KitSource *source, Diagnostics *diagnostics, GError **error);

/* Kits are counted: kit_free() ends one reference. */
Kit *kit_ref(const Kit *kit);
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
