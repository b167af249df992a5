/* What is wrong with a descriptor, and where: every problem of one run. */
#pragma once

#include "base/arena.h"

typedef enum {
	DIAGNOSTIC_ERROR,
	DIAGNOSTIC_WARNING,
} DiagnosticLevel;

/* Its text comes from a kit: clean it before drawing it. */
typedef struct {
	DiagnosticLevel level;
	const char *file;
	unsigned line, column; /* from 1, in characters; 0 when the whole file is meant */
	const char *path;      /* such as "capabilities[1].config.path"; may be empty */
	const char *message;
	const char *source_line; /* NULL when there is none to show */
} Diagnostic;

typedef struct {
	Arena *arena;
	ARENA_LIST(Diagnostic) list; /* the first DIAGNOSTICS_LIMIT of each level */
	size_t error_count, warning_count;
} Diagnostics;

#define DIAGNOSTICS_LIMIT 100

Diagnostics *diagnostics_new(void);
void diagnostics_free(Diagnostics *diagnostics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnostics, diagnostics_free)

/* Copies @diagnostic in, by order of position, taking its source line from the file's @text. */
void diagnostics_add(Diagnostics *diagnostics, const Diagnostic *diagnostic, const char *text);

/* "file:line:column: path: message", cleaned. */
char *diagnostic_format(const Diagnostic *diagnostic);

/* True if there is no error. Otherwise sets @error to all of them, one on each line. */
bool diagnostics_check(const Diagnostics *diagnostics, GError **error);
