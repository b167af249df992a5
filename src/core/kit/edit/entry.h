/*
 * The things in a kit's source that forms and commands edit, whatever its schema version. Nothing
 * here does I/O: an edit gives the descriptor's new text, for core/author/patch.h.
 */
#pragma once

#include "core/kit/kit.h"

typedef enum {
	ENTRY_ARG,
	ENTRY_RULE,
	ENTRY_HOOK,
	ENTRY_FILE,
	ENTRY_CREDENTIAL,
	ENTRY_INJECT, /* one of the domains that get a credential's key */
	ENTRY_KINDS,
} EntryKind;

typedef enum {
	ENTRY_KEY, /* the name, host, command, path, service or domain */
	ENTRY_DESCRIPTION,
	ENTRY_DEFAULT,
	ENTRY_REQUIRED,
	ENTRY_CHOICES,
	ENTRY_PATTERN,
	ENTRY_VARIABLE,
	ENTRY_PHASE, /* of a hook: "install" or "startup" */
	ENTRY_DENY,
	ENTRY_METHODS,
	ENTRY_PATHS,
	ENTRY_USER,
	ENTRY_BACKGROUND,
	ENTRY_CONTENT,
	ENTRY_MODE,
	ENTRY_KEEP,
	ENTRY_DOMAIN,
	ENTRY_HEADER,
	ENTRY_FORMAT,
	ENTRY_OPTIONAL,
	ENTRY_SERVICE,
	ENTRY_SCHEME,
	ENTRY_TOKEN_HOST, /* the first of OAuth's */
	ENTRY_TOKEN_PATH,
	ENTRY_RESOURCE_HOSTS,
	ENTRY_ACCESS_SENTINEL,
	ENTRY_REFRESH_SENTINEL,
	ENTRY_TOKEN_FILE,
	ENTRY_TOKEN_STRUCTURE,
	ENTRY_TOKEN_FORMAT,
	ENTRY_ACCESS_FIELD,
	ENTRY_REFRESH_FIELD,
	ENTRY_EXPIRY_FIELD,
	ENTRY_PASSTHROUGH,
	ENTRY_FIELDS,
} EntryFieldId;

typedef enum {
	ENTRY_TEXT,
	ENTRY_LINES,   /* text that may have several */
	ENTRY_COMMAND, /* likewise, for a shell */
	ENTRY_LIST,    /* with commas between */
	ENTRY_SWITCH,  /* ENTRY_YES or nothing */
	ENTRY_CHOICE,
	ENTRY_MAP, /* as JSON, or YAML in braces */
} EntryFieldType;

#define ENTRY_YES "yes"
#define ENTRY_USUAL_HEADER "Authorization"
#define ENTRY_USUAL_FORMAT "Bearer %s"

typedef struct {
	EntryFieldId id;
	EntryFieldType type;
	const char *name;	    /* of its option; NULL ends a table */
	const char *label, *help;   /* marked with N_() */
	const char *v3, *v2;	    /* its path in the entry; "" if it has none, NULL if unknown */
	const char *initial;	    /* what a new entry gets; may be NULL */
	const char *const *choices; /* of a choice */
} EntryField;

typedef struct {
	const char *name;	  /* of its command */
	const char *one, *many;	  /* marked with N_() */
	const EntryField *fields; /* ENTRY_KEY first */
} EntrySchema;

extern const EntrySchema entry_schemas[ENTRY_KINDS];

typedef struct {
	EntryKind kind;
	const char *values[ENTRY_FIELDS]; /* NULL where there is none */

	/* Of one that the kit has. */
	unsigned number; /* among those of its kind, from 1 */
	unsigned line;
	const YamlNode *node;
} Entry;

typedef ARENA_LIST(Entry) Entries;

/* By kind, and then in the author's order. They live in @arena, and borrow from @kit. */
Entries entries_of(const Kit *kit, Arena *arena);

/* Whether the schema version of @kit has @field. */
bool entry_field_applies(const Kit *kit, const EntryField *field);

/* A new entry, with its fields' initial values. */
Entry entry_new(const Kit *kit, EntryKind kind);

/* The one of @entries that @entry would repeat, or NULL. A hook repeats none. */
const Entry *entries_find(const Entries *entries, const Entry *entry);

/*
 * Turns @old, from entries_of(), into @new. With no @old it adds, and with no @new it removes. An
 * argument's references follow its name.
 */
char *entry_edit(const Kit *kit, const Entry *old, const Entry *new, GError **error);

/* Adds @count new entries to @text, which is @kit's or one made from it. */
char *entry_add_all(const Kit *kit, const char *text, const Entry *entries, size_t count,
		    GError **error);
