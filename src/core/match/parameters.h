/*
 * What a rule asks of a request's query. It follows the rule's path as in a URL: "?a=1&b=v*", with
 * other characters percent-encoded. Each condition must hold; "*" and "?" in a value are wildcards.
 */
#pragma once

#include "base/error.h"

/* @path, or with NULL every path, and then the NULL-terminated NAME=VALUE @pairs. */
char *parameters_append(const char *path, const char *const *pairs);

/* The decoded NAME and VALUE of each condition in @text, which follows the "?", in turn. */
char **parameters_parse(const char *text, GError **error);

/* The one spelling of what parameters_parse() gave. */
char *parameters_format(char *const *conditions);

/* For an allow: whether the conditions hold however a server reads @target. */
bool parameters_must_match(char *const *conditions, const char *target);

/* For a deny: whether they hold in any of those readings. */
bool parameters_may_match(char *const *conditions, const char *target);
