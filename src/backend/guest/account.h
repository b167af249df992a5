/* Users and groups, from the image's own /etc/passwd and /etc/group. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
	uid_t uid;
	gid_t gid;
	char name[256]; /* empty for a number that the image does not list */
	char home[PATH_MAX];
	gid_t groups[256];
	size_t group_count;
} Account;

/* Looks up USER[:GROUP]. A number is always an id. False, with errno ENOENT, for an unknown name.
 */
bool account_find(const char *spec, Account *account);
