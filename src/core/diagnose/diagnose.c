#include "core/diagnose/diagnose.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/paths.h"
#include "core/diagnose/peers.h"
#include "core/diagnose/sandboxes.h"
#include "core/image/host.h"
#include "core/image/image.h"
#include "core/image/mirror.h"
#include "core/sandbox/settings.h"

enum {
	LOW_SPACE = 1000 * 1000 * 1000,
};

static const char *const status_names[] = {
	[CHECK_PASS] = "pass",
	[CHECK_WARN] = "warn",
	[CHECK_FAIL] = "fail",
	[CHECK_SKIP] = "skip",
};

static void check_free(void *data)
{
	Check *check = data;
	g_free(check->name);
	g_free(check->message);
	g_free(check->hint);
	g_free(check);
}

static void add(const char *name, CheckStatus status, const char *message, const char *hint,
		void *checks)
{
	Check *check = g_new(Check, 1);
	*check = (Check){ g_strdup(name), status, g_strdup(message), g_strdup(hint) };
	g_ptr_array_add(checks, check);
}

/* The lines of @error after the first are the hint. */
static void add_error(const char *name, CheckStatus status, const GError *error, GPtrArray *checks)
{
	g_auto(GStrv) parts = g_strsplit(error->message, "\n", 2);
	add(name, status, parts[0], parts[1], checks);
}

static void check_system(GPtrArray *checks)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *name = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
	g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);
	g_autofree char *version = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
	const bool tested = g_strcmp0(id, "debian") == 0 &&
			    (g_strcmp0(version, "12") == 0 || g_strcmp0(version, "13") == 0);

	if (!host_check_processor(&error))
		add_error(N_("System"), CHECK_FAIL, error, checks);
	else
		add(N_("System"), tested ? CHECK_PASS : CHECK_WARN, name ? name : "Linux",
		    tested ? NULL
			   : _("Only Debian 12 and 13 are tested. The hints below give their "
			       "names for packages."),
		    checks);
}

static void check_settings(GPtrArray *checks)
{
	g_autoptr(GError) error = NULL;
	for (const Setting *setting = settings_table; setting->key && !error; setting++)
		json_decref(settings_get(setting->key, NULL, &error));
	if (error)
		add_error(N_("Settings"), CHECK_FAIL, error, checks);
	else
		add(N_("Settings"), CHECK_PASS, _("all are valid"), NULL, checks);
}

/* A directory that is not there yet is judged by the one that it would be made in. */
static void check_directory(const char *name, const char *path, const char *variable,
			    GPtrArray *checks)
{
	g_autofree char *nearest = g_strdup(path);
	while (!g_file_test(nearest, G_FILE_TEST_EXISTS)) {
		g_autofree char *child = nearest;
		nearest = g_path_get_dirname(child);
	}

	g_autofree char *move = g_strdup_printf(_("Set %s to use another directory."), variable);
	g_autofree char *inside = g_build_filename(nearest, ".", NULL);
	struct statvfs disk;
	if (access(inside, W_OK | X_OK) < 0 || statvfs(inside, &disk) < 0) {
		g_autoptr(GError) error = NULL;
		error_set_errno(&error, _("cannot write in %s"), nearest);
		add(name, CHECK_FAIL, error->message, move, checks);
		return;
	}
	const uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
	g_autofree char *size = g_format_size(room);
	g_autofree char *message = g_strdup_printf(_("%s, with %s free"), path, size);
	const bool low = room < LOW_SPACE;
	add(name, low ? CHECK_WARN : CHECK_PASS, message, low ? move : NULL, checks);
}

static void check_image_tools(CheckStatus if_faulty, GPtrArray *checks)
{
	g_autoptr(GError) error = NULL;
	if (host_check(&error))
		add(N_("Image tools"), CHECK_PASS, _("this user can make images"), NULL, checks);
	else
		add_error(N_("Image tools"), if_faulty, error, checks);
}

static void check_mirror(CheckStatus if_faulty, GPtrArray *checks)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Mirror) mirror = mirror_load(&error);
	if (mirror)
		add(N_("Debian mirror"), CHECK_PASS, mirror->archive, NULL, checks);
	else
		add_error(N_("Debian mirror"), if_faulty, error, checks);
}

static void check_made(const char *name, const char *path, GPtrArray *checks)
{
	if (path)
		add(name, CHECK_PASS, path, NULL, checks);
	else
		add(name, CHECK_WARN, _("not made yet; the first create will make it"),
		    _("Run: kitbox setup"), checks);
}

static void check_backend(const Backend *backend, const char *kernel, GPtrArray *checks)
{
	if (backend)
		backend->diagnose(kernel, add, checks);
	else
		add(N_("Backend"), CHECK_SKIP, _("the settings do not say which to check"), NULL,
		    checks);
}

/* Clients of sbx look for these two by name. */
static void check_as_sbx(GPtrArray *checks)
{
	g_autoptr(GError) error = NULL;
	if (peers_check_versions(&error))
		add(N_("Version match"), CHECK_PASS, _("no other version runs a sandbox"), NULL,
		    checks);
	else
		add_error(N_("Version match"), CHECK_WARN, error, checks);
	add(N_("Authentication"), CHECK_PASS, _("no account is needed"), NULL, checks);
}

GPtrArray *diagnose_run(void)
{
	GPtrArray *checks = g_ptr_array_new_with_free_func(check_free);
	g_autofree char *data = paths_data(NULL);
	g_autofree char *cache = paths_cache(NULL);
	g_autofree char *kernel = image_kernel_find();
	g_autofree char *shell = image_shell_find();
	g_autofree char *name = settings_get_string(SETTING_BACKEND, NULL);
	const Backend *backend = name ? backend_find(name, NULL) : NULL;
	const bool boots = !backend || backend->own_kernel;
	/* Once both are made, sandboxes run without the means to make them. */
	const CheckStatus if_faulty = (kernel || !boots) && shell ? CHECK_WARN : CHECK_FAIL;

	check_system(checks);
	check_settings(checks);
	check_as_sbx(checks);
	check_directory(N_("Data directory"), data, "KITBOX_HOME", checks);
	check_directory(N_("Cache directory"), cache, "KITBOX_CACHE", checks);
	check_image_tools(if_faulty, checks);
	check_mirror(if_faulty, checks);
	if (boots)
		check_made(N_("Guest kernel"), kernel, checks);
	check_made(N_("Shell image"), shell, checks);
	check_backend(backend, kernel, checks);
	diagnose_sandboxes(add, checks);
	return checks;
}

unsigned diagnose_count(const GPtrArray *checks, CheckStatus status)
{
	unsigned count = 0;
	for (unsigned i = 0; i < checks->len; i++)
		count += ((const Check *)checks->pdata[i])->status == status;
	return count;
}

static json_t *check_to_json(const Check *check)
{
	g_autofree char *id = g_strdelimit(g_ascii_strdown(check->name, -1), " ", '-');
	return json_pack("{ss ss ss so ss so}", "id", id, "name", check->name, "status",
			 status_names[check->status], "message", json_text(check->message),
			 "detail", "", "hint", json_text(check->hint ? check->hint : ""));
}

json_t *diagnose_to_json(const GPtrArray *checks)
{
	json_t *rows = json_array();
	for (unsigned i = 0; i < checks->len; i++)
		json_array_append_new(rows, check_to_json(checks->pdata[i]));

	json_t *summary = json_object();
	for (CheckStatus status = 0; status < G_N_ELEMENTS(status_names); status++)
		json_object_set_new(summary, status_names[status],
				    json_integer(diagnose_count(checks, status)));
	return json_pack("{ss so so}", "version", "1.0", "checks", rows, "summary", summary);
}
