#include "core/source/directory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define SYNTAX_LINE "syntax=docker/sandbox-kit:"

enum {
	HEAD_SIZE = 4096,
	YAML_FILE_LIMIT = 200, /* looked into, in one directory */
};

/* Whether the start of the file at @path, if it is a regular one, holds @text. */
static bool head_holds(const char *path, const char *text)
{
	char head[HEAD_SIZE + 1] = "";

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd >= 0 && read(fd, head, HEAD_SIZE) > 0 && strstr(head, text);
}

static char *directory_name(const char *directory)
{
	g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
	return g_path_get_basename(absolute);
}

/* A file with one of the usual names that holds @text, or NULL. */
static char *find_by_name(const char *directory, const char *text)
{
	g_autofree char *own = directory_name(directory);
	const char *const stems[] = { own, "kit", "spec" };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(stems); i++) {
		g_autofree char *name = g_strconcat(stems[i / 2], i % 2 ? ".yml" : ".yaml", NULL);
		g_autofree char *path = g_build_filename(directory, name, NULL);
		if (text ? head_holds(path, text) : g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static GPtrArray *find_by_syntax_line(const char *directory)
{
	GPtrArray *paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
	unsigned opened = 0;

	for (const char *name; dir && opened < YAML_FILE_LIMIT && (name = g_dir_read_name(dir));) {
		if (!g_str_has_suffix(name, ".yaml") && !g_str_has_suffix(name, ".yml") &&
		    !g_str_has_suffix(name, ".dockerfile") && !g_str_equal(name, "Dockerfile"))
			continue;
		g_autofree char *path = g_build_filename(directory, name, NULL);
		opened++;
		if (head_holds(path, SYNTAX_LINE))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}
	g_ptr_array_sort(paths, text_compare_pointed);
	return paths;
}

char *directory_find_descriptor(const char *directory, GError **error)
{
	char *path = find_by_name(directory, SYNTAX_LINE);
	if (path)
		return path;

	g_autoptr(GPtrArray) marked = find_by_syntax_line(directory);
	if (marked->len == 1)
		return g_strdup(marked->pdata[0]);
	if (marked->len > 1) {
		g_autofree char *list = g_strjoinv(", ", (char **)marked->pdata);
		error_set(error, ERROR_INVALID, _("it holds several descriptors; name one: %s"),
			  list);
		return NULL;
	}
	path = find_by_name(directory, "schemaVersion");
	if (!path) {
		g_autofree char *name = directory_name(directory);
		error_set(error, ERROR_NOT_FOUND,
			  _("it holds no descriptor; expected %s.yaml or kit.yaml"), name);
	}
	return path;
}

static char *locate(const char *reference, bool is_directory, GError **error)
{
	if (!is_directory)
		return g_strdup(reference);

	/* Asked for by name, even a file that looks like no descriptor deserves its diagnostics. */
	g_autoptr(GError) problem = NULL;
	char *path = directory_find_descriptor(reference, &problem);
	if (error_is(problem, ERROR_NOT_FOUND))
		path = find_by_name(reference, NULL);
	if (!path)
		g_propagate_error(error, g_steal_pointer(&problem));
	return path;
}

bool directory_holds(const char *directory, const char *path)
{
	g_autofree char *root = realpath(directory, NULL);
	g_autofree char *real = realpath(path, NULL);

	return root && real && g_str_has_prefix(real, root) &&
	       (strchr("/", real[strlen(root)]) || g_str_equal(root, "/"));
}

/* A kit is often a stranger's checkout, whose links must not copy the user's files into a guest. */
static bool check_inside(const char *directory, const char *path, GError **error)
{
	if (directory_holds(directory, path))
		return true;
	return error_set(error, ERROR_INVALID,
			 _("%s is a link that leaves the kit; name the file itself to use it"),
			 path);
}

bool directory_read_kit(const char *reference, Arena *arena, KitSource *source, GError **error)
{
	const bool is_directory = g_file_test(reference, G_FILE_TEST_IS_DIR);
	g_autofree char *path = locate(reference, is_directory, error);
	if (!path || (is_directory && !check_inside(reference, path, error)))
		return false;

	size_t size = 0;
	char *text = files_read(path, KIT_DESCRIPTOR_LIMIT, &size, error);
	if (!text)
		return false;
	arena_defer(arena, g_free, text);
	if (strlen(text) < size)
		return error_set(error, ERROR_INVALID,
				 _("%s is not UTF-8 text; save the file as UTF-8"), path);

	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *stem = kit_stem(path);
	const bool generic = g_str_equal(stem, "kit") || g_str_equal(stem, "spec");
	g_autofree char *handle =
		is_directory || generic ? directory_name(directory) : g_strdup(stem);
	g_autofree char *location = g_canonicalize_filename(path, NULL);
	const char *recipe = arena_printf(arena, "%s.dockerfile", stem);
	g_autofree char *recipe_path = g_build_filename(directory, recipe, NULL);

	*source = (KitSource){
		.reference = reference,
		.location = arena_strdup(arena, location),
		.handle = arena_strdup(arena, handle),
		.file = arena_strdup(arena, path),
		.text = text,
		.recipe = g_file_test(recipe_path, G_FILE_TEST_EXISTS) ? recipe : NULL,
	};
	return true;
}
