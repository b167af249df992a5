#include "backend/container/container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/channel/protocol.h"
#include "backend/container/checks.h"
#include "backend/container/engine.h"
#include "backend/container/trees.h"
#include "base/files.h"
#include "base/process.h"
#include "base/socket.h"

/* In a sandbox's directory. */
#define FILES "files"	      /* the writable layer */
#define OWN "container"	      /* LAYOUT_OWN */
#define LOCK "container.lock" /* which the engine holds */
#define NAME "container.name" /* of a container that may still exist */

enum {
	START_TIMEOUT_MS = 120000,
	LAST_WORDS_MS = 3000,
	END_TIMEOUT_MS = 15000,
	LOCK_POLL_MS = 20,
	NAME_LIMIT = 256,
};

typedef struct {
	Machine base;
	char *directory;
	Engine *engine;
	GArray *holds; /* of the layers */
	pid_t init;
} Container;

/* Waits until an earlier run's engine has removed its container, or does that for it. */
static void settle(const char *directory)
{
	g_autofree char *lock = g_build_filename(directory, LOCK, NULL);
	g_autofree char *note = g_build_filename(directory, NAME, NULL);
	for (int ms = 0; ms < END_TIMEOUT_MS && files_is_locked(lock); ms += LOCK_POLL_MS)
		job_sleep(NULL, LOCK_POLL_MS, NULL);
	g_autofree char *name = files_read(note, NAME_LIMIT, NULL, NULL);
	if (name)
		engine_remove(name);
	unlink(note);
}

static bool has_ended(const Container *container, int timeout_ms)
{
	return job_wait_readable(NULL, container->engine->output_fd, timeout_ms, NULL);
}

static char *container_describe_end(Machine *machine)
{
	const Container *container = (Container *)machine;
	has_ended(container, LAST_WORDS_MS);
	return engine_log(container->engine);
}

static MachineUsage container_usage(const Machine *machine)
{
	MachineUsage usage = { 0 };
	process_add_usage(((const Container *)machine)->init, &usage.cpu_time, &usage.memory);
	return usage;
}

/* kitbox-init exits when its channel ends, and the kernel then kills the container's processes. */
static void container_destroy(Machine *machine)
{
	Container *container = (Container *)machine;
	fd_clear(&machine->channel_fd);
	if (container->engine && container->engine->output_fd >= 0) {
		g_autofree char *note = g_build_filename(container->directory, NAME, NULL);
		/* An engine that had gone before its container cannot have seen to it. */
		if (has_ended(container, 0) || !has_ended(container, END_TIMEOUT_MS))
			engine_remove(container->engine->name);
		unlink(note);
		g_autofree char *own = g_build_filename(container->directory, OWN, NULL);
		utimensat(AT_FDCWD, own, NULL, 0); /* when it stopped */
	}
	g_clear_pointer(&container->engine, engine_free);
	g_array_unref(container->holds);
	buffer_clear(&machine->boot);
	g_free(container->directory);
	g_free(container);
}

/* In a user namespace of its own, a program could drop the mount that pins .git, and then move it.
 */
static bool write_filter(const char *own, GError **error)
{
	/* clone3 hides its flags from a filter, and the keyrings would be the host user's. */
	static const int absent[] = { SCMP_SYS(clone3),	 SCMP_SYS(keyctl),
				      SCMP_SYS(add_key), SCMP_SYS(request_key),
				      SCMP_SYS(bpf),	 SCMP_SYS(perf_event_open) };
	const struct scmp_arg_cmp new_user =
		SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
	g_autofree char *path = g_build_filename(own, LAYOUT_FILTER, NULL);
	unlink(path); /* A builder's root can reach this directory, and leave a link. */
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	bool made =
		fd >= 0 && filter && seccomp_arch_add(filter, SCMP_ARCH_X86) == 0 &&
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), 1, new_user) ==
			0 &&
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, new_user) == 0;
	for (size_t i = 0; made && i < G_N_ELEMENTS(absent); i++)
		made = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0) == 0;
	made = made && seccomp_export_bpf(filter, fd) == 0;
	seccomp_release(filter);
	return made || error_set_errno(error, _("cannot write %s"), path);
}

static bool add_layers(Container *container, const MachineSpec *spec, Job *job, GError **error)
{
	for (unsigned i = g_strv_length((char **)spec->layers); i-- > 0;) {
		int hold = -1;
		g_autofree char *tree = trees_unpack(spec, spec->layers[i], &hold, job, error);
		g_array_append_val(container->holds, hold);
		if (!tree)
			return false;
		g_autofree char *target = g_strdup_printf(LAYOUT_TOP "/layers/%u", i);
		g_autofree char *data = g_build_filename(target, LAYOUT_DATA, NULL);
		engine_bind(container->engine, tree, target, true);
		fields_add(&container->base.boot, "layer", data);
	}
	g_autofree char *files = g_build_filename(spec->directory, FILES, NULL);
	engine_bind(container->engine, files, LAYOUT_FILES, false);
	return files_make_directory(files, error);
}

/* Each of these gives the guest's "mount" field. */
static char *add_directory(Container *container, const Share *share, GError **error)
{
	struct stat status;
	auto_fd int fd = backend_open_share(share, error);
	if (fd < 0 || fstat(fd, &status) < 0)
		return NULL;
	g_autofree char *target = g_strconcat(LAYOUT_SHARES, share->target, NULL);
	g_autofree char *facts = g_strdup_printf("%s %lu:%lu %s", share->read_only ? "ro" : "rw",
						 status.st_dev, status.st_ino, share->target);
	engine_bind(container->engine, share->source, target, share->read_only);
	fields_add(&container->base.boot, "share", facts);
	return g_strconcat("share - ", share->target, NULL);
}

static char *add_volume(Container *container, const Share *share, size_t number, Job *job,
			GError **error)
{
	if (share->size && access(share->source, F_OK) < 0)
		job_report(job, JOB_WARNING,
			   _("the container backend cannot limit the size of the volume %s"),
			   share->target);
	if (!backend_check_volume(share, G_FILE_TEST_IS_DIR, error) ||
	    !files_make_directory(share->source, error))
		return NULL;
	g_autofree char *target = g_strdup_printf(LAYOUT_TOP "/volumes/%zu", number);
	engine_bind(container->engine, share->source, target, false);
	return g_strdup_printf("bind %s/" LAYOUT_DATA " %s", target, share->target);
}

static bool add_shares(Container *container, const MachineSpec *spec, Job *job, GError **error)
{
	for (size_t i = 0; i < spec->share_count; i++) {
		const Share *share = &spec->shares[i];
		g_assert(!spec->builder || share->kind != SHARE_DIRECTORY);
		if (share->kind == SHARE_GONE)
			return error_set(
				error, ERROR_UNSUPPORTED,
				_("%s is gone, and a container cannot keep it from being made"),
				share->source);
		/* An engine refuses two mounts in one place, of which the last would cover the
		 * other. */
		if (i + 1 < spec->share_count && g_str_equal(share->target, share[1].target))
			continue;
		g_autofree char *mount =
			share->kind == SHARE_DIRECTORY ? add_directory(container, share, error)
			: share->kind == SHARE_VOLUME
				? add_volume(container, share, i, job, error)
				: g_strdup_printf("tmpfs size=%" PRIu64 " %s",
						  share->size ? share->size : spec->memory / 2,
						  share->target);
		if (!mount)
			return false;
		fields_add(&container->base.boot, "mount", mount);
	}
	return true;
}

static bool accept_channel(Container *container, int listener, Job *job, GError **error)
{
	struct pollfd fds[] = { { listener, POLLIN },
				{ container->engine->output_fd, POLLIN },
				{ job_cancel_fd(job), POLLIN } };
	TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), START_TIMEOUT_MS));
	if (!job_check(job, error))
		return false;
	if (!fds[0].revents) {
		g_autofree char *log = engine_log(container->engine);
		return error_set(error, ERROR_FAILED, "%s", *log ? log : _("no answer"));
	}
	struct ucred peer;
	const int fd = container->base.channel_fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (fd < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) < 0)
		return error_set_errno(error, "accept");
	container->init = peer.pid;
	container->base.ended_fd = container->engine->output_fd;
	return true;
}

static bool launch(Container *container, const char *own, const char *mode, Job *job,
		   GError **error)
{
	g_autofree char *lock_path = g_build_filename(container->directory, LOCK, NULL);
	g_autofree char *note = g_build_filename(container->directory, NAME, NULL);
	auto_fd int lock = files_lock(lock_path, false, error);
	auto_fd int listener = lock < 0 ? -1 : socket_listen(own, LAYOUT_CHANNEL, error);
	return listener >= 0 && files_create(note, container->engine->name, error) &&
	       engine_start(container->engine, (const char *const[]){ mode, NULL }, lock, job,
			    error) &&
	       accept_channel(container, listener, job, error);
}

static bool boot(Container *container, const MachineSpec *spec, Job *job, GError **error)
{
	g_autofree char *own = g_build_filename(spec->directory, OWN, NULL);
	if (MAX(spec->uid, spec->gid) >= LAYOUT_ID_COUNT)
		return error_set(
			error, ERROR_UNSUPPORTED,
			_("the image's user is %u:%u, and a container has only ids below %d"),
			spec->uid, spec->gid, LAYOUT_ID_COUNT);
	settle(spec->directory);
	if (!files_make_directory(own, error) || !write_filter(own, error) ||
	    !(container->engine = engine_new(own, error)))
		return false;
	engine_set_agent(container->engine, spec);
	engine_option(container->engine, "--memory=%" PRIu64, spec->memory);
	fields_add_number(&container->base.boot, "cpus", spec->cpus);
	/* Not every user may set this limit, so it is not asked for in vain. */
	if (spec->cpus < g_get_num_processors())
		engine_option(container->engine, "--cpus=%u", spec->cpus);
	engine_option(container->engine, "--hostname=%s", spec->name);
	if (spec->builder) {
		/* Without it, podman's filter keeps buildah from naming its hosts. */
		engine_option(container->engine, "--cap-add=SYS_ADMIN");
		fields_add(&container->base.boot, "mount", "bind " LAYOUT_FILES "/scratch /mnt");
	}
	return add_layers(container, spec, job, error) && add_shares(container, spec, job, error) &&
	       launch(container, own, spec->builder ? LAYOUT_BUILDER_MODE : LAYOUT_SANDBOX_MODE,
		      job, error);
}

/* Such as that it ignores the limits, which is all that it does about that. */
static void pass_on_complaints(const Container *container, Job *job)
{
	g_autofree char *log = engine_log(container->engine);
	if (*log)
		job_report(job, JOB_WARNING, "%s: %s", container->engine->program, log);
}

static Machine *container_start(const MachineSpec *spec, Job *job, GError **error)
{
	g_autofree char *files = g_build_filename(spec->directory, FILES, NULL);
	const bool is_new = access(files, F_OK) < 0;
	Container *container = g_new(Container, 1);
	*container = (Container){ { &container_backend, -1, -1 },
				  g_strdup(spec->directory),
				  .holds = g_array_new(FALSE, FALSE, sizeof(int)) };
	g_array_set_clear_func(container->holds, (GDestroyNotify)fd_clear);
	if (boot(container, spec, job, error)) {
		if (is_new)
			pass_on_complaints(container, job);
		return &container->base;
	}
	g_prefix_error(error, _("the container did not start: "));
	container_destroy(&container->base);
	return NULL;
}

static bool container_copy(const char *from, const char *to, Job *job, GError **error)
{
	g_autofree char *source = g_build_filename(from, FILES, NULL);
	g_autofree char *target = g_build_filename(to, FILES, NULL);
	return trees_copy(source, target, job, error);
}

static bool container_restore(const char *copy, const char *directory, GError **error)
{
	g_autofree char *source = g_build_filename(copy, FILES, NULL);
	g_autofree char *target = g_build_filename(directory, FILES, NULL);
	settle(directory);
	return access(source, F_OK) < 0 ||
	       (trees_remove(target, error) &&
		(rename(source, target) == 0 ||
		 error_set_errno(error, _("cannot restore %s"), target)));
}

bool container_remove_tree(const char *path, GError **error)
{
	settle(path);
	return trees_remove(path, error);
}

const Backend container_backend = {
	.name = "container",
	.writable = FILES,
	.start = container_start,
	.describe_end = container_describe_end,
	.usage = container_usage,
	.destroy = container_destroy,
	.copy = container_copy,
	.copy_volume = trees_copy,
	.restore = container_restore,
	.diagnose = checks_report,
};
