/* A workspace's git changes, in repositories that the git program made. */
#include "base/process.h"
#include "core/workspace/changes.h"
#include "support/fixture.h"

/* Runs @script in a checkout with one commit, and returns the checkout's path. */
static const char *checkout(Fixture *fixture, const char *script)
{
	fixture_write(fixture, "work/a.txt", "one\ntwo\n");
	fixture_write(fixture, "work/sub/b.txt", "b\n");
	fixture_write(fixture, "work/.gitignore", "*.log\n");
	const char *directory = fixture_path(fixture, "work");
	g_autofree char *whole =
		g_strconcat("export GIT_CONFIG_GLOBAL=/dev/null; git init -qb trunk; git add .;"
			    "git -c user.name=t -c user.email=t@a.test commit -qm first;",
			    script, NULL);
	const ProcessSpec spec = { (const char *const[]){ "sh", "-ec", whole, NULL }, NULL,
				   directory };

	assert_true(process_run(&spec, NULL, NULL, NULL));
	return directory;
}

static void assert_changes(const char *directory, const char *expected)
{
	g_autoptr(WorkspaceChanges) changes = workspace_changes(directory, NULL, NULL, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	assert_non_null(changes);
	assert_string_equal(changes->branch, "trunk");
	LIST_EACH(file, changes->files)
		g_string_append_printf(text, "%c %s;", file->status, file->path);
	assert_string_equal(text->str, expected);
}

static void staged_unstaged_and_new_files_are_listed_and_patched(void **state)
{
	const char *directory =
		checkout(*state, "echo three >>a.txt; rm sub/b.txt; echo c >c; git add c;"
				 "mkdir new; echo fresh >new/d; echo x >x.log");
	g_autoptr(GString) patch = workspace_patch(directory, NULL, NULL, NULL);

	assert_changes(directory, "M a.txt;A c;? new/;D sub/b.txt;");
	assert_contains(patch->str,
			"--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,3 @@\n one\n two\n+three\n");
	assert_contains(patch->str, "+++ b/new/d\n@@ -0,0 +1 @@\n+fresh\n");
}

static void a_workspace_inside_a_checkout_shows_only_its_own(void **state)
{
	checkout(*state, "echo more >>a.txt; echo more >>sub/b.txt");
	assert_changes(fixture_path(*state, "work/sub"), "M sub/b.txt;");
}

static void a_sparse_checkout_is_clean(void **state)
{
	assert_changes(checkout(*state,
				"git sparse-checkout set --no-cone '/*' '!/sub'; test ! -e sub;"
				"git config --unset extensions.worktreeConfig"),
		       "");
}

static void the_configuration_runs_nothing_and_shows_no_other_directory(void **state)
{
	fixture_write(*state, "private/key", "hidden\n");
	const char *directory = checkout(
		*state,
		"echo more >>a.txt; echo '* filter=f diff=d' >.git/info/attributes; top=$PWD/..;"
		"ln -s ../private/key link;"
		"for key in core.fsmonitor filter.f.clean diff.d.textconv diff.external; do"
		"  git config $key \"touch $top/ran\"; done;"
		"git config core.worktree $top/private");
	g_autoptr(GString) patch = workspace_patch(directory, NULL, NULL, NULL);

	assert_changes(directory, "M a.txt;? link;");
	assert_null(strstr(patch->str, "hidden"));
	assert_false(g_file_test(fixture_path(*state, "ran"), G_FILE_TEST_EXISTS));
}

static void a_plain_directory_is_no_checkout(void **state)
{
	g_autoptr(GError) error = NULL;

	assert_null(workspace_changes(fixture_path(*state, "."), NULL, NULL, &error));
	assert_true(error_is(error, ERROR_NOT_FOUND));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(staged_unstaged_and_new_files_are_listed_and_patched),
		fixture_test(a_workspace_inside_a_checkout_shows_only_its_own),
		fixture_test(a_sparse_checkout_is_clean),
		fixture_test(the_configuration_runs_nothing_and_shows_no_other_directory),
		fixture_test(a_plain_directory_is_no_checkout),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
