#include "base/draft.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"

Draft *draft_new(const char *path, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autoptr(Draft) draft = g_new(Draft, 1);
	*draft = (Draft){ .fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600),
			  .path = g_strdup(path),
			  .interim = g_strdup_printf("%s.%06x", path, g_random_int() >> 8) };
	if (draft->fd < 0) {
		draft->fd = open(draft->interim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		draft->named = draft->fd >= 0;
	}
	if (draft->fd >= 0)
		return g_steal_pointer(&draft);
	error_set_errno(error, _("cannot create %s"), path);
	return NULL;
}

/* A link replaces nothing, so a file that is in the way is replaced by a rename. */
static bool put_in_place(Draft *draft)
{
	g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", draft->fd);
	if (!draft->named && linkat(AT_FDCWD, self, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) == 0)
		return true;
	if (!draft->named &&
	    linkat(AT_FDCWD, self, AT_FDCWD, draft->interim, AT_SYMLINK_FOLLOW) < 0)
		return false;
	draft->named = rename(draft->interim, draft->path) < 0;
	return !draft->named;
}

bool draft_commit(Draft *draft, GError **error)
{
	return (fsync(draft->fd) == 0 && put_in_place(draft)) ||
	       error_set_errno(error, _("cannot write %s"), draft->path);
}

void draft_free(Draft *draft)
{
	if (draft->named)
		unlink(draft->interim);
	fd_clear(&draft->fd);
	g_free(draft->path);
	g_free(draft->interim);
	g_free(draft);
}
