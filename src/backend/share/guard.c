#include "backend/share/guard.h"

#include <errno.h>

#include "base/files.h"

typedef struct {
	const char *path;
	bool read_only;
} Guard;

static Guard *guards;
static size_t guard_count;

void guard_add(const char *path, bool read_only)
{
	guards = g_renew(Guard, guards, guard_count + 1);
	guards[guard_count++] = (Guard){ path, read_only };
}

/* Below a directory that the host has taken away, this is relative, and so matches no guard. */
static char *path_of(const Inode *directory, const char *name)
{
	GString *backwards = g_string_new(NULL);
	for (;;) {
		const size_t start = backwards->len;
		g_strreverse(g_string_append(backwards, name)->str + start);
		if (directory->names || directory->id == FUSE_ROOT_ID)
			g_string_append_c(backwards, '/');
		if (!directory->names)
			return g_strreverse(g_string_free(backwards, FALSE));
		const DirectoryEntry *entry = directory->names->data;
		name = entry->name;
		directory = entry->directory;
	}
}

static int check_path(const char *path)
{
	for (size_t i = guard_count; i-- > 0;)
		if (files_path_is_within(path, guards[i].path))
			return guards[i].read_only ? EROFS : 0;
	return 0;
}

int guard_check_new_directory(const Inode *directory, const char *name)
{
	g_autofree char *path = path_of(directory, name);
	return check_path(path);
}

int guard_check_inode(const Inode *inode)
{
	for (const GSList *name = inode->names; name; name = name->next) {
		const DirectoryEntry *entry = name->data;
		g_autofree char *path = path_of(entry->directory, entry->name);
		if (check_path(path))
			return EROFS;
	}
	return 0;
}

int guard_check_name(const Inode *directory, const char *name)
{
	g_autofree char *path = path_of(directory, name);
	for (size_t i = 0; i < guard_count; i++)
		if (files_path_is_within(guards[i].path, path))
			return EBUSY;
	return check_path(path);
}
