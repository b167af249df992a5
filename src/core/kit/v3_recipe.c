/* The forms of a v3 kit's Dockerfile, and what is staged in the guest. */
#include <string.h>

#include "base/bom.h"
#include "base/text.h"
#include "core/kit/shipped.h"
#include "core/kit/v3.h"

#define STAGE_DIRECTORY "/usr/share/sandbox/kit"

static bool is_blank(const char *rest)
{
	rest += strspn(rest, " \t\r");
	return *rest == '\n' || !*rest;
}

static bool is_syntax_line(const char *line)
{
	return *line == '#' && g_str_has_prefix(line + 1 + strspn(line + 1, " "), "syntax=");
}

static bool names_kit_builder(const char *text)
{
	return is_syntax_line(text) &&
	       g_strstr_len(text, text_next_line(text) - text, "docker/sandbox-kit");
}

/* From a second syntax line before the first instruction, or else all but the kit builder's. */
static const char *recipe_of_comment_form(Arena *arena, const char *text)
{
	for (const char *line = text_next_line(text); *line && (*line == '#' || is_blank(line));
	     line = text_next_line(line))
		if (is_syntax_line(line))
			return line;
	return names_kit_builder(text) ? arena_printf(arena, "#\n%s", text_next_line(text)) : text;
}

const char *v3_split_comment_form(Kit *kit)
{
	const char *text = kit->source.text + bom_length(kit->source.text);
	const char *line = text;
	g_autoptr(GString) yaml = g_string_new("\n");

	for (; *line && !(g_str_has_prefix(line, "# kit:") && is_blank(line + 6));
	     line = text_next_line(line))
		g_string_append_c(yaml, '\n');
	if (!*line || !g_utf8_validate(text, -1, NULL))
		return NULL;
	for (line = text_next_line(line);
	     *line == '#' && (is_blank(line + 1) || g_str_has_prefix(line, "#   "));
	     line = text_next_line(line))
		g_string_append_len(g_string_append_c(yaml, ' '), line + 1,
				    text_next_line(line) - line - 1);
	kit->recipe = recipe_of_comment_form(kit->arena, text);
	return arena_strdup(kit->arena, yaml->str);
}

static const char *recipe_path(const Kit *kit, const Place *dockerfile)
{
	return place_is_filled(dockerfile) ? dockerfile->node->text : kit->source.recipe;
}

static void read_recipe(const Decoder *decoder, const Place *dockerfile, Kit *kit)
{
	const char *path = recipe_path(kit, dockerfile);

	if (path && path_escapes(path)) {
		decoder_error(decoder, dockerfile,
			      _("a Dockerfile's path is relative, and stays inside the kit"));
	} else if (path) {
		shipped_read_file(decoder, dockerfile, kit, path);
		const KitFile *file = shipped_find(kit, path);
		kit->recipe = file ? file->content : NULL;
	}
}

void v3_decode_recipe(const Decoder *decoder, Kit *kit)
{
	const Place root = { kit->root };
	const Place kind = place_get(&root, "kind"), build = place_get(&root, "build");
	const Place dockerfile = place_get(&root, "dockerfile"), members = place_get(&root, "kits");

	if (kit->source.published)
		return;

	/* In the comment form, the file can be its own companion. */
	const bool has_file = place_is_filled(&dockerfile) || (kit->source.recipe && !kit->recipe);
	const int recipes = place_is_filled(&build) + place_is_filled(&members) + has_file +
			    (kit->recipe != NULL);
	if (recipes > 1)
		decoder_error(decoder, &root,
			      _("a kit has only one of \"build\", \"kits\" and a Dockerfile"));
	else if (kit->kind == KIT_SET && !place_is_filled(&members))
		decoder_error(decoder, &kind, _("a set lists its members under \"kits\""));
	else if (kit->kind == KIT_WORKLOAD && recipes == 0 && !kit->source.builtin &&
		 !kit->source.entrypoint)
		decoder_error(decoder, &kind,
			      _("a workload needs a recipe; a kit without one is a mixin"));
	else if (place_is_filled(&build))
		kit->recipe = build.node->text;
	else if (has_file)
		read_recipe(decoder, &dockerfile, kit);
	if (kit->recipe && names_kit_builder(kit->recipe))
		decoder_error(decoder, &root,
			      _("the recipe's syntax line names the kit builder; only the "
				"descriptor's does"));
}

const char *v3_stage(Builder *builder, const Place *place, const char *name, const char *text)
{
	const KitSource *source = &builder->decoder->kit->source;

	if (builder->trial)
		return NULL;

	g_autofree char *stem = kit_stem(source->file);
	const PlanFile file = {
		.path = arena_printf(builder->plan->arena, STAGE_DIRECTORY "/%s/%s", stem, name),
		.content = text,
		.size = strlen(text),
		.mode = 0644,
		.stage = PLAN_FILE_BEFORE_INSTALL,
		.root_owned = true,
		.overwrite = true,
		.staged = true,
		.origin = builder->origin,
	};
	builder_add_file(builder, place, &file);
	return file.path;
}

static void describe_build(const Builder *builder, PlanLayer *layer)
{
	const Kit *kit = builder->decoder->kit;
	Arena *arena = builder->plan->arena;
	ARENA_LIST(const char *) args = { 0 }, secrets = { 0 };

	LIST_EACH(arg, kit->args) {
		const char *value = arg->build_arg ? expand_build_value(kit, arg) : NULL;
		if (value)
			*arena_append(arena, &args) =
				arena_printf(arena, "%s=%s", arg->build_arg, value);
		if (arg->build_secret)
			*arena_append(arena, &secrets) = arg->build_secret;
	}
	*arena_append(arena, &args) = NULL;
	*arena_append(arena, &secrets) = NULL;

	g_autofree char *directory =
		kit->source.location ? g_path_get_dirname(kit->source.location) : NULL;
	layer->kind = PLAN_LAYER_RECIPE;
	layer->recipe = kit->recipe;
	layer->context = arena_strdup(arena, directory);
	layer->build_args = *args.items ? args.items : NULL;
	layer->build_secrets = *secrets.items ? secrets.items : NULL;
}

void v3_declare_recipe(Builder *builder)
{
	Plan *plan = builder->plan;
	const Kit *kit = builder->decoder->kit;
	const Place root = { kit->root };
	const Place dockerfile = place_get(&root, "dockerfile");
	PlanLayer layer = { PLAN_LAYER_BUILTIN, kit->source.handle, kit->kind == KIT_WORKLOAD,
			    .origin = builder->origin };

	if (kit->source.published) {
		layer.kind = PLAN_LAYER_PUBLISHED;
		layer.image = kit->source.image;
		if (builder_select(builder, &root, FEATURE_PUBLISHED, true))
			*arena_append(plan->arena, &plan->layers) = layer;
		return;
	}
	if (kit->recipe)
		describe_build(builder, &layer);
	if (kit->source.builtin
		    ? kit->recipe || layer.base
		    : kit->recipe && builder_select(builder, &root, FEATURE_RECIPE, true))
		*arena_append(plan->arena, &plan->layers) = layer;
	if (!kit->recipe && recipe_path(kit, &dockerfile))
		builder_skip(builder, &dockerfile, "dockerfile", true,
			     _("the recipe %.200s is missing"), recipe_path(kit, &dockerfile));
	v3_stage(builder, &root, "kit.yaml", kit->source.text);
	if (kit->recipe)
		v3_stage(builder, &root, "kit.dockerfile", kit->recipe);
}
