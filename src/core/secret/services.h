/* The services that kitbox knows without a kit. */
#pragma once

#include "base/error.h"

#define SERVICE_SENTINEL "proxy-managed"

/* Its lists end with NULL. */
typedef struct {
	const char *name;
	const char *variables[3]; /* where programs look for its key, the usual one first */
	const char *domains[8];
	const char *header;	  /* that takes the bare key; NULL for a bearer token */
	const char *sentinel;	  /* NULL for SERVICE_SENTINEL */
	const char *git_hosts[3]; /* those of @domains that take Basic, as @git_user */
	const char *git_user;
} Service;

/* Ends with a row whose name is NULL. */
extern const Service services_builtin[];

/* The built-in service called @name, or NULL. */
const Service *service_find(const char *name);

/* Whether @name can be that of a service, built in or not. */
bool service_check_name(const char *name, GError **error);
