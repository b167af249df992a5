/* The "sandbox" block of a v1 or v2 workload: its image, launch and resources. */
#include <string.h>

#include "core/kit/v2.h"

typedef struct {
	const char *image;
	Place build, entrypoint, command, filename, resources;
	const char *const *run, *const *arguments, *const *terminal_arguments;
} Block;

typedef struct {
	PlanResources resources;
	const char *memory;
	unsigned megabytes;
} Resources;

/* The name is also written into Dockerfiles, where it must stay one word. */
static const char *check_image(const char *text)
{
	return strpbrk(text, " \t\r\n\\") ? N_("this is not the name of an image") : NULL;
}

static const Field block_fields[] = {
	{ "image", FIELD_TEXT, offsetof(Block, image), .check = check_image },
	{ "build", FIELD_MAP, offsetof(Block, build) },
	{ "entrypoint", FIELD_ANY, offsetof(Block, entrypoint) },
	{ "resources", FIELD_MAP, offsetof(Block, resources) },
	{ "command", FIELD_ANY, offsetof(Block, command), .only = "2",
	  .instead = "entrypoint.args" },
	{ "aiFilename", FIELD_ANY, offsetof(Block, filename), .only = "1",
	  .instead = "agentInstructions.filename", .early = true },
	{ "persistence", FIELD_TEXT, FIELD_UNUSED, .only = "1" },
	{ 0 },
};

static const Field build_fields[] = {
	{ "context", FIELD_TEXT, FIELD_UNUSED },
	{ "dockerfile", FIELD_TEXT, FIELD_UNUSED },
	{ "args", FIELD_MAP, FIELD_UNUSED },
	{ "target", FIELD_TEXT, FIELD_UNUSED },
	{ "platforms", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ 0 },
};

static const Field entrypoint_fields[] = {
	{ "run", FIELD_TEXT_LIST, offsetof(Block, run) },
	{ "args", FIELD_TEXT_LIST, offsetof(Block, arguments) },
	{ "ttyArgs", FIELD_TEXT_LIST, offsetof(Block, terminal_arguments) },
	{ "pipeMode", FIELD_TEXT, FIELD_UNUSED },
	{ 0 },
};

static const Field command_fields[] = {
	{ "default", FIELD_TEXT_LIST, offsetof(Block, arguments) },
	{ "interactive", FIELD_TEXT_LIST, offsetof(Block, terminal_arguments) },
	{ 0 },
};

static const Field resource_fields[] = {
	{ "cpu", FIELD_NUMBER, offsetof(Resources, resources.cpu) },
	{ "gpu", FIELD_TEXT, offsetof(Resources, resources.gpu) },
	{ "memory", FIELD_TEXT, offsetof(Resources, memory), .check = check_size, .only = "2",
	  .instead = "memoryMB" },
	{ "memoryMB", FIELD_UNSIGNED, offsetof(Resources, megabytes), .max = INT32_MAX, .only = "1",
	  .instead = "memory", .early = true },
	{ 0 },
};

static void decode_launch(const Decoder *decoder, Block *block)
{
	const Field list = { .type = FIELD_TEXT_LIST };
	const bool v2 = decoder_version(decoder) == 2;
	Decoder tolerant = *decoder;

	if (place_is_given(&block->entrypoint) &&
	    (block->entrypoint.node->kind == YAML_MAP || !v2)) {
		if (v2)
			decoder_concede(
				decoder, &block->entrypoint,
				_("this is an early form that sbx no longer reads; write \"run\" "
				  "as the entrypoint itself, and \"args\" as \"command\""));
		decode_fields(decoder, &block->entrypoint, entrypoint_fields, block);
	} else if (place_is_given(&block->entrypoint)) {
		decode_value(decoder, &block->entrypoint, &list, &block->run);
	}
	tolerant.tolerant = true;
	if (place_is_given(&block->command) && block->command.node->kind == YAML_MAP)
		decode_fields(&tolerant, &block->command, command_fields, block);
	else if (place_is_given(&block->command))
		decode_value(decoder, &block->command, &list, &block->arguments);
}

/* A kit's launch replaces that of the kit it extends; a command alone keeps only the program. */
static void declare_launch(Builder *builder, const Block *block)
{
	const bool has_run = block->run && *block->run;

	if (!has_run && !block->arguments && !block->terminal_arguments)
		return;
	builder->launch = (BuilderLaunch){
		.declared = true,
		.entrypoint = has_run ? block->run : builder->launch.entrypoint,
		.program_only = !has_run && builder->decoder->kit->parts.count > 0 &&
				builder->decoder->kit->parts.items->role == KIT_PART_PARENT,
		.command = block->arguments,
		.terminal_command = block->terminal_arguments,
	};
}

static void declare_resources(Builder *builder, const Place *place)
{
	const Place gpu = place_get(place, "gpu");
	Resources decoded = { 0 };

	if (!place->node || !decode_fields(builder->decoder, place, resource_fields, &decoded))
		return;
	decoded.resources.memory =
		(decoded.memory ? size_value(decoded.memory) >> 20 : decoded.megabytes) << 20;
	if (place_is_filled(&gpu) && !builder_select(builder, &gpu, FEATURE_GPU, true))
		return;
	if (builder_select(builder, place, FEATURE_RESOURCES, false))
		builder_add_resources(builder, place, &decoded.resources);
}

void v2_declare_sandbox(Builder *builder, const Place *place, V2Spec *spec)
{
	const Decoder *decoder = builder->decoder;
	const Place image = place_get(place, "image"), parent = place_get(place->parent, "extends");
	Plan *plan = builder->plan;
	Block block = { 0 };

	if (decoder->kit->kind == KIT_MIXIN) {
		if (place->node)
			decoder_error(
				decoder, place,
				_("a mixin cannot have this block; only \"kind: sandbox\" can"));
		return;
	}
	decode_fields(decoder, place, block_fields, &block);
	decode_launch(decoder, &block);
	declare_launch(builder, &block);
	declare_resources(builder, &block.resources);
	if (block.filename.node)
		spec->filename = block.filename;
	if (block.build.node && decode_fields(decoder, &block.build, build_fields, NULL))
		decoder_warn(decoder, &block.build,
			     _("\"build\" is not used; the sandbox runs \"image\""));
	if (!place_is_filled(&image) && !place_is_filled(&parent))
		decoder_error(decoder, &image, _("a sandbox kit needs an image, or \"extends\""));
	if (!block.image || !*block.image || !builder_select(builder, &image, FEATURE_IMAGE, true))
		return;

	/* The layers so far are those of the kits that this one extends. */
	memset(&plan->layers, 0, sizeof(plan->layers));
	*arena_append(plan->arena, &plan->layers) =
		(PlanLayer){ PLAN_LAYER_IMAGE, builder->origin.kit, true, block.image,
			     .origin = builder_origin(builder, &image) };
}
