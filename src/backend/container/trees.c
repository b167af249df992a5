#include "backend/container/trees.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/container/engine.h"
#include "base/files.h"
#include "base/paths.h"

#define SOURCE LAYOUT_TOP "/source"

enum {
	LOCK_POLL_MS = 50,
	OPEN_DIRECTORIES = 32,
};

static int find_stranger(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return type == FTW_NS || status->st_uid != geteuid() || status->st_gid != getegid();
}

bool trees_remove(const char *path, GError **error)
{
	g_autoptr(GError) problem = NULL;
	if (files_remove_tree(path, &problem))
		return true;
	if (nftw(path, find_stranger, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT) == 0) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	g_autoptr(Engine) engine = engine_new(path, error);
	if (engine && engine_run_chore(engine, "shopt -s dotglob; rm -rf --one-file-system -- *",
				       -1, NULL, error))
		return files_remove_tree(path, error);
	g_prefix_error(error, _("cannot remove %s: "), path);
	return false;
}

/* Begins a chore in the new directory @to, with @from at SOURCE. */
static Engine *filler_new(const char *to, const char *from, GError **error)
{
	Engine *engine = files_make_directory(to, error) ? engine_new(to, error) : NULL;
	if (engine)
		engine_bind(engine, from, SOURCE, true);
	return engine;
}

bool trees_copy(const char *from, const char *to, Job *job, GError **error)
{
	g_autofree char *data = g_build_filename(from, LAYOUT_DATA, NULL);
	if (access(data, F_OK) < 0)
		return files_make_directory(to, error);
	g_autoptr(Engine) engine = filler_new(to, from, error);
	if (engine &&
	    engine_run_chore(engine, "cp -a --reflink=auto " SOURCE "/" LAYOUT_DATA " .; sync -f .",
			     -1, job, error))
		return true;
	g_prefix_error(error, _("cannot copy %s: "), from);
	return false;
}

/* A layer never changes. Its files' owners on the host depend on the engine and the agent. */
static char *cache_path(const MachineSpec *spec, const char *layer, GError **error)
{
	struct stat status;
	if (stat(layer, &status) < 0) {
		error_set_errno(error, _("cannot read %s"), layer);
		return NULL;
	}
	g_autofree char *engine = engine_find(error);
	if (!engine)
		return NULL;
	g_autofree char *facts = g_strdup_printf("%s %u:%u %lu %ld %ld.%ld", engine, spec->uid,
						 spec->gid, status.st_ino, status.st_size,
						 status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
	g_autofree char *below = g_strdup_printf(BACKEND_UNPACKED "/%.32s", digest);
	return paths_cache(below);
}

static int hold_shared(const char *tree, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(tree);
	g_autofree char *path = g_strconcat(tree, ".lock", NULL);
	if (!files_make_directory(directory, error))
		return -1;
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = F_RDLCK }) == 0)
		return g_steal_fd(&fd);
	error_set_errno(error, _("cannot lock %s"), path);
	return -1;
}

static bool unpack(const MachineSpec *spec, const char *layer, const char *tree, Job *job,
		   GError **error)
{
	g_autofree char *draft = g_strconcat(tree, ".new", NULL);
	g_autofree char *lock_path = g_strconcat(draft, ".lock", NULL);
	job_report(job, JOB_STEP, _("Unpacking an image"));
	while (files_is_locked(lock_path))
		if (!job_sleep(job, LOCK_POLL_MS, error))
			return false;
	auto_fd int lock = files_lock(lock_path, true, error);
	if (lock < 0 || access(tree, F_OK) == 0)
		return lock >= 0;

	/* The other attributes would be the overlay's to obey. */
	static const char script[] =
		"mkdir " LAYOUT_DATA "; sqfs2tar " SOURCE
		" | tar --extract --directory=" LAYOUT_DATA
		" --numeric-owner --xattrs --xattrs-include=security.capability "
		" --anchored --exclude='dev/*' --warning=none; sync -f .";
	g_autoptr(Engine) engine =
		trees_remove(draft, error) ? filler_new(draft, layer, error) : NULL;
	if (engine)
		engine_set_agent(engine, spec);
	if (engine && engine_run_chore(engine, script, lock, job, error))
		return rename(draft, tree) == 0 ||
		       error_set_errno(error, _("cannot create %s"), tree);
	trees_remove(draft, NULL);
	g_prefix_error(error, _("cannot unpack an image: "));
	return false;
}

char *trees_unpack(const MachineSpec *spec, const char *layer, int *hold, Job *job, GError **error)
{
	g_autofree char *tree = cache_path(spec, layer, error);
	*hold = tree ? hold_shared(tree, error) : -1;
	return *hold >= 0 && (access(tree, F_OK) == 0 || unpack(spec, layer, tree, job, error))
		       ? g_steal_pointer(&tree)
		       : NULL;
}
