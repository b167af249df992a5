/* What the secret commands share. */
#pragma once

#include "cli/command.h"
#include "core/secret/secrets.h"

/* Whom @secret serves, in words. */
const char *secret_describe_users(const Secret *secret);

/* --sandbox and -g */
extern const Option secret_scope_options[];

/*
 * Reads the scope and, unless @name is NULL, the last operand. An operand before that is the older
 * spelling of --sandbox. Each result may be NULL.
 */
bool secret_read_scope(const Call *call, const char **sandbox, const char **name, GError **error);

/* The same for a command that changes secrets, where an old spelling gets a warning. */
bool secret_read_new_scope(const Call *call, const char **sandbox, const char **name,
			   GError **error);
