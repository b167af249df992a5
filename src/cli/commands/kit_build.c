/* kit build. */
#include "cli/build_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/source/source.h"

static json_t *describe_build(const OciImage *image, json_t *network)
{
	json_t *layers = json_array();
	for (size_t i = 0; image && i < image->layers.count; i++)
		json_array_append_new(layers, oci_blob_json(&image->layers.items[i]));
	return json_pack("{ss? sO? so so}", "digest", image ? image->digest : NULL, "config",
			 image ? json_object_get(image->config, "config") : NULL, "layers", layers,
			 "network", network ? json_incref(network) : json_array());
}

static void print_build(const Kit *kit, const OciImage *image, const json_t *network)
{
	g_autoptr(Table) table = table_new(3);
	LIST_EACH(layer, image->layers) {
		g_autofree char *size = g_format_size(layer->size);
		table_add(table, _("Layer"), layer->digest, size);
	}
	for (size_t i = 0; i < json_array_size(network); i++) {
		const json_t *row = json_array_get(network, i);
		table_add(table, json_get_boolean(row, "allowed") ? _("Reached") : _("Blocked"),
			  json_get_string(row, "host"), json_get_string(row, "reason"));
	}
	table_print(table, 2);
	output_line(_("✓ Built kit %s"), kit->source.handle);
}

static bool run_build(Call *call, GError **error)
{
	Job *job = progress_job(call);
	const BuildOptions options = build_options_read(call);
	g_autoptr(Kit) kit = source_load(call->arg_count ? call->args[0] : ".", job, NULL, error);
	g_autoptr(OciImage) image = NULL;
	g_autoptr(json_t) network = NULL;
	if (!kit || !build_recipe(kit, &options, &image, &network, job, error))
		return false;

	g_autoptr(json_t) report = describe_build(image, network);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, report);
	else if (image)
		print_build(kit, image, network);
	else
		output_line(_("Kit %s has no recipe, so there is nothing to build."),
			    kit->source.handle);
	return true;
}

const Command kit_build_commands[] = {
	{
		.name = "build",
		.operands = "[KIT]",
		.summary = N_("Build a kit's recipe, in a sandbox"),
		.details = N_(
			"The result is cached, and \"create\" and \"kit push\" use it for as long "
			"as the kit's files and build arguments are the same."),
		.max_args = 1,
		.options = { build_options, output_options, progress_options },
		.run = run_build,
	},
	{ 0 },
};
