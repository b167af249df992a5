#include "base/paths.h"

#include <glib.h>
#include <stdbool.h>

static char *chosen_directory(const char *variable)
{
	const char *chosen = g_getenv(variable);
	return chosen && *chosen ? g_canonicalize_filename(chosen, NULL) : NULL;
}

static char *user_path(const char *variable, const char *xdg_directory, const char *name)
{
	g_autofree char *chosen = chosen_directory(variable);
	return chosen ? g_build_filename(chosen, name, NULL)
		      : g_build_filename(xdg_directory, PACKAGE, name, NULL);
}

char *paths_config(const char *name)
{
	return user_path("KITBOX_HOME", g_get_user_config_dir(), name);
}

char *paths_data(const char *name)
{
	return user_path("KITBOX_HOME", g_get_user_data_dir(), name);
}

char *paths_cache(const char *name)
{
	return user_path("KITBOX_CACHE", g_get_user_cache_dir(), name);
}

char **paths_pin(char **environment)
{
	static const char *const variables[] = { "KITBOX_HOME", "KITBOX_CACHE" };
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
		g_autofree char *path = chosen_directory(variables[i]);
		if (path)
			environment = g_environ_setenv(environment, variables[i], path, TRUE);
	}
	return environment;
}

static char *beside_program(const char *name)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *directory = g_path_get_dirname(program ? program : ".");
	return g_build_filename(directory, name, NULL);
}

char *paths_resource(const char *name)
{
	/* The build leaves a link to the source tree beside the uninstalled program. */
	g_autofree char *source = beside_program("source");
	g_autofree char *tree = realpath(source, NULL);
	const bool uninstalled = tree && g_file_test(tree, G_FILE_TEST_IS_DIR);
	return g_build_filename(uninstalled ? tree : PKGDATADIR, name, NULL);
}

char *paths_self(void)
{
	return beside_program(PACKAGE);
}

/* What the build left beside the program as @name, or else @installed. */
static char *built_or_installed(const char *name, const char *installed)
{
	g_autofree char *built = beside_program(name);
	return g_strdup(g_file_test(built, G_FILE_TEST_EXISTS) ? built : installed);
}

char *paths_catalogs(void)
{
	return built_or_installed("catalogs", LOCALEDIR);
}

char *paths_guest_init(void)
{
	return built_or_installed("kitbox-init", PKGLIBEXECDIR "/kitbox-init");
}

char *paths_share_server(void)
{
	return built_or_installed("kitbox-share", PKGLIBEXECDIR "/kitbox-share");
}
