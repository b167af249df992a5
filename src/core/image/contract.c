#include "core/image/contract.h"

#include <string.h>

#include "base/files.h"

enum {
	FILE_LIMIT = 16 << 20,
};

/* The fields of a line of /etc/passwd. One of /etc/group has the first three, and one more. */
enum {
	FIELD_NAME = 0,
	FIELD_ID = 2,
	FIELD_GROUP = 3,
	FIELD_HOME = 5,
	GROUP_FIELDS = 4,
	PASSWD_FIELDS = 7,
};

static bool parse_id(const char *text, uint32_t *id)
{
	guint64 value = 0;
	const bool valid = g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &value, NULL);
	*id = (uint32_t)value;
	return valid;
}

/* The fields of the first sound line of @path for @wanted, where a number is always an id. */
static char **find_line(Rootfs *root, const char *path, unsigned count, const char *wanted)
{
	g_autofree char *text = rootfs_read(root, path, FILE_LIMIT);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	const bool numeric = !wanted[strspn(wanted, G_CSET_DIGITS)];

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", -1);
		uint32_t id = 0;
		if (g_strv_length(fields) == count && parse_id(fields[FIELD_ID], &id) &&
		    (count == GROUP_FIELDS || parse_id(fields[FIELD_GROUP], &id)) &&
		    g_str_equal(fields[numeric ? FIELD_ID : FIELD_NAME], wanted))
			return g_steal_pointer(&fields);
	}
	return NULL;
}

static bool find_group(Rootfs *root, const char *group, uint32_t *gid)
{
	if (parse_id(group, gid))
		return true;
	g_auto(GStrv) fields = find_line(root, "/etc/group", GROUP_FIELDS, group);
	return fields && parse_id(fields[FIELD_ID], gid);
}

static bool find_account(Rootfs *root, const char *user, uint32_t *uid, uint32_t *gid)
{
	g_auto(GStrv) parts = g_strsplit(user ? user : "", ":", 2);
	g_auto(GStrv) fields =
		*parts ? find_line(root, "/etc/passwd", PASSWD_FIELDS, parts[0]) : NULL;
	return fields && *fields[FIELD_HOME] == '/' && parse_id(fields[FIELD_ID], uid) &&
	       find_group(root, parts[1] ? parts[1] : fields[FIELD_GROUP], gid);
}

bool contract_check(Rootfs *root, const char *user, GError **error)
{
	uint32_t uid = 0, gid = 0;
	const bool known = find_account(root, user, &uid, &gid);
	if (!rootfs_may_run(root, "/bin/sh", uid, gid) ||
	    !rootfs_may_run(root, "/bin/bash", uid, gid))
		return error_set(error, ERROR_INVALID,
				 _("it declares sbx@1, so its image needs /bin/sh and /bin/bash, "
				   "which its user may run"));
	return known || error_set(error, ERROR_INVALID,
				  _("it declares sbx@1, so its image needs a USER that has a home "
				    "in /etc/passwd, and whose group exists"));
}

void contract_find_ids(Rootfs *root, const char *user, uint32_t *uid, uint32_t *gid)
{
	uint32_t found_uid = 0, found_gid = *gid;
	g_autofree char *name = user ? g_strndup(user, strcspn(user, ":")) : NULL;
	if (find_account(root, user && *user ? user : "agent", &found_uid, &found_gid) ||
	    (name && parse_id(name, &found_uid))) {
		*uid = found_uid;
		*gid = found_gid;
	}
}

char *contract_workspace(Rootfs *root, const char *user, const char *directory)
{
	g_autofree char *name = g_strndup(user, strcspn(user, ":"));
	g_auto(GStrv) fields = find_line(root, "/etc/passwd", PASSWD_FIELDS, name);
	if (!fields || !directory || *directory != '/')
		return NULL;
	g_autofree char *home = g_canonicalize_filename(fields[FIELD_HOME], "/");
	g_autofree char *place = g_canonicalize_filename(directory + strspn(directory, "/"), "/");
	return files_path_is_within(home, place) ? NULL : g_steal_pointer(&place);
}
