/* Getting a secret's value. No error here quotes one. */
#pragma once

#include "core/secret/secrets.h"

/* @text with no space or byte-order mark around it, if a header can carry that. */
char *value_clean(const char *text, GError **error);

bool value_check_source(SecretSource source, const char *text, GError **error);

/* Runs a command, or the program for a reference, in an empty directory. */
char *value_run(SecretSource source, const char *text, bool show_error, Job *job, GError **error);

/* The value of a stored key or custom secret. */
char *value_fetch(const Secret *secret, Job *job, GError **error);
