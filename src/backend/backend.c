#include "backend/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/container/container.h"
#include "backend/microvm/microvm.h"

static const Backend *const backends[] = { &microvm_backend, &container_backend };
static SettingReader *read_setting;

const Backend *backend_find(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
		if (g_str_equal(backends[i]->name, name))
			return backends[i];
	error_set(error, ERROR_UNSUPPORTED,
		  _("there is no backend \"%s\"; use microvm or container"), name);
	return NULL;
}

bool backend_remove_tree(const char *path, GError **error)
{
	/* Only a container leaves files that the user cannot remove. */
	return container_remove_tree(path, error);
}

void backend_use_settings(SettingReader *reader)
{
	read_setting = reader;
}

json_t *backend_setting(const char *key, GError **error)
{
	g_assert(read_setting);
	return read_setting(key, error);
}

int backend_open_share(const Share *share, GError **error)
{
	/* A guest can write where a source lies, and must not swap it for a link to elsewhere. */
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	const int fd = (int)syscall(SYS_openat2, AT_FDCWD, share->source, &how, sizeof how);
	if (fd < 0 && errno == ELOOP)
		error_set(error, ERROR_INVALID,
			  _("cannot share %s: it now leads through a symbolic link"),
			  share->source);
	else if (fd < 0)
		error_set_errno(error, _("cannot share %s"), share->source);
	return fd;
}

bool backend_check_volume(const Share *share, GFileTest kind, GError **error)
{
	return !g_file_test(share->source, G_FILE_TEST_EXISTS) ||
	       g_file_test(share->source, kind) ||
	       error_set(error, ERROR_UNSUPPORTED,
			 _("the volume %s was made by another backend; choose another name for the "
			   "sandbox, or remove it with \"kitbox volume rm\""),
			 share->target);
}
