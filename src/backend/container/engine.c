#include "backend/container/engine.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"

#define EMPTY_IMAGE "kitbox-empty:1"

enum {
	LOG_SIZE = 64 * 1024,
	LOG_LINES = 10,
	EMPTY_TAR_SIZE = 1024,
};

static const char *const confinement[] = {
	"--rm",
	"--network=none",
	"--read-only",
	"--log-driver=none",
	"--user=0:0",
	"--userns=host",
	"--label=kitbox",
	"--tmpfs=" LAYOUT_TOP, /* so that mount points are made in memory */
	"--tmpfs=" LAYOUT_SCRATCH,
	/* kitbox-init has these only until it has made its own namespaces. Three let it map ids,
	   and the engines' system call filters allow chroot() only with the last. */
	"--cap-drop=ALL",
	"--cap-add=SETUID",
	"--cap-add=SETGID",
	"--cap-add=SETFCAP",
	"--cap-add=SYS_CHROOT",
	/* The engines' profiles forbid every mount, and SELinux would relabel the user's files. */
	"--security-opt=apparmor=unconfined",
	"--security-opt=label=disable",
};

char *engine_find(GError **error)
{
	g_autoptr(json_t) setting = backend_setting(SETTING_CONTAINER_ENGINE, error);
	const char *chosen = json_string_value(setting);
	if (!chosen)
		return NULL;
	char *path = process_find(*chosen ? chosen : "podman");
	if (!path && !*chosen && !(path = process_find("docker")))
		error_set(error, ERROR_NOT_FOUND, _("neither podman nor docker is installed"));
	else if (!path)
		error_set(error, ERROR_NOT_FOUND, _("the program %s is not installed"), chosen);
	return path;
}

void engine_option(Engine *engine, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_ptr_array_add(engine->argv, g_strdup_vprintf(format, args));
	va_end(args);
}

static void add_words(Engine *engine, const char *const *words)
{
	for (; *words; words++)
		engine_option(engine, "%s", *words);
}

/* Both engines read a mount as a line of CSV. */
static char *quote(const char *key, const char *value)
{
	g_autoptr(GString) text = g_string_new(value);
	g_string_replace(text, "\"", "\"\"", 0);
	return g_strdup_printf("\"%s=%s\"", key, text->str);
}

void engine_bind(Engine *engine, const char *source, const char *target, bool read_only)
{
	g_autofree char *from = quote("source", source);
	g_autofree char *to = quote("target", target);
	engine_option(engine, "--mount=type=bind,%s,%s%s", from, to, read_only ? ",readonly" : "");
}

void engine_set_agent(Engine *engine, const MachineSpec *spec)
{
	engine_option(engine, "--env=" LAYOUT_UID "=%u", spec->uid);
	engine_option(engine, "--env=" LAYOUT_GID "=%u", spec->gid);
}

Engine *engine_new(const char *own, GError **error)
{
	g_autofree char *program = engine_find(error);
	g_autoptr(json_t) setting = program ? backend_setting(SETTING_CONTAINER_ARGS, error) : NULL;
	if (!setting)
		return NULL;
	g_auto(GStrv) extra = json_to_strv(setting);
	g_autofree char *real = realpath(program, NULL);
	g_autofree char *base = g_path_get_basename(real ? real : program);
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *init = paths_guest_init();

	Engine *engine = g_new(Engine, 1);
	*engine = (Engine){ g_steal_pointer(&program),
			    strstr(base, "docker") != NULL,
			    g_strconcat("kitbox-", unique, NULL),
			    g_ptr_array_new_null_terminated(64, g_free, TRUE),
			    -1,
			    -1 };
	add_words(engine, (const char *const[]){ engine->program, "run", NULL });
	add_words(engine, (const char *const *)extra);
	for (size_t i = 0; i < G_N_ELEMENTS(confinement); i++)
		engine_option(engine, "%s", confinement[i]);
	/* Likewise for docker's filter and mount(). */
	if (engine->docker)
		engine_option(engine, "--cap-add=SYS_ADMIN");
	engine_option(engine, "--name=%s", engine->name);
	engine_bind(engine, init, LAYOUT_INIT, true);
	engine_bind(engine, own, LAYOUT_OWN, false);
	return engine;
}

void engine_free(Engine *engine)
{
	fd_clear(&engine->output_fd);
	fd_clear(&engine->log_fd);
	g_ptr_array_unref(engine->argv);
	g_free(engine->name);
	g_free(engine->program);
	g_free(engine);
}

/* Rootless podman leaves a process behind for good, which must be nothing of a supervisor's. */
static int detach(const char *const *argv, int input_fd, int log_fd, GError **error)
{
	int ends[2];
	if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return -1;
	auto_fd int reader = ends[0];
	auto_fd int writer = ends[1];
	g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "KITBOX_HOME");
	ProcessFd fds[3] = { { writer, STDOUT_FILENO } };
	ProcessSpec spec = { argv, (const char *const *)environment, "/", .fds = fds, 1 };
	if (input_fd >= 0)
		fds[spec.fd_count++] = (ProcessFd){ input_fd, STDIN_FILENO };
	if (log_fd >= 0)
		fds[spec.fd_count++] = (ProcessFd){ log_fd, STDERR_FILENO };

	int reaper = 0;
	prctl(PR_GET_CHILD_SUBREAPER, &reaper);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	const bool started = process_detach(&spec, error);
	prctl(PR_SET_CHILD_SUBREAPER, reaper);
	return started ? g_steal_fd(&reader) : -1;
}

/* Reads @fd to its end. Gives how many bytes it had, or -1 if @job is cancelled. */
static ssize_t drain(int fd, Job *job, GError **error)
{
	char chunk[256];
	ssize_t total = 0;
	for (ssize_t count = 1; count > 0; total += MAX(count, 0)) {
		if (!job_wait_readable(job, fd, -1, error))
			return -1;
		count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
	}
	return total;
}

void engine_remove(const char *name)
{
	g_autofree char *program = engine_find(NULL);
	/* podman would first wait for it to stop by itself. */
	static const char *const steps[][2] = { { "kill", "--signal=KILL" }, { "rm", "--force" } };
	for (size_t i = 0; program && i < G_N_ELEMENTS(steps); i++) {
		const char *const argv[] = { program, steps[i][0], steps[i][1], "--", name, NULL };
		auto_fd int output = detach(argv, -1, -1, NULL);
		if (output >= 0)
			drain(output, NULL, NULL);
	}
}

/* docker runs only images. */
static bool add_empty_image(Engine *engine, Job *job, GError **error)
{
	const char *const inspect[] = { engine->program, "image", "inspect", EMPTY_IMAGE, NULL };
	const char *const import[] = { engine->program, "import", "-", EMPTY_IMAGE, NULL };
	add_words(engine, (const char *const[]){ "--pull=never", EMPTY_IMAGE, NULL });
	if (process_run(&(ProcessSpec){ inspect }, NULL, NULL, NULL))
		return true;
	auto_fd int tar = files_in_memory((char[EMPTY_TAR_SIZE]){ 0 }, EMPTY_TAR_SIZE, error);
	const ProcessSpec spec = { import, .fds = &(ProcessFd){ tar, STDIN_FILENO }, 1 };
	return tar >= 0 && process_run(&spec, job, NULL, error);
}

/* It only ever gets mount points. */
static bool add_empty_directory(Engine *engine, GError **error)
{
	g_autofree char *root = paths_data("container-root");
	const bool made = files_make_directory(root, error);
	g_autofree char *real = made ? realpath(root, NULL) : NULL;
	if (!real || g_chmod(real, 0755) < 0)
		return made && error_set_errno(error, _("cannot create %s"), root);
	/* It pulls nothing, yet would fail if a variable named a missing file of logins. */
	add_words(engine, (const char *const[]){ "--authfile=", "--http-proxy=false", "--no-hosts",
						 "--rootfs", real, NULL });
	return true;
}

bool engine_start(Engine *engine, const char *const *arguments, int lock_fd, Job *job,
		  GError **error)
{
	if (!(engine->docker ? add_empty_image(engine, job, error)
			     : add_empty_directory(engine, error)) ||
	    (engine->log_fd = files_new_log(LOG_SIZE, error)) < 0)
		return false;
	engine_option(engine, LAYOUT_INIT);
	add_words(engine, arguments);
	engine->output_fd =
		detach((const char *const *)engine->argv->pdata, lock_fd, engine->log_fd, error);
	return engine->output_fd >= 0;
}

char *engine_log(const Engine *engine)
{
	return files_read_log(engine->log_fd, LOG_LINES);
}

bool engine_run_chore(Engine *engine, const char *script, int lock_fd, Job *job, GError **error)
{
	static const char *const programs[] = { "/usr", "/bin", "/lib", "/lib64" };
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		g_autofree char *real = realpath(programs[i], NULL);
		if (real)
			engine_bind(engine, real, programs[i], true);
	}
	engine_option(engine, "--security-opt=no-new-privileges");
	/* We cannot learn the engine's exit code, so success is any output. */
	g_autofree char *whole =
		g_strconcat("set -euo pipefail; cd " LAYOUT_OWN "; ", script, "; echo", NULL);
	const char *const arguments[] = { LAYOUT_CHORE_MODE, "/bin/bash", "-c", whole, NULL };
	if (!engine_start(engine, arguments, lock_fd, job, error))
		return false;
	const ssize_t size = drain(engine->output_fd, job, error);
	if (size < 0) {
		engine_remove(engine->name);
		drain(engine->output_fd, NULL, NULL);
	} else if (size == 0) {
		g_autofree char *log = engine_log(engine);
		error_set(error, ERROR_FAILED, _("%s failed:\n%s"), engine->program, log);
	}
	return size > 0;
}
