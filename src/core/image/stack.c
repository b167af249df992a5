#include "core/image/stack.h"

#include "backend/channel/protocol.h"
#include "base/files.h"
#include "core/image/archive.h"
#include "core/image/builder.h"
#include "core/image/collision.h"
#include "core/image/contract.h"
#include "core/image/image.h"
#include "core/image/launch_config.h"
#include "core/image/ledger.h"
#include "core/image/templates.h"
#include "core/image/unpack.h"
#include "core/source/cache.h"

enum {
	FILE_LIMIT = 16 << 20,
};

/* One kit's share of a stack. */
typedef struct {
	char *disk; /* NULL if it has no files, or is the built-in shell */
	json_t *config;
	char *digest; /* NULL unless it is an OCI image */
} Part;

static void part_clear(Part *part)
{
	g_free(part->disk);
	g_free(part->digest);
	json_decref(part->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Part, part_clear)

void stack_free(Stack *stack)
{
	g_ptr_array_unref(stack->disks);
	json_decref(stack->config);
	g_strfreev(stack->variables);
	g_free(stack->workspace);
	g_free(stack->digest);
	g_strfreev(stack->entrypoint);
	g_strfreev(stack->command);
	fd_clear(&stack->hold);
	g_free(stack);
}

char *stack_disk(const Stack *stack, unsigned index, Job *job, GError **error)
{
	const char *disk = stack->disks->pdata[index];
	return disk ? g_strdup(disk) : image_shell_ensure(stack->mixins, job, error);
}

/* Takes @image, which is NULL after a failure. */
static bool part_from_image(Part *part, OciImage *image, const char *name, bool base, Job *job,
			    GError **error)
{
	g_autoptr(OciImage) taken = image;
	if (!taken)
		return false;
	if (!taken->config)
		return error_set(error, ERROR_INVALID, _("%s is not a Linux image"), name);
	part->digest = g_strdup(taken->digest);
	part->config = json_deep_copy(json_object_get(taken->config, "config"));
	return (!base && taken->layers.count == 0) ||
	       (part->disk = unpack_image(taken, name, job, error));
}

/* A stored template goes before an image of the same name. */
static bool part_from_name(Part *part, const char *name, PullPolicy pull, Job *job, GError **error)
{
	g_autoptr(Template) stored = templates_find(name, NULL);
	if (!stored)
		return part_from_image(part, oci_image_resolve(name, pull, job, error), name, true,
				       job, error);
	part->disk = g_strdup(stored->disk);
	part->config = json_deep_copy(stored->config);
	return true;
}

static bool part_load(Part *part, const PlanLayer *layer, const StackOptions *options, Job *job,
		      GError **error)
{
	if (layer->base && options->builder) {
		part->disk = g_strdup(options->builder);
		return true;
	}
	if (layer->base && (options->template || layer->kind == PLAN_LAYER_IMAGE))
		return part_from_name(part, options->template ? options->template : layer->image,
				      options->pull, job, error);
	if (layer->kind == PLAN_LAYER_BUILTIN)
		return true;
	OciImage *image =
		layer->kind == PLAN_LAYER_RECIPE
			? builder_ensure(layer, &(BuildOptions){ .backend = options->backend },
					 NULL, job, error)
			: oci_image_resolve(layer->image, options->pull, job, error);
	return part_from_image(part, image, layer->kit, layer->base, job, error);
}

static Rootfs *open_disk(const Stack *stack, unsigned index, Job *job, GError **error)
{
	g_autofree char *disk = stack_disk(stack, index, job, error);
	return disk ? rootfs_open(disk, error) : NULL;
}

static bool add_base(Stack *stack, Part *part, bool sbx, GError **error)
{
	json_object_update(stack->config, part->config);
	stack->digest = g_steal_pointer(&part->digest);
	g_ptr_array_add(stack->disks, g_strdup(part->disk));
	if (!part->disk)
		return true;
	g_autoptr(Rootfs) root = rootfs_open(part->disk, error);
	if (!root)
		return false;
	g_autofree char *bundle = rootfs_read(root, GUEST_CA_BUNDLE, FILE_LIMIT);
	stack->has_ca_bundle = bundle != NULL;
	stack->has_bash = rootfs_may_run(root, "/bin/bash", 0, 0);
	const char *user = json_get_string(stack->config, "User");
	contract_find_ids(root, user, &stack->uid, &stack->gid);
	if (!sbx)
		return true;
	if (!contract_check(root, user, error))
		return false;
	stack->workspace =
		contract_workspace(root, user, json_get_string(stack->config, "WorkingDir"));
	return true;
}

/* The image says how a workload starts, but a template does not replace a published kit's word. */
static bool choose_launch(Stack *stack, const PlanLayer *layer, bool template, GError **error)
{
	if (layer->kind == PLAN_LAYER_BUILTIN) {
		stack->entrypoint = stack->has_bash ? NULL : g_strsplit("sh -l", " ", -1);
		return true;
	}
	if (layer->kind == PLAN_LAYER_PUBLISHED && template)
		return true;
	stack->entrypoint = json_to_strv(json_object_get(stack->config, "Entrypoint"));
	stack->command = json_to_strv(json_object_get(stack->config, "Cmd"));
	return layer->kind == PLAN_LAYER_IMAGE || *stack->entrypoint || *stack->command ||
	       error_set(error, ERROR_INVALID,
			 _("the image of a workload needs ENTRYPOINT or CMD"));
}

/* The disks so far, opened once a mixin needs them, and the kit of each. */
typedef struct {
	GPtrArray *roots, *owners;
} Below;

static bool open_disks(const Stack *stack, GPtrArray *roots, Job *job, GError **error)
{
	while (roots->len < stack->disks->len) {
		Rootfs *root = open_disk(stack, roots->len, job, error);
		if (!root)
			return false;
		g_ptr_array_add(roots, root);
	}
	return true;
}

static bool add_mixin(Stack *stack, Part *part, const char *kit, const Below *below, Job *job,
		      GError **error)
{
	if (!config_add_mixin(stack->config, part->config, error))
		return false;
	if (!part->disk)
		return true;
	g_ptr_array_add(stack->disks, g_steal_pointer(&part->disk));
	if (!open_disks(stack, below->roots, job, error))
		return false;

	const unsigned top = below->roots->len - 1;
	Rootfs *upper = below->roots->pdata[top];
	const char *workload = below->owners->pdata[0];
	g_autoptr(GString) remarks = g_string_new(NULL);
	bool fits =
		collision_check_workload(upper, below->roots->pdata[0], workload, remarks, error);
	for (unsigned i = 1; fits && i < top; i++)
		fits = collision_check(upper, below->roots->pdata[i], below->owners->pdata[i],
				       error);
	if (fits && remarks->len > 0)
		job_report(job, JOB_WARNING, _("kit \"%s\" changes files of kit \"%s\":%s"), kit,
			   workload, remarks->str);
	return fits;
}

static bool add_ledgers(Stack *stack, const GPtrArray *roots, Job *job, GError **error)
{
	g_autoptr(GBytes) layer = ledger_join(roots, error);
	const size_t size = layer ? g_bytes_get_size(layer) : 0;
	if (size == 0)
		return layer != NULL;
	g_autofree char *digest = blob_add(g_bytes_get_data(layer, NULL), size, error);
	g_autoptr(OciImage) image = digest ? image_of_layer(digest, size, NULL, error) : NULL;
	char *disk = image ? unpack_image(image, _("the kits' packages and accounts"), job, error)
			   : NULL;
	if (disk)
		g_ptr_array_add(stack->disks, disk);
	return disk != NULL;
}

Stack *stack_new(const Plan *plan, const StackOptions *options, Job *job, GError **error)
{
	g_autoptr(Stack) stack = g_new(Stack, 1);
	*stack = (Stack){ g_ptr_array_new_with_free_func(g_free),
			  json_object(),
			  .uid = GUEST_AGENT_ID,
			  .gid = GUEST_AGENT_ID,
			  .has_bash = true,
			  .has_ca_bundle = true,
			  .mixins = mixins_of(plan),
			  .hold = cache_hold(NULL) };
	g_autoptr(GPtrArray) owners = g_ptr_array_new();
	g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func((GDestroyNotify)rootfs_free);
	const Below below = { roots, owners };

	LIST_EACH(layer, plan->layers) {
		g_auto(Part) part = { 0 };
		if (!part_load(&part, layer, options, job, error))
			return NULL;
		if (layer->base ? !add_base(stack, &part, plan->sbx.granted && !options->template,
					    error) ||
					  !choose_launch(stack, layer, options->template, error)
				: !add_mixin(stack, &part, layer->kit, &below, job, error)) {
			g_prefix_error(error, _("kit \"%s\": "), layer->kit);
			return NULL;
		}
		if (owners->len < stack->disks->len)
			g_ptr_array_add(owners, (char *)layer->kit);
	}
	if (roots->len > 0 && !add_ledgers(stack, roots, job, error))
		return NULL;
	stack->variables = json_to_strv(json_object_get(stack->config, "Env"));
	return g_steal_pointer(&stack);
}
