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

/*
 * What the build left beside the program as @built; or else @below_prefix, so that the prefix may
 * be chosen at install time or moved; or else @configured, for any other layout.
 */
static char *own_file(const char *built, const char *below_prefix, const char *configured)
{
	g_autofree char *beside = beside_program(built);
	if (g_file_test(beside, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&beside);

	g_autofree char *above = beside_program("..");
	g_autofree char *joined = g_build_filename(above, below_prefix, NULL);
	g_autofree char *installed = g_canonicalize_filename(joined, NULL);
	return g_strdup(g_file_test(installed, G_FILE_TEST_EXISTS) ? installed : configured);
}

char *paths_resource(const char *name)
{
	/* The build leaves a link to the source tree beside the uninstalled program. */
	g_autofree char *found = own_file("source/.", "share/" PACKAGE, PKGDATADIR);
	g_autofree char *tree = realpath(found, NULL);
	return g_build_filename(tree ? tree : found, name, NULL);
}

char *paths_self(void)
{
	return beside_program(PACKAGE);
}

char *paths_catalogs(void)
{
	return own_file("catalogs", "share/locale", LOCALEDIR);
}

char *paths_guest_init(void)
{
	return own_file("kitbox-init", "libexec/" PACKAGE "/kitbox-init",
			PKGLIBEXECDIR "/kitbox-init");
}

char *paths_share_server(void)
{
	return own_file("kitbox-share", "libexec/" PACKAGE "/kitbox-share",
			PKGLIBEXECDIR "/kitbox-share");
}
