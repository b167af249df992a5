/* A bounded, breadth-first search, so that the nearest kits are found before it gives up. */
#include <dirent.h>
#include <string.h>

#include "base/text.h"
#include "core/source/directory.h"
#include "core/source/source.h"

enum {
	DEPTH_LIMIT = 4,
	KIT_LIMIT = 100,
	ENTRY_LIMIT = 20000,
};

typedef struct {
	GPtrArray *found;
	unsigned entries;
} Search;

static bool is_over(const Search *search)
{
	return search->found->len >= KIT_LIMIT || search->entries >= ENTRY_LIMIT;
}

static bool should_enter(const struct dirent *entry, const char *path)
{
	static const char *const dependencies[] = { "node_modules", "vendor",	   "target",
						    "venv",	    "__pycache__", NULL };

	if (entry->d_name[0] == '.' || g_strv_contains(dependencies, entry->d_name))
		return false;
	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && g_file_test(path, G_FILE_TEST_IS_DIR);
}

static void visit(Search *search, const char *directory, GPtrArray *below)
{
	DIR *dir = opendir(directory);
	bool has_yaml = false;

	if (!dir)
		return;
	for (const struct dirent *entry; !is_over(search) && (entry = readdir(dir));) {
		g_autofree char *path = g_build_filename(directory, entry->d_name, NULL);
		search->entries++;
		has_yaml |= g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
		if (should_enter(entry, path))
			g_ptr_array_add(below, g_steal_pointer(&path));
	}
	closedir(dir);

	g_autofree char *descriptor = has_yaml ? directory_find_descriptor(directory, NULL) : NULL;
	if (descriptor)
		g_ptr_array_add(search->found, g_strdup(directory));
}

char **source_find(const char *directory)
{
	Search search = { g_ptr_array_new() };
	g_autoptr(GPtrArray) level = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(level, g_strdup(directory));
	for (unsigned depth = 0; depth <= DEPTH_LIMIT; depth++) {
		GPtrArray *below = g_ptr_array_new_with_free_func(g_free);
		for (unsigned i = 0; i < level->len && !is_over(&search); i++)
			visit(&search, level->pdata[i], below);
		g_ptr_array_unref(level);
		level = below;
	}
	g_ptr_array_sort(search.found, text_compare_pointed);
	g_ptr_array_add(search.found, NULL);
	return (char **)g_ptr_array_free(search.found, FALSE);
}
