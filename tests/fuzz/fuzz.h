/* What each fuzz target defines, and what several need. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Runs one input and returns 0. A broken promise aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return g_strndup(size > 0 ? (const char *)data : "", size);
}

/* Writes @data as @name below @directory, and returns the path. */
static inline char *fuzz_write(const char *directory, const char *name, const uint8_t *data,
			       size_t size)
{
	char *path = g_build_filename(directory, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	g_assert_true(g_mkdir_with_parents(parent, 0700) == 0 &&
		      g_file_set_contents_full(path, (const char *)data, (gssize)size,
					       G_FILE_SET_CONTENTS_NONE, 0700, NULL));
	return path;
}

/* An empty directory, which is also kitbox's home and cache. The caller removes it. */
static inline const char *fuzz_home(void)
{
	/* Each new value of a variable leaks, after which libFuzzer would search for leaks. */
	static char *home;
	if (home) {
		g_assert_true(mkdir(home, 0700) == 0);
		return home;
	}
	home = g_dir_make_tmp("kitbox-fuzz-XXXXXX", NULL);
	g_assert_true(home && g_setenv("KITBOX_HOME", home, TRUE) &&
		      g_setenv("KITBOX_CACHE", home, TRUE));
	return home;
}
