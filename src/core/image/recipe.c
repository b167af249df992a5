#include "core/image/recipe.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "core/image/host.h"
#include "core/image/mirror.h"
#include "core/image/shelf.h"
#include "core/sandbox/settings.h"

extern const char recipe_common[];

static char *whole_script(const Recipe *recipe)
{
	return g_strconcat(recipe_common, recipe->script, NULL);
}

static char *result_path(const Recipe *recipe)
{
	g_autofree char *script = whole_script(recipe);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, script, -1);
	g_autofree char *suffix = g_strdup_printf("-%.16s", digest);
	return shelf_path(SHELF_RECIPES, recipe->name, suffix);
}

char *recipe_find(const Recipe *recipe)
{
	g_autofree char *directory = result_path(recipe);
	for (const char *const *name = recipe->files; *name; name++) {
		g_autofree char *path = g_build_filename(directory, *name, NULL);
		if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return NULL;
	}
	return g_steal_pointer(&directory);
}

/* Nothing else of the user's environment may shape an image. */
static char **script_environment(void)
{
	static const char *const kept[] = { "http_proxy", "https_proxy", "no_proxy" };
	char **environment =
		g_strsplit("PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8", " ", -1);

	for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
		const char *value = g_getenv(kept[i]);
		if (value)
			environment = g_environ_setenv(environment, kept[i], value, TRUE);
	}
	return environment;
}

static int open_extra_certificates(GError **error)
{
	g_autofree char *path = settings_get_string(SETTING_EXTRA_CA_FILE, error);
	if (!path)
		return -1;
	const int fd = open(*path ? path : "/dev/null", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		error_set_errno(error, _("cannot read %s"), path);
	return fd;
}

static bool run_script(const Recipe *recipe, const Mirror *mirror, const char *directory, Job *job,
		       GError **error)
{
	g_auto(GStrv) environment = script_environment();
	if (!mirror_export(mirror, &environment, error))
		return false;
	auto_fd int certificates = open_extra_certificates(error);
	if (certificates < 0)
		return false;

	g_autofree char *script = whole_script(recipe);
	g_auto(GStrv) argv =
		host_isolate((const char *[]){ "bash", "-c", script, recipe->name, NULL });
	const ProcessSpec spec = {
		.argv = (const char *const *)argv,
		.envp = (const char *const *)environment,
		.directory = directory,
		.fds = &(ProcessFd){ certificates, STDIN_FILENO },
		.fd_count = 1,
	};
	if (process_run(&spec, job, NULL, error))
		return true;
	if (job_check(job, NULL))
		g_prefix_error(error, _("cannot make the %s image from %s: "), recipe->name,
			       mirror->archive);
	return false;
}

/* Puts the files of @draft on disk, so that no crash leaves a part of them under the final name. */
static bool publish(const Recipe *recipe, const char *draft, GError **error)
{
	for (const char *const *name = recipe->files; *name; name++) {
		g_autofree char *path = g_build_filename(draft, *name, NULL);
		auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0 || fsync(fd) < 0)
			return error_set_errno(error, _("cannot write %s"), path);
	}
	g_autofree char *result = result_path(recipe);
	return files_remove_tree(result, error) &&
	       (rename(draft, result) == 0 ||
		error_set_errno(error, _("cannot create %s"), result));
}

static bool make(const Recipe *recipe, Job *job, GError **error)
{
	job_report(job, JOB_STEP, "%s", _(recipe->step));
	if (!host_check(error))
		return false;
	g_autoptr(Mirror) mirror = mirror_load(error);
	if (!mirror)
		return false;

	/* The name is fixed so that the next try clears what a killed one left. */
	g_autofree char *draft = shelf_path(SHELF_RECIPES, recipe->name, ".draft");
	g_autofree char *record = g_build_filename(draft, RECIPE_MIRROR_FILE, NULL);
	const bool made = files_remove_tree(draft, error) && files_make_directory(draft, error) &&
			  files_write(record, mirror->archive, -1, 0644, error) &&
			  run_script(recipe, mirror, draft, job, error) &&
			  publish(recipe, draft, error);
	files_remove_tree(draft, NULL);
	return made;
}

char *recipe_ensure(const Recipe *recipe, Job *job, GError **error)
{
	char *directory = recipe_find(recipe);
	if (directory)
		return directory;

	auto_fd int lock = shelf_lock(SHELF_RECIPES, recipe->name, job, error);
	if (lock < 0)
		return NULL;
	directory = recipe_find(recipe);
	if (!directory && make(recipe, job, error))
		directory = result_path(recipe);
	return directory;
}
