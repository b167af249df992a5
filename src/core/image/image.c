#include "core/image/image.h"

#include "backend/backend.h"
#include "base/files.h"
#include "core/image/mirror.h"
#include "core/image/recipe.h"

#define ROOT_FILE "root.sqfs"

enum {
	MAX_URI = 4096,
};

extern const char recipe_builder[];
extern const char recipe_kernel[];
extern const char recipe_shell[];

static const Recipe kernel = {
	.name = "kernel",
	.script = recipe_kernel,
	.step = N_("Fetching the guest kernel"),
	.files = (const char *const[]){ KERNEL_FILE, KERNEL_BOOT_MODULES, KERNEL_MODULES_LAYER,
					NULL },
};

static const Recipe shell = {
	.name = "shell",
	.script = recipe_shell,
	.step = N_("Making the shell image"),
	.files = (const char *const[]){ ROOT_FILE, RECIPE_MIRROR_FILE, NULL },
};

static const Recipe builder = {
	.name = "builder",
	.script = recipe_builder,
	.step = N_("Making the builder image"),
	.files = (const char *const[]){ ROOT_FILE, NULL },
};

/* The path of @name in @directory, which is taken. NULL if that is. */
static char *take_file(char *directory, const char *name)
{
	g_autofree char *taken = directory;
	return taken ? g_build_filename(taken, name, NULL) : NULL;
}

char *image_kernel_ensure(Job *job, GError **error)
{
	return recipe_ensure(&kernel, job, error);
}

char *image_kernel_find(void)
{
	return recipe_find(&kernel);
}

char *image_shell_ensure(Job *job, GError **error)
{
	return take_file(recipe_ensure(&shell, job, error), ROOT_FILE);
}

char *image_shell_find(void)
{
	return take_file(recipe_find(&shell), ROOT_FILE);
}

char *image_builder_ensure(Job *job, GError **error)
{
	return take_file(recipe_ensure(&builder, job, error), ROOT_FILE);
}

bool image_is_current(const char *path)
{
	const Recipe *const recipes[] = { &kernel, &shell, &builder };
	for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
		g_autofree char *directory = recipe_find(recipes[i]);
		if (g_strcmp0(directory, path) == 0)
			return true;
	}
	return false;
}

static void *load_shell_mirror(void *unused)
{
	g_autofree char *record = take_file(recipe_find(&shell), RECIPE_MIRROR_FILE);
	if (record)
		return files_read(record, MAX_URI, NULL, NULL);
	g_autoptr(Mirror) mirror = mirror_load(NULL);
	return mirror ? g_strdup(mirror->archive) : NULL;
}

const char *image_shell_mirror(void)
{
	static GOnce once = G_ONCE_INIT;
	return g_once(&once, load_shell_mirror, NULL);
}
