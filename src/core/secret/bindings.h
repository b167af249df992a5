/* Where the user lets each service's secret go. Changes behave as those of secrets.h do. */
#pragma once

#include "base/json.h"

typedef struct {
	char *service;
	char *domain; /* a host pattern */
	bool builtin; /* it comes with kitbox, and cannot be removed */
} Binding;

/* The Bindings of @service, or with NULL of all: the built-in ones, then the user's. */
GPtrArray *bindings_list(const char *service, GError **error);

/* @domains is NULL-terminated. Each changes all of them or none. */
bool bindings_add(const char *service, const char *const *domains, GError **error);
bool bindings_remove(const char *service, const char *const *domains, GError **error);

/* The one spelling of each of @domains, if all are fit to be bound. */
char **bindings_spell(const char *const *domains, GError **error);

/* The command line that binds one domain. */
char *bindings_command(const char *service, const char *domain);
