/* The paths of HTTP requests, and the patterns that rules name them by. */
#pragma once

#include "base/error.h"

#define PATH_PATTERN_ALL "/**"

enum {
	REQUEST_PATH_SIZE = 8192,
	PATH_PATTERN_MAX = 1024,
};

/* Decoded, in lower case, with no final slash: the root is "". */
typedef struct {
	char text[REQUEST_PATH_SIZE];
	bool escaped_slash; /* it had a %2F, which @text keeps within its segment */
} RequestPath;

/*
 * Reads @target up to its query. Fails for what servers read in more than one way: dot segments,
 * empty segments, backslashes, semicolons, control characters, bad or double escapes, bad UTF-8.
 */
bool request_path_parse(RequestPath *path, const char *target);

/* Turns @path into the other reading of it, in which %2F separates segments. */
void request_path_split(RequestPath *path);

/* The pattern for exactly the path of @target, or NULL if there is none. */
char *path_pattern_for(const char *target);

/* The form that the functions below take. "*" stays within a segment; "**" is any number of them.
 */
char *path_pattern_compile(const char *text, GError **error);

/* Whether @pattern matches however a server reads the escaped slashes in @path. */
bool path_pattern_is_sure(const char *pattern, const RequestPath *path);

/* The cost of a look-up follows the path's depth and the patterns that start like it. */
typedef struct PathIndex PathIndex;

PathIndex *path_index_new(void);
void path_index_free(PathIndex *index);

/* Takes @pattern. */
void path_index_add(PathIndex *index, char *pattern, const void *value);

typedef void PathVisitor(const char *pattern, const void *value, void *data);

/* @path is changed meanwhile, and restored. */
void path_index_match(const PathIndex *index, RequestPath *path, PathVisitor *visit, void *data);
