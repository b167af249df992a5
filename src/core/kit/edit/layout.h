/* Where each schema version keeps its entries. */
#pragma once

#include "core/kit/edit/entry.h"

#define LAYOUT_NETWORK "com.docker.sandbox/network-policy@"

/* One list of entries. */
typedef struct {
	EntryKind kind;
	const char *type; /* of the v3 capability that @path starts in, less its version; or NULL */
	const char *path; /* "" if the capability is the entry; NULL ends a table */
	const char *phase; /* that its entries have, or NULL */
	bool deny;
} Shelf;

typedef struct {
	Arena *arena;
	const YamlNode *root;
	bool v3;
	const Shelf *shelves;
} Layout;

Layout layout_of(const Kit *kit, const YamlNode *root, Arena *arena);

/* The field's path in an entry, as in EntryField. *@inverted: a switch is on when it is false. */
const char *layout_path(const Layout *layout, const EntryField *field, bool *inverted);

/* The path of an API key's @part, such as "inject", in a credential's entry. */
const char *layout_key_path(const Layout *layout, const char *part);

Entries layout_entries(const Layout *layout);

/* The first top-level capability of @type, less its version, or NULL. */
YamlNode *layout_capability(const Layout *layout, const char *type);
