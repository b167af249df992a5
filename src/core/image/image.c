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

static const Recipe builder = {
	.name = "builder",
	.script = recipe_builder,
	.step = N_("Making the builder image"),
	.files = (const char *const[]){ ROOT_FILE, NULL },
};

static void *make_shell_recipes(void *unused)
{
	static const char *const files[] = { ROOT_FILE, RECIPE_MIRROR_FILE, NULL };
	static Recipe recipes[MIXINS_ALL + 1];

	for (MixinSet set = 0; set <= MIXINS_ALL; set++) {
		g_autofree char *head = mixins_recipe_head(set);
		recipes[set] = (Recipe){
			mixins_image_name(set), g_strconcat(head, recipe_shell, NULL),
			set ? N_("Making a shell image with these mixins, which is done once")
			    : N_("Making the shell image"),
			files
		};
	}
	return recipes;
}

static const Recipe *shell_with(MixinSet mixins)
{
	static GOnce once = G_ONCE_INIT;
	const Recipe *recipes = g_once(&once, make_shell_recipes, NULL);
	return &recipes[mixins];
}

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

char *image_shell_ensure(MixinSet mixins, Job *job, GError **error)
{
	return take_file(recipe_ensure(shell_with(mixins), job, error), ROOT_FILE);
}

char *image_shell_find(void)
{
	return take_file(recipe_find(shell_with(0)), ROOT_FILE);
}

char *image_builder_ensure(Job *job, GError **error)
{
	return take_file(recipe_ensure(&builder, job, error), ROOT_FILE);
}

static bool is_result(const Recipe *recipe, const char *path)
{
	g_autofree char *directory = recipe_find(recipe);
	return g_strcmp0(directory, path) == 0;
}

bool image_is_current(const char *path)
{
	for (MixinSet set = 0; set <= MIXINS_ALL; set++)
		if (is_result(shell_with(set), path))
			return true;
	return is_result(&kernel, path) || is_result(&builder, path);
}

static void *load_shell_mirror(void *unused)
{
	g_autofree char *record = take_file(recipe_find(shell_with(0)), RECIPE_MIRROR_FILE);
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
