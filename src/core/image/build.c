#include "core/image/build.h"

#include <fcntl.h>

#include "base/files.h"
#include "core/image/builder.h"
#include "core/image/inflater.h"
#include "core/image/packages.h"
#include "core/image/tar.h"
#include "core/image/unpack.h"

void built_image_free(BuiltImage *image)
{
	for (size_t i = 0; i < image->layer_count; i++) {
		g_free(image->layers[i].path);
		g_free(image->layers[i].media_type);
		g_free(image->layers[i].digest);
		g_free(image->layers[i].diff_id);
	}
	g_free(image->layers);
	json_decref(image->config);
	g_strfreev(image->provides);
	g_free(image);
}

static bool check_given(const Kit *kit, const char *const *pairs, GError **error)
{
	for (; pairs && *pairs; pairs++) {
		g_auto(GStrv) parts = g_strsplit(*pairs, "=", 2);
		if (g_strv_length(parts) != 2)
			return error_set(error, ERROR_INVALID, _("--build-arg takes NAME=VALUE"));
		const KitArg *arg = kit_find_arg(kit, parts[0]);
		if (!arg || !arg->build_arg)
			return error_set(error, ERROR_INVALID,
					 _("it has no build argument \"%s\"; use the kit's name "
					   "for one, not the recipe's"),
					 parts[0]);
		if (g_environ_getenv((char **)pairs + 1, parts[0]))
			return error_set(error, ERROR_INVALID, _("--build-arg gives \"%s\" twice"),
					 parts[0]);
	}
	return true;
}

bool build_check_arguments(const Kit *kit, const char *const *pairs, GError **error)
{
	bool valid = check_given(kit, pairs, error);
	LIST_EACH(arg, kit->args) {
		if (!valid || !arg->build_arg || kit->source.published)
			continue;
		/* The check speaks for create, where a build argument takes no value. */
		KitArg answerable = *arg;
		answerable.build_arg = NULL;
		const char *value = g_environ_getenv((char **)pairs, arg->name);
		valid = kit_arg_check(&answerable, value, NULL, error) == KIT_ARG_VALID;
	}
	if (!valid)
		g_prefix_error(error, _("cannot build kit \"%s\": "), kit->source.handle);
	return valid;
}

/* Plans @kit alone, with the build arguments of @options. */
static Plan *plan_alone(const Kit *kit, const BuildOptions *options, GError **error)
{
	KitSource source = kit->source;
	if (options && options->arguments && *options->arguments)
		source.build_args = options->arguments;
	Kit *decoded = build_check_arguments(kit, source.build_args, error)
			       ? kit_decode(&source, NULL, error)
			       : NULL;
	if (!decoded)
		return NULL;
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_ptr_array_add(kits, decoded);
	return plan_new(kits, NULL, PLAN_PREVIEW, error);
}

bool build_recipe(const Kit *kit, const BuildOptions *options, OciImage **image, json_t **network,
		  Job *job, GError **error)
{
	*image = NULL;
	g_autoptr(Plan) plan = plan_alone(kit, options, error);
	if (!plan)
		return false;
	LIST_EACH(layer, plan->layers)
		if (layer->kind == PLAN_LAYER_RECIPE && g_str_equal(layer->kit, kit->source.handle))
			return (*image = builder_ensure(layer, options, network, job, error));
	return true;
}

typedef struct {
	BlobWriter *blob;
	GError *error;
} Output;

static la_ssize_t take_compressed(TarWriter *gzip, void *data, const void *bytes, size_t size)
{
	Output *output = data;
	return !output->error && blob_writer_write(output->blob, bytes, size, &output->error)
		       ? (la_ssize_t)size
		       : -1;
}

/* zlib's output is the same on every CPU, which keeps a published kit's digest the same. */
static bool compress_into(Output *output, Inflater *layer, Job *job, GError **error)
{
	g_autoptr(TarWriter) gzip = archive_write_new();
	g_autoptr(TarHeader) header = tar_header_new("layer", AE_IFREG);
	archive_write_set_format_raw(gzip);
	archive_write_add_filter_gzip(gzip);
	archive_write_set_filter_option(gzip, "gzip", "timestamp", NULL);
	archive_write_set_bytes_per_block(gzip, 0);
	archive_write_open(gzip, output, NULL, take_compressed, NULL);
	archive_write_header(gzip, header);

	const void *bytes = NULL;
	ssize_t count = 1;
	while (!output->error && count > 0) {
		count = job_check(job, error) ? inflater_read(layer, &bytes, error) : -1;
		if (count > 0)
			archive_write_data(gzip, bytes, (size_t)count);
	}
	archive_write_close(gzip);
	if (count >= 0 && output->error)
		g_propagate_error(error, g_error_copy(output->error));
	return count == 0 && !output->error;
}

static bool add_compressed(BuiltImage *built, const OciBlob *layer, Job *job, GError **error)
{
	g_autofree char *path = blob_path(layer->digest);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_set_errno(error, _("cannot read %s"), path);
	g_autoptr(Inflater) inflater = inflater_new(fd);
	g_autoptr(BlobWriter) blob = blob_writer_new(error);
	Output output = { blob };
	const bool compressed = blob && compress_into(&output, inflater, job, error);
	g_clear_error(&output.error);
	if (!compressed)
		return false;

	const uint64_t size = blob_writer_size(blob);
	char *digest = blob_writer_commit(blob, NULL, error);
	if (digest)
		built->layers[built->layer_count++] =
			(BuiltLayer){ blob_path(digest), g_strdup(OCI_TYPE_LAYER_GZIP), digest,
				      g_strdup(layer->diff_id), size };
	return digest;
}

static char **find_provides(const Kit *kit, const OciImage *image, Job *job, GError **error)
{
	/* Unpacking also proves that the layers are sound, before anyone publishes them. */
	g_autofree char *disk = unpack_image(image, kit->source.handle, job, error);
	g_autoptr(Rootfs) root = disk ? rootfs_open(disk, error) : NULL;
	if (!root)
		return NULL;
	return kit->kind == KIT_WORKLOAD ? packages_list(root) : g_new0(char *, 1);
}

BuiltImage *build_kit(const Kit *kit, const BuildOptions *options, Job *job, GError **error)
{
	g_autoptr(OciImage) image = NULL;
	if (!build_recipe(kit, options, &image, NULL, job, error))
		return NULL;
	g_autoptr(BuiltImage) built = g_new0(BuiltImage, 1);
	if (!image) {
		built->config =
			json_pack("{ss ss s{} s{ss s[]}}", "architecture", "amd64", "os", "linux",
				  "config", "rootfs", "type", "layers", "diff_ids");
		built->provides = g_new0(char *, 1);
		return g_steal_pointer(&built);
	}
	built->config = json_deep_copy(image->config);
	built->layers = g_new0(BuiltLayer, image->layers.count);
	if (!(built->provides = find_provides(kit, image, job, error)))
		return NULL;
	LIST_EACH(layer, image->layers)
		if (!add_compressed(built, layer, job, error))
			return NULL;
	return g_steal_pointer(&built);
}
