/* The one grammar of kit references. Parsing may look at the disk and settings, but dials nothing.
 */
#pragma once

#include "base/json.h"
#include "core/source/oci_name.h"

typedef enum {
	REFERENCE_BUILTIN,   /* "shell", or one of its mixins */
	REFERENCE_DIRECTORY, /* or a descriptor file */
	REFERENCE_ZIP,
	REFERENCE_GIT,
	REFERENCE_OCI,
} ReferenceKind;

/* Where a reference stands, which settles what "name" and "a/b" mean if such a directory exists. */
typedef enum {
	REFERENCE_AS_KIT,  /* the directory */
	REFERENCE_AS_PART, /* named by another kit: the directory, unless it is an agent's name */
	REFERENCE_AS_WORKLOAD, /* never the directory */
} ReferenceRole;

typedef struct {
	ReferenceKind kind;
	char *path;	 /* of a directory or zip; or git's dir, clean, which may be empty */
	char *url;	 /* git's, to clone */
	char *ref;	 /* git's, or NULL for the default branch */
	OciName *name;	 /* of an image or artifact */
	char *source;	 /* "host/path", as allowed sources are written; NULL for a local kit */
	char *shortcut;	 /* the name that stood for all this, or NULL */
	bool is_builtin; /* that name is an agent's, and not overridden */
} Reference;

/* A relative path starts at @base, or with NULL at the working directory. */
Reference *reference_parse(const char *text, ReferenceRole role, const char *base, GError **error);
void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

/* What a remote kit is called: by its shortcut, or the last part of its dir or repository. */
char *reference_handle(const Reference *reference);

/* @text without any password in it, for messages. */
char *reference_redact(const char *text);

/* Whether @text stands for a kit by itself: "shell", an agent's name or one of kit.shortcuts. */
bool reference_is_name(const char *text);

/* Those names, NULL-terminated. */
char **reference_names(void);

/* Applies kit.allowedSources and kit.allowLocalKits. A refusal gives the command that lifts it. */
bool reference_check_allowed(const Reference *reference, GError **error);

/* For the settings table. */
bool reference_check_sources(const json_t *value, GError **error);
bool reference_check_shortcuts(const json_t *value, GError **error);
