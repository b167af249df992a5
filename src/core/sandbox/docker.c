#include "core/sandbox/docker.h"

#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "core/sandbox/root.h"
#include "core/sandbox/settings.h"

#define START_LABEL "com.docker.sandboxes.start-docker"
#define DISK "docker"
#define NO_DISK "no-docker" /* saved in its place */

static bool has_label(const Sandbox *sandbox)
{
	const char *const *without = (const char *const *)sandbox->grants.without;
	return g_strcmp0(root_label(sandbox, START_LABEL), "true") == 0 &&
	       !(without && g_strv_contains(without, feature_type(FEATURE_DOCKERD)));
}

static bool asks_by_label(const Sandbox *sandbox)
{
	return sandbox->kernel && has_label(sandbox);
}

void docker_warn_if_impossible(const Sandbox *sandbox, Job *job)
{
	if (!sandbox->kernel && has_label(sandbox))
		job_report(job, JOB_WARNING,
			   _("the image's label %s is refused, as the container backend cannot run "
			     "Docker"),
			   START_LABEL);
}

bool docker_starts(const Sandbox *sandbox, const Plan *plan)
{
	return plan->dockerd.granted ? plan->dockerd_starts : asks_by_label(sandbox);
}

bool docker_is_present(const Sandbox *sandbox, const Plan *plan)
{
	return plan->dockerd.granted || asks_by_label(sandbox);
}

static char *disk_path(const Sandbox *sandbox)
{
	return g_build_filename(sandbox->directory, DISK, NULL);
}

void docker_add_share(const Sandbox *sandbox, const Plan *plan, GArray *shares)
{
	if (!docker_is_present(sandbox, plan))
		return;
	/* Beside a mere label, a kit may bring the storage itself. */
	for (unsigned i = 0; i < shares->len; i++)
		if (g_str_equal(g_array_index(shares, Share, i).target, PLAN_DOCKER_STORAGE))
			return;
	const Share share = {
		disk_path(sandbox), g_strdup(PLAN_DOCKER_STORAGE), .kind = SHARE_VOLUME,
		.size = settings_disk_size(SETTING_DOCKER_SIZE, sandbox->disks.docker)
	};
	g_array_append_val(shares, share);
}

bool docker_copy_disk(const Sandbox *source, const Sandbox *copy, const Backend *backend, Job *job,
		      GError **error)
{
	g_autofree char *from = disk_path(source);
	g_autofree char *to = disk_path(copy);
	return access(from, F_OK) < 0 || backend->copy_volume(from, to, job, error);
}

bool docker_save_disk(const Sandbox *sandbox, const char *directory, const Backend *backend,
		      GError **error)
{
	g_autofree char *disk = disk_path(sandbox);
	const bool exists = access(disk, F_OK) == 0;
	g_autofree char *saved = g_build_filename(directory, exists ? DISK : NO_DISK, NULL);
	return exists ? backend->copy_volume(disk, saved, NULL, error)
		      : files_create(saved, "", error);
}

bool docker_restore_disk(const Sandbox *sandbox, const char *directory, GError **error)
{
	g_autofree char *disk = disk_path(sandbox);
	g_autofree char *saved = g_build_filename(directory, DISK, NULL);
	g_autofree char *none = g_build_filename(directory, NO_DISK, NULL);
	if (access(saved, F_OK) < 0)
		return access(none, F_OK) < 0 || backend_remove_tree(disk, error);
	return backend_remove_tree(disk, error) &&
	       (rename(saved, disk) == 0 || error_set_errno(error, _("cannot restore %s"), disk));
}
