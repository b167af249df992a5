#include "core/sandbox/root.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "core/image/image.h"
#include "core/sandbox/assets.h"
#include "core/source/blob.h"

#define MIXIN_PREFIX "mixin-"

/* The layers that a stack gives. A kernel's modules are below them. */
static char **disks_of(const Sandbox *sandbox)
{
	return sandbox->layers + (sandbox->kernel != NULL);
}

void root_describe(Sandbox *sandbox, const Plan *plan, const Stack *stack,
		   const StackOptions *options)
{
	g_free(sandbox->kernel);
	g_strfreev(sandbox->layers);
	json_decref(sandbox->image);
	const bool boots = backend_find(sandbox->backend, NULL)->own_kernel;
	sandbox->kernel = boots ? g_build_filename(sandbox->directory, "kernel", NULL) : NULL;
	sandbox->layers = g_new0(char *, stack->disks->len + 2);
	if (boots)
		sandbox->layers[0] = g_build_filename(sandbox->kernel, KERNEL_MODULES_LAYER, NULL);
	char **disks = disks_of(sandbox);
	disks[0] = g_build_filename(sandbox->directory, "workload.sqfs", NULL);
	/* Named after the cache's name, which follows the content, so that a change can tell. */
	for (unsigned i = 1; i < stack->disks->len; i++) {
		g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256,
									stack->disks->pdata[i], -1);
		disks[i] = g_strdup_printf("%s/" MIXIN_PREFIX "%.16s.sqfs", sandbox->directory,
					   digest);
	}

	const bool builtin = plan_find_kit(plan, plan->workload)->builtin;
	sandbox->image =
		json_pack("{sO so sb sb sb}", "config", stack->config, "template",
			  json_text(options->template), "builder", options->builder != NULL,
			  "launchThroughBash", stack->has_bash && !builtin, "lacksCaBundle",
			  !stack->has_ca_bundle);
	json_object_set_new(sandbox->image, "workspace", json_text(stack->workspace));
	json_object_set_new(sandbox->image, "digest", json_text(stack->digest));
	json_object_set_new(sandbox->image, "uid", json_integer(stack->uid));
	json_object_set_new(sandbox->image, "gid", json_integer(stack->gid));
}

/* The workload's disk, and in *@kernel the kernel if the sandbox boots one. */
static char *ensure(const Sandbox *sandbox, const Stack *stack, char **kernel, Job *job,
		    GError **error)
{
	if (sandbox->kernel && !(*kernel = image_kernel_ensure(job, error)))
		return NULL;
	return stack_disk(stack, 0, job, error);
}

bool root_ensure(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error)
{
	g_autofree char *kernel = NULL;
	g_autofree char *base = ensure(sandbox, stack, &kernel, job, error);
	return base != NULL;
}

static bool link_kernel(const char *kernel, const Sandbox *sandbox, Job *job, GError **error)
{
	static const char *const names[] = { KERNEL_FILE, KERNEL_BOOT_MODULES,
					     KERNEL_MODULES_LAYER };
	if (!kernel)
		return files_make_directory(sandbox->directory, error);
	if (!files_make_directory(sandbox->kernel, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *source = g_build_filename(kernel, names[i], NULL);
		g_autofree char *target = g_build_filename(sandbox->kernel, names[i], NULL);
		if (!assets_link(source, target, job, error))
			return false;
	}
	return true;
}

static bool link_layer(const char *disk, const char *layer, Job *job, GError **error)
{
	return access(layer, F_OK) == 0 || assets_link(disk, layer, job, error);
}

bool root_link_mixins(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error)
{
	for (unsigned i = 1; i < stack->disks->len; i++)
		if (!link_layer(stack->disks->pdata[i], disks_of(sandbox)[i], job, error))
			return false;
	return true;
}

bool root_link(const Sandbox *sandbox, const Stack *stack, Job *job, GError **error)
{
	g_autofree char *kernel = NULL;
	g_autofree char *base = ensure(sandbox, stack, &kernel, job, error);
	return base && link_kernel(kernel, sandbox, job, error) &&
	       link_layer(base, *disks_of(sandbox), job, error) &&
	       root_link_mixins(sandbox, stack, job, error);
}

bool root_link_same(const Sandbox *source, const Sandbox *copy, Job *job, GError **error)
{
	bool linked = link_kernel(source->kernel, copy, job, error);
	for (size_t i = 0; linked && source->layers[i]; i++)
		linked = link_layer(source->layers[i], copy->layers[i], job, error);
	return linked;
}

void root_drop_unused(const Sandbox *sandbox)
{
	g_auto(GStrv) names = files_list(sandbox->directory);
	for (char **name = names; *name && *sandbox->layers; name++) {
		g_autofree char *path = g_build_filename(sandbox->directory, *name, NULL);
		if (g_str_has_prefix(*name, MIXIN_PREFIX) &&
		    !g_strv_contains((const char *const *)sandbox->layers, path))
			unlink(path);
	}
}

char *root_digest(const Sandbox *sandbox)
{
	const char *digest = json_get_string(sandbox->image, "digest");
	if (digest || !sandbox->layers[0])
		return g_strdup(digest ? digest : "");
	/* A squashfs starts with its size and the places of its tables. */
	char start[4096];
	auto_fd int fd = open(disks_of(sandbox)[0], O_RDONLY | O_CLOEXEC);
	const ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
	return size > 0 ? digest_of(start, (size_t)size) : g_strdup("");
}

const char *root_template(const Sandbox *sandbox)
{
	return json_get_string(sandbox->image, "template");
}

static const json_t *config_of(const Sandbox *sandbox)
{
	return json_object_get(sandbox->image, "config");
}

const char *root_user(const Sandbox *sandbox)
{
	const char *user = json_get_string(config_of(sandbox), "User");
	return user && *user ? user : "agent";
}

uint32_t root_uid(const Sandbox *sandbox)
{
	return (uint32_t)json_integer_value(json_object_get(sandbox->image, "uid"));
}

uint32_t root_gid(const Sandbox *sandbox)
{
	return (uint32_t)json_integer_value(json_object_get(sandbox->image, "gid"));
}

const char *root_directory(const Sandbox *sandbox)
{
	const char *directory = json_get_string(config_of(sandbox), "WorkingDir");
	return directory && *directory == '/' ? directory : PLAN_DEFAULT_WORKSPACE;
}

const char *root_workspace(const Sandbox *sandbox)
{
	return json_get_string(sandbox->image, "workspace");
}

char **root_variables(const Sandbox *sandbox)
{
	return json_to_strv(json_object_get(config_of(sandbox), "Env"));
}

const char *root_label(const Sandbox *sandbox, const char *name)
{
	return json_get_string(json_object_get(config_of(sandbox), "Labels"), name);
}

bool root_is_builder(const Sandbox *sandbox)
{
	return json_get_boolean(sandbox->image, "builder");
}

bool root_lacks_ca_bundle(const Sandbox *sandbox)
{
	return json_get_boolean(sandbox->image, "lacksCaBundle");
}

char **root_launch(const Sandbox *sandbox, char **argv)
{
	if (!argv || !json_get_boolean(sandbox->image, "launchThroughBash"))
		return argv;
	g_auto(GStrv) taken = argv;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add_many(words, "/bin/bash", "-c", "exec -- \"$@\"", "bash", NULL);
	g_strv_builder_addv(words, (const char **)taken);
	return g_strv_builder_end(words);
}
