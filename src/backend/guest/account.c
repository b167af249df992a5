#include "backend/guest/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_id(const char *text, uint32_t *id)
{
	const unsigned long long value = strtoull(text, NULL, 10);
	if (!*text || text[strspn(text, "0123456789")] || value >= UINT32_MAX)
		return false;
	*id = (uint32_t)value;
	return true;
}

/* The files are read directly: getpwnam() would load the image's libraries into a static program.
 */
static bool find_user(const char *user, Account *account)
{
	const bool numeric = parse_id(user, &account->uid);
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry = NULL;

	while (file && (entry = fgetpwent(file)))
		if (entry->pw_uid != (uid_t)-1 && entry->pw_gid != (gid_t)-1 &&
		    (numeric ? entry->pw_uid == account->uid : strcmp(entry->pw_name, user) == 0))
			break;
	account->uid = entry ? entry->pw_uid : account->uid;
	account->gid = entry ? entry->pw_gid : account->uid;
	snprintf(account->name, sizeof account->name, "%s", entry ? entry->pw_name : "");
	snprintf(account->home, sizeof account->home, "%s", entry ? entry->pw_dir : "/");
	if (file)
		fclose(file);
	return entry || numeric;
}

static bool find_groups(const char *primary, Account *account)
{
	bool found = !primary || parse_id(primary, &account->gid);
	FILE *file = fopen("/etc/group", "re");
	const size_t room = sizeof account->groups / sizeof *account->groups;

	account->group_count = 0;
	for (const struct group *entry; file && (entry = fgetgrent(file));) {
		if (!found && strcmp(entry->gr_name, primary) == 0) {
			account->gid = entry->gr_gid;
			found = true;
		}
		for (char **member = entry->gr_mem; *member; member++)
			if (strcmp(*member, account->name) == 0 && account->group_count < room)
				account->groups[account->group_count++] = entry->gr_gid;
	}
	if (file)
		fclose(file);
	return found;
}

bool account_find(const char *spec, Account *account)
{
	char user[512];
	snprintf(user, sizeof user, "%s", spec);
	char *group = strchr(user, ':');
	if (group)
		*group++ = '\0';

	account->uid = 0;
	const bool found = find_user(user, account) && find_groups(group, account);
	errno = ENOENT;
	return found;
}
