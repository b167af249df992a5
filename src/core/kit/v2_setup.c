/* The hooks and files of a v1 or v2 kit. */
#include <string.h>

#include "core/kit/v2.h"

#define HOME_TREE "files/home/"
#define WORKSPACE_TREE "files/workspace/"

typedef struct {
	PlanFile file;
	const char *mode;
	bool only_if_missing;
} File;

static const Field install_fields[] = {
	{ "command", FIELD_TEXT, FIELD_UNUSED, .required = true },
	{ "user", FIELD_TEXT, offsetof(PlanHook, user) },
	{ "description", FIELD_TEXT, offsetof(PlanHook, description) },
	{ 0 },
};

static const Field startup_fields[] = {
	{ "command", FIELD_TEXT_LIST, FIELD_UNUSED, .required = true },
	{ "user", FIELD_TEXT, offsetof(PlanHook, user) },
	{ "background", FIELD_FLAG, offsetof(PlanHook, background) },
	{ "description", FIELD_TEXT, offsetof(PlanHook, description) },
	{ 0 },
};

static const Field file_fields[] = {
	{ "path", FIELD_TEXT, offsetof(File, file.path), .required = true,
	  .check = check_file_path },
	{ "content", FIELD_TEXT, offsetof(File, file.content) },
	{ "mode", FIELD_TEXT, offsetof(File, mode), .check = check_mode },
	{ "onlyIfMissing", FIELD_FLAG, offsetof(File, only_if_missing) },
	{ "description", FIELD_TEXT, offsetof(File, file.description) },
	{ 0 },
};

static void declare_hook(Builder *builder, const Place *place, bool startup)
{
	const Place command = place_get(place, "command");
	PlanHook hook = { .runtime_network = !startup, .path = startup ? PLAN_SYSTEM_PATH : NULL };

	if (!decode_fields(builder->decoder, place, startup ? startup_fields : install_fields,
			   &hook))
		return;
	hook.argv = decode_command(builder->decoder, &command);
	if (!hook.user || !*hook.user)
		hook.user = startup ? "1000" : "0";
	if (hook.argv)
		builder_add_hook(builder, place,
				 startup ? &builder->plan->startup : &builder->plan->install,
				 &hook);
}

static const char *workspace_of(const Builder *builder)
{
	const char *known = builder->plan->context.workspace;

	if (known)
		return known;
	return builder->creating ? PLAN_DEFAULT_WORKSPACE : PLAN_WORKDIR;
}

static void declare_file(Builder *builder, const Place *place)
{
	File decoded = { { .content = "", .stage = PLAN_FILE_AFTER_INSTALL, .every_start = true } };
	PlanFile *file = &decoded.file;

	if (!decode_fields(builder->decoder, place, file_fields, &decoded))
		return;
	if (strstr(file->content, PLAN_WORKDIR)) {
		g_auto(GStrv) pieces = g_strsplit(file->content, PLAN_WORKDIR, -1);
		g_autofree char *joined = g_strjoinv(workspace_of(builder), pieces);
		file->content = arena_strdup(builder->plan->arena, joined);
		file->names_workspace = true;
	}
	file->overwrite = !decoded.only_if_missing;
	builder_add_text_file(builder, place, file, decoded.mode);
}

static void declare_shipped(Builder *builder, Expander *expander, const KitFile *shipped)
{
	const Decoder *decoder = builder->decoder;
	const bool in_workspace = g_str_has_prefix(shipped->path, WORKSPACE_TREE);
	const Place root = { decoder->kit->root };
	Expansion expansion = { 0 };
	const YamlNode tagged = { .start = root.node->start, .tag = &expansion };
	const Place place = { &tagged, &root, shipped->path };

	if (!in_workspace && !g_str_has_prefix(shipped->path, HOME_TREE))
		return;

	const KitFile expanded = decoder_version(decoder) == 2
					 ? expand_file(expander, &place, shipped, &expansion)
					 : *shipped;
	const PlanFile file = {
		.path = arena_printf(
			decoder->arena, "%s/%s", in_workspace ? workspace_of(builder) : PLAN_HOME,
			shipped->path + strlen(in_workspace ? WORKSPACE_TREE : HOME_TREE)),
		.content = expanded.content,
		.size = expanded.size,
		.mode = shipped->mode,
		.stage = in_workspace ? PLAN_FILE_AFTER_INSTALL : PLAN_FILE_BEFORE_INSTALL,
		.overwrite = true,
		.every_start = in_workspace,
		.shipped = true,
		.in_workspace = in_workspace,
	};
	builder_add_file(builder, &place, &file);
}

void v2_declare_setup(Builder *builder, const V2Spec *spec)
{
	const Kit *kit = builder->decoder->kit;
	const Place root = { kit->root };
	Expander expander = builder_expander(builder);
	const size_t count = place_count(&spec->install) + place_count(&spec->startup) +
			     place_count(&spec->files) + kit->source.files.count;

	if (count == 0 || !builder_select(builder, &root, FEATURE_LIFECYCLE, true))
		return;
	PLACE_EACH(item, &spec->install)
		declare_hook(builder, &item, false);
	PLACE_EACH(item, &spec->startup)
		declare_hook(builder, &item, true);
	PLACE_EACH(item, &spec->files)
		declare_file(builder, &item);
	LIST_EACH(shipped, kit->source.files)
		declare_shipped(builder, &expander, shipped);
}
