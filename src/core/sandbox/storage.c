#include "core/sandbox/storage.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "core/sandbox/docker.h"
#include "core/sandbox/request.h"
#include "core/workspace/place.h"

#define VOLUMES "volumes"
#define MOUNTS "mounts"
#define OWNER "kit" /* beside a kit's host mounts: its identity */

static char *escape(const char *path)
{
	return g_uri_escape_string(path, NULL, TRUE);
}

/* Names that differ only in case are one name. */
static char *kept_directory(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	g_autofree char *below = g_build_filename(VOLUMES, lower, NULL);
	return paths_data(below);
}

static char *volume_path(const Sandbox *sandbox, const PlanMount *volume)
{
	g_autofree char *kept = kept_directory(sandbox->name);
	g_autofree char *file = escape(volume->path);
	return sandbox->stage != SANDBOX_CREATING || access(kept, F_OK) == 0
		       ? g_build_filename(kept, file, NULL)
		       : g_build_filename(sandbox->directory, VOLUMES, file, NULL);
}

bool storage_keep_volumes(const Sandbox *sandbox, GError **error)
{
	g_autofree char *fresh = g_build_filename(sandbox->directory, VOLUMES, NULL);
	g_autofree char *all = paths_data(VOLUMES);
	g_autofree char *kept = kept_directory(sandbox->name);
	return access(fresh, F_OK) < 0 ||
	       (files_make_directory(all, error) &&
		(rename(fresh, kept) == 0 || error_set_errno(error, _("cannot create %s"), kept)));
}

bool storage_copy_volumes(const Sandbox *source, const Sandbox *copy, const Backend *backend,
			  Job *job, GError **error)
{
	g_auto(GStrv) paths = storage_list_volumes(source->name);
	g_autofree char *kept = kept_directory(copy->name);
	if (*paths && access(kept, F_OK) == 0)
		return error_set(
			error, ERROR_EXISTS,
			_("volumes are kept under the name '%s'; choose another, or remove them"),
			copy->name);
	for (char **path = paths; *path; path++) {
		g_autofree char *from = volume_path(source, &(PlanMount){ *path });
		g_autofree char *to = volume_path(copy, &(PlanMount){ *path });
		if (!backend->copy_volume(from, to, job, error))
			return false;
	}
	return true;
}

bool storage_save_volumes(const Sandbox *sandbox, const char *directory, const Backend *backend,
			  GError **error)
{
	g_autofree char *kept = kept_directory(sandbox->name);
	g_autofree char *saved = g_build_filename(directory, VOLUMES, NULL);
	g_auto(GStrv) files = files_list(kept);
	bool copied = files_make_directory(saved, error);
	for (char **file = files; copied && *file; file++) {
		g_autofree char *from = g_build_filename(kept, *file, NULL);
		g_autofree char *to = g_build_filename(saved, *file, NULL);
		copied = backend->copy_volume(from, to, NULL, error);
	}
	return copied;
}

bool storage_restore_volumes(const Sandbox *sandbox, const char *directory, GError **error)
{
	g_autofree char *kept = kept_directory(sandbox->name);
	g_autofree char *saved = g_build_filename(directory, VOLUMES, NULL);
	return access(saved, F_OK) < 0 || (backend_remove_tree(kept, error) &&
					   (rmdir(saved) == 0 || rename(saved, kept) == 0 ||
					    error_set_errno(error, _("cannot restore %s"), kept)));
}

/* Where the kit came from, without its version: nothing that the kit itself can say. */
static char *kit_identity(const KitSource *kit)
{
	if (!kit->pin && kit->location)
		return g_path_get_dirname(kit->location);
	g_autoptr(GRegex) version =
		g_regex_new("(?<=[#&])ref=[^&]*&?|(:[\\w.-]+)?(@sha256:[0-9a-f]+)?$", 0, 0, NULL);
	return g_regex_replace_literal(version, kit->reference, -1, 0, "", 0, NULL);
}

char *storage_host_mount(const Plan *plan, const PlanMount *mount)
{
	g_autofree char *identity = kit_identity(plan_find_kit(plan, mount->origin.kit));
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
	g_autofree char *file = escape(mount->path);
	g_autofree char *below = g_strdup_printf(MOUNTS "/%.32s/%s", digest, file);
	return paths_data(below);
}

static void note_owner(const Plan *plan, const PlanMount *mount, const char *source)
{
	g_autofree char *identity = kit_identity(plan_find_kit(plan, mount->origin.kit));
	g_autofree char *directory = g_path_get_dirname(source);
	g_autofree char *path = g_build_filename(directory, OWNER, NULL);
	files_create(path, identity, NULL);
}

void storage_each_host_mount(HostMountVisit *visit, void *data)
{
	g_autofree char *all = paths_data(MOUNTS);
	g_auto(GStrv) digests = files_list(all);
	for (char **digest = digests; *digest; digest++) {
		g_autofree char *directory = g_build_filename(all, *digest, NULL);
		g_autofree char *owner = g_build_filename(directory, OWNER, NULL);
		g_autofree char *kit = files_read(owner, PATH_MAX, NULL, NULL);
		g_auto(GStrv) files = files_list(directory);
		for (char **file = files; *file; file++) {
			g_autofree char *path = g_uri_unescape_string(*file, NULL);
			g_autofree char *source = g_build_filename(directory, *file, NULL);
			if (path && *path == '/')
				visit(kit ? kit : "", path, source, data);
		}
	}
}

char *storage_skills_directory(void)
{
	return paths_data("skills");
}

static bool add_directory(GArray *shares, const char *source, const char *target, const char *mode,
			  bool read_only, GError **error)
{
	const bool is_new = access(source, F_OK) < 0;
	if (!files_make_directory(source, error))
		return false;
	/* Whatever the kit says, the user must be able to read and remove it. */
	if (is_new)
		chmod(source,
		      ((mode_t)g_ascii_strtoull(mode ? mode : "755", NULL, 8) & 0777) | S_IRWXU);
	const Share share = { realpath(source, NULL), g_strdup(target), read_only };
	g_array_append_val(shares, share);
	return share.source || error_set_errno(error, _("cannot share %s"), source);
}

static bool add_skills(const Sandbox *sandbox, const Plan *plan, GArray *shares, GError **error)
{
	g_autofree char *store = storage_skills_directory();
	LIST_EACH(place, plan->skill_stores) {
		const bool writable =
			place->writable && sandbox->grants.skills == SKILLS_READ_WRITE;
		if (sandbox->grants.skills == SKILLS_OFF || (!writable && access(store, F_OK) < 0))
			continue;
		/* A kit's own skills go beside the user's, and must leave no trace in that store.
		 */
		g_autofree char *target =
			plan->skills.count ? g_strconcat(STORAGE_SKILLS_ASIDE, place->path, NULL)
					   : place_mount_point(sandbox, place->path);
		if (!add_directory(shares, store, target, NULL, !writable, error))
			return false;
	}
	return true;
}

/* Whether the user has put a directory of their own there. */
static bool is_placed(const Sandbox *sandbox, const PlanMount *mount)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		if (g_str_equal(sandbox->workspaces[i].target, mount->path))
			return true;
	return false;
}

bool storage_add_shares(const Sandbox *sandbox, const Plan *plan, GArray *shares, GError **error)
{
	LIST_EACH(volume, plan->volumes) {
		const Share share = { volume->tmpfs ? NULL : volume_path(sandbox, volume),
				      place_mount_point(sandbox, volume->path),
				      .kind = volume->tmpfs ? SHARE_MEMORY : SHARE_VOLUME,
				      .size = volume->size };
		g_array_append_val(shares, share);
	}
	LIST_EACH(mount, plan->host_mounts) {
		g_autofree char *source = storage_host_mount(plan, mount);
		g_autofree char *target = place_mount_point(sandbox, mount->path);
		if (!is_placed(sandbox, mount) &&
		    !add_directory(shares, source, target, mount->mode, false, error))
			return false;
		note_owner(plan, mount, source);
	}
	docker_add_share(sandbox, plan, shares);
	return add_skills(sandbox, plan, shares, error);
}

char **storage_list_unused(void)
{
	g_autofree char *all = paths_data(VOLUMES);
	g_auto(GStrv) names = files_list(all);
	g_autoptr(GStrvBuilder) unused = g_strv_builder_new();
	for (char **name = names; *name; name++)
		if (sandbox_check_name_free(*name, NULL))
			g_strv_builder_add(unused, *name);
	return g_strv_builder_end(unused);
}

char **storage_list_volumes(const char *name)
{
	g_autofree char *kept = kept_directory(name);
	g_auto(GStrv) files = files_list(kept);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	for (char **file = files; *file; file++) {
		g_autofree char *path = g_uri_unescape_string(*file, NULL);
		if (path)
			g_strv_builder_add(paths, path);
	}
	return g_strv_builder_end(paths);
}

bool storage_remove_volumes(const char *name, const char *path, GError **error)
{
	if (!request_check_name(name, error))
		return false;
	if (!sandbox_check_name_free(name, NULL))
		return error_set(error, ERROR_EXISTS, _("sandbox '%s' still uses these volumes"),
				 name);
	if (path && *path != '/')
		return error_set(error, ERROR_INVALID, _("\"%s\" is not an absolute path"), path);
	g_autofree char *kept = kept_directory(name);
	g_autofree char *file = path ? escape(path) : NULL;
	g_autofree char *doomed = g_build_filename(kept, file, NULL);
	const bool removed = backend_remove_tree(doomed, error);
	rmdir(kept);
	return removed;
}
