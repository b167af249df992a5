#include "support/fixture.h"

#include <string.h>

#include "base/files.h"

struct Fixture {
	char *directory;
	GPtrArray *paths;
};

int fixture_setup(void **state)
{
	Fixture *fixture = g_new(Fixture, 1);
	fixture->directory = g_dir_make_tmp("kitbox-test-XXXXXX", NULL);
	fixture->paths = g_ptr_array_new_with_free_func(g_free);
	*state = fixture;
	/* No test may dial the registry or git host that a kit names. */
	g_setenv("KITBOX_PULL_POLICY", "never", TRUE);
	return fixture->directory && g_setenv("KITBOX_HOME", fixture_path(fixture, "home"), TRUE)
		       ? 0
		       : -1;
}

int fixture_teardown(void **state)
{
	Fixture *fixture = *state;
	const bool removed = files_remove_tree(fixture->directory, NULL);
	g_ptr_array_unref(fixture->paths);
	g_free(fixture->directory);
	g_free(fixture);
	return removed ? 0 : -1;
}

const char *fixture_path(Fixture *fixture, const char *name)
{
	char *path = g_build_filename(fixture->directory, name, NULL);
	g_ptr_array_add(fixture->paths, path);
	return path;
}

const char *fixture_write(Fixture *fixture, const char *name, const char *text)
{
	const char *path = fixture_path(fixture, name);
	g_autofree char *parent = g_path_get_dirname(path);
	assert_true(files_make_directory(parent, NULL));
	assert_true(g_file_set_contents(path, text, -1, NULL));
	return path;
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("\"%s\" is not in:\n%s\n", part, text ? text : "(null)");
	_fail(file, line);
}
