#include "core/source/git_commit.h"

#include <string.h>

#include "base/libgit2.h"
#include "base/text.h"

typedef struct {
	git_repository *repository;
	git_odb *objects;
	Fileset *tree;
	unsigned visited;
	Job *job;
} Reader;

static bool fail(GError **error)
{
	const git_error *last = git_error_last();
	return error_set(error, ERROR_FAILED, _("cannot read the repository: %s"),
			 last ? last->message : "");
}

static bool read_blob(Reader *reader, const git_tree_entry *entry, const char *path, GError **error)
{
	const git_filemode_t mode = git_tree_entry_filemode(entry);
	git_object_t type = GIT_OBJECT_INVALID;
	git_blob *blob = NULL;
	size_t size = 0;

	if (git_odb_read_header(&size, &type, reader->objects, git_tree_entry_id(entry)) < 0)
		return fail(error);
	if (!fileset_has_room(reader->tree, size, error))
		return false;
	if (git_blob_lookup(&blob, reader->repository, git_tree_entry_id(entry)) < 0)
		return fail(error);
	g_autoptr(GBytes) content = g_bytes_new(git_blob_rawcontent(blob), git_blob_rawsize(blob));
	git_blob_free(blob);
	return fileset_add(reader->tree,
			   &(FilesetEntry){ path, mode, mode == GIT_FILEMODE_LINK, content },
			   error);
}

/* git would not check it out, and a signature would not cover it. */
static bool is_gits_own(const char *path)
{
	g_autofree char *enclosed = g_strconcat("/", path, "/", NULL);
	return strstr(enclosed, "/.git/");
}

static bool read_tree(Reader *reader, const git_oid *id, const char *prefix, GError **error)
{
	g_autofree char *checked = fileset_clean_path(prefix, error);
	git_tree *tree = NULL;
	bool sound =
		checked && (git_tree_lookup(&tree, reader->repository, id) == 0 || fail(error));

	for (size_t i = 0; sound && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		g_autofree char *path = g_build_filename(prefix, git_tree_entry_name(entry), NULL);
		if (++reader->visited > 2 * FILESET_COUNT_LIMIT)
			sound = fileset_refuse_count(error);
		else if (is_gits_own(path))
			sound = error_set(error, ERROR_INVALID, _("a commit cannot hold \"%s\""),
					  path);
		else if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
			sound = read_tree(reader, git_tree_entry_id(entry), path, error);
		else if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
			sound = read_blob(reader, entry, path, error);
		else
			job_report(reader->job, JOB_WARNING, _("the submodule %s is left out"),
				   path);
	}
	git_tree_free(tree);
	return sound;
}

static bool refuse_dir(const git_tree *parent, const char *parent_path, const char *dir,
		       GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	for (size_t i = 0; i < git_tree_entrycount(parent); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(parent, i);
		if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
			g_ptr_array_add(names, g_build_filename(parent_path,
								git_tree_entry_name(entry), NULL));
	}
	g_autofree char *list = text_list((const char *const *)names->pdata, GIT_LISTED_LIMIT);
	return error_set(error, ERROR_NOT_FOUND,
			 _("the repository has no directory \"%s\"; it has: %s"), dir,
			 *list		? list
			 : *parent_path ? parent_path
					: ".");
}

static bool read_dir(Reader *reader, const char *commit, const char *dir, GError **error)
{
	g_autofree char *found = g_strdup(dir);
	git_object *object = NULL;

	/* Goes up from @dir to the nearest directory that exists. */
	for (;;) {
		g_autofree char *revision = g_strconcat(commit, ":", found, NULL);
		if (git_revparse_single(&object, reader->repository, revision) == 0 &&
		    git_object_type(object) == GIT_OBJECT_TREE)
			break;
		g_clear_pointer(&object, git_object_free);
		if (!*found)
			return fail(error);
		char *slash = strrchr(found, '/');
		*(slash ? slash : found) = '\0';
	}
	const bool sound = g_str_equal(found, dir)
				   ? read_tree(reader, git_object_id(object), "", error)
				   : refuse_dir((const git_tree *)object, found, dir, error);
	git_object_free(object);
	return sound;
}

Fileset *commit_read(const char *path, const char *commit, const char *dir, Job *job,
		     GError **error)
{
	g_autoptr(Fileset) tree = fileset_new();
	Reader reader = { .tree = tree, .job = job };

	git_libgit2_init();
	const bool sound = ((git_repository_open_bare(&reader.repository, path) == 0 &&
			     git_repository_odb(&reader.objects, reader.repository) == 0) ||
			    fail(error)) &&
			   read_dir(&reader, commit, dir, error);
	git_odb_free(reader.objects);
	git_repository_free(reader.repository);
	git_libgit2_shutdown();
	return sound ? g_steal_pointer(&tree) : NULL;
}
