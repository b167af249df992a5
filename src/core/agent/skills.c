#include "core/agent/skills.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/paths.h"
#include "core/sandbox/storage.h"
#include "core/source/unpack.h"

#define SKILL_FILE "SKILL.md"
/* Beside the store, where no guest can change what an update fetches. */
#define ORIGINS "skill-origins"

enum {
	ORIGIN_LIMIT = 8192,
};

static void skill_free(void *data)
{
	Skill *skill = data;
	g_free(skill->name);
	g_free(skill->directory);
	g_free(skill->origin);
	g_free(skill);
}

static SkillOffer *offer_new(void)
{
	SkillOffer *offer = g_new(SkillOffer, 1);
	*offer = (SkillOffer){ g_ptr_array_new_with_free_func(skill_free), -1 };
	return offer;
}

void skill_offer_free(SkillOffer *offer)
{
	g_ptr_array_unref(offer->skills);
	fd_clear(&offer->hold);
	g_free(offer);
}

static gboolean is_called(const void *skill, const void *name)
{
	return g_str_equal(((const Skill *)skill)->name, name);
}

static void offer_add(SkillOffer *offer, const char *name, const char *directory,
		      const char *origin)
{
	if (*name == '.' || g_ptr_array_find_with_equal_func(offer->skills, name, is_called, NULL))
		return;
	Skill *skill = g_new(Skill, 1);
	*skill = (Skill){ g_strdup(name), g_strdup(directory), g_strdup(origin) };
	g_ptr_array_add(offer->skills, skill);
}

SkillOffer *skills_find_local(void)
{
	static const char *const agents[] = { ".agents",  ".claude", ".config/opencode",
					      ".copilot", ".cursor", ".factory" };
	SkillOffer *offer = offer_new();
	for (size_t i = 0; i < G_N_ELEMENTS(agents); i++) {
		g_autofree char *all =
			g_build_filename(g_get_home_dir(), agents[i], "skills", NULL);
		g_auto(GStrv) names = files_list(all);
		for (char **name = names; *name; name++) {
			g_autofree char *link = g_build_filename(all, *name, NULL);
			g_autofree char *file = g_build_filename(link, SKILL_FILE, NULL);
			g_autofree char *directory = realpath(link, NULL);
			if (directory && g_file_test(file, G_FILE_TEST_IS_REGULAR))
				offer_add(offer, *name, directory, NULL);
		}
	}
	return offer;
}

static char *git_reference(const char *repository)
{
	if (g_str_has_prefix(repository, "git+"))
		return g_strdup(repository);
	return g_strconcat(strstr(repository, "://") ? "git+" : "git+https://github.com/",
			   repository, NULL);
}

SkillOffer *skills_find_remote(const char *repository, Job *job, GError **error)
{
	g_autofree char *origin = git_reference(repository);
	g_autoptr(Reference) reference =
		reference_parse(origin, REFERENCE_AS_WORKLOAD, NULL, error);
	g_autoptr(SkillOffer) offer = offer_new();
	if (!reference || (offer->hold = cache_hold(error)) < 0)
		return NULL;
	g_autofree char *pin = NULL;
	g_autofree char *root = unpack_git(reference, PULL_ALWAYS, &pin, job, error);
	g_autoptr(Fileset) tree = root ? fileset_read_directory(root, NULL, NULL, error) : NULL;
	if (!tree)
		return NULL;

	g_autoptr(GPtrArray) files = fileset_files(tree);
	for (unsigned i = 0; i < files->len; i++) {
		const FilesetEntry *file = files->pdata[i];
		g_autofree char *path = g_build_filename(root, file->path, NULL);
		g_autofree char *directory = g_path_get_dirname(path);
		g_autofree char *name = strchr(file->path, '/') ? g_path_get_basename(directory)
								: reference_handle(reference);
		if (g_str_has_suffix(path, "/" SKILL_FILE))
			offer_add(offer, name, directory, origin);
	}
	if (offer->skills->len > 0)
		return g_steal_pointer(&offer);
	error_set(error, ERROR_NOT_FOUND, _("%s holds no %s"), repository, SKILL_FILE);
	return NULL;
}

static char *origin_path(const char *name)
{
	g_autofree char *below = g_build_filename(ORIGINS, name, NULL);
	return paths_data(below);
}

static bool note_origin(const char *name, const char *origin, GError **error)
{
	g_autofree char *directory = origin_path(NULL);
	g_autofree char *path = origin_path(name);
	return origin ? files_make_directory(directory, error) &&
				files_write(path, origin, -1, 0600, error)
		      : files_remove_tree(path, error);
}

/* Whatever a guest left at @target is moved out of its reach, and only then deleted. */
static bool take_out(const char *target, const char *scratch, GError **error)
{
	g_autofree char *old = g_build_filename(scratch, "old", NULL);
	return rename(target, old) == 0 || errno == ENOENT ||
	       error_set_errno(error, _("cannot remove %s"), target);
}

/* With no @tree, the skill is only removed. */
static bool replace(const char *name, const Fileset *tree, GError **error)
{
	g_autofree char *store = storage_skills_directory();
	g_autofree char *target = g_build_filename(store, name, NULL);
	g_autofree char *scratch = g_strconcat(store, ".XXXXXX", NULL);
	if (!files_make_directory(store, error))
		return false;
	if (!g_mkdtemp(scratch))
		return error_set_errno(error, _("cannot create %s"), scratch);

	g_autofree char *fresh = g_build_filename(scratch, "new", NULL);
	const bool replaced = (!tree || fileset_write_directory(tree, fresh, error)) &&
			      take_out(target, scratch, error) &&
			      (!tree || rename(fresh, target) == 0 ||
			       error_set_errno(error, _("cannot create %s"), target));
	files_remove_tree(scratch, NULL);
	return replaced;
}

bool skills_install(const Skill *skill, GError **error)
{
	g_autoptr(Fileset) tree = fileset_read_directory(skill->directory, NULL, NULL, error);
	if (tree && replace(skill->name, tree, error) &&
	    note_origin(skill->name, skill->origin, error))
		return true;
	g_prefix_error(error, _("skill \"%s\": "), skill->name);
	return false;
}

char **skills_list(void)
{
	g_autofree char *store = storage_skills_directory();
	return files_list(store);
}

bool skills_has(const char *name)
{
	g_auto(GStrv) names = skills_list();
	return g_strv_contains((const char *const *)names, name);
}

char *skills_origin(const char *name)
{
	g_autofree char *path = origin_path(name);
	return skills_has(name) ? files_read(path, ORIGIN_LIMIT, NULL, NULL) : NULL;
}

bool skills_remove(const char *name, GError **error)
{
	if (!skills_has(name))
		return error_set(error, ERROR_NOT_FOUND, _("there is no skill \"%s\""), name);
	return replace(name, NULL, error) && note_origin(name, NULL, error);
}
