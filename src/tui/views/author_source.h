/* A kit's directory as the authoring view shows it, read again whenever a file in it is saved. */
#pragma once

#include "core/kit/edit/entry.h"
#include "tui/widgets/pane.h"

typedef struct {
	Arena *arena;
	KitSource source; /* its text is NULL if there is no descriptor */
	Kit *kit;	  /* NULL if it is broken */
	Diagnostics *diagnostics;
	Entries entries;
	const char *effective; /* NULL if there is none */
	ARENA_LIST(unsigned)
	origins; /* for each of its lines, the source's that it came of, or 0 */
} AuthorSource;

AuthorSource *author_source_load(const char *reference);
void author_source_free(AuthorSource *source);

/* The first error or, with none, the first warning; or NULL. */
const Diagnostic *author_source_fault(const AuthorSource *source);

/* The highlighted text, scrolled to @line, which is marked. */
void author_source_show(Pane *pane, const AuthorSource *source, unsigned line);

/* The effective descriptor with the arguments' defaults, scrolled to what came of the source's
 * @line. */
void author_source_show_effective(Pane *pane, const AuthorSource *source, unsigned line);
