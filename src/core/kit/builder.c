#include "core/kit/builder.h"

enum {
	ORIGIN_ARGUMENT_LIMIT = 32,
};

Plan *plan_new_empty(void)
{
	Plan *plan = g_new0(Plan, 1);
	plan->arena = arena_new();
	return plan;
}

void builder_clear(Builder *builder)
{
	for (ClaimKind kind = 0; kind < CLAIM_KINDS; kind++)
		g_clear_pointer(&builder->claims[kind], g_hash_table_unref);
}

void builder_enter(Builder *builder, const Decoder *decoder, const char *const *values)
{
	const KitSource *source = &decoder->kit->source;

	builder->decoder = decoder;
	builder->values = values;
	builder->origin = (Origin){ source->handle, source->file, 1, 1 };
	builder->block = NULL;
	builder->order = BUILDER_DEFAULT_ORDER;
}

const char *builder_image_variable(const Builder *builder, const char *name)
{
	static const char *const usual[] = { "PATH=" PLAN_DEFAULT_PATH, "HOME=" PLAN_HOME, NULL };
	const char *value = g_environ_getenv((char **)builder->plan->context.image_env, name);

	return value || !builder->creating ? value : g_environ_getenv((char **)usual, name);
}

static const char *identity_variable(const PlanContext *context, const char *name)
{
	const char *const variables[][2] = {
		{ "WORKSPACE_DIR", context->workspace },
		{ "SANDBOX_NAME", context->sandbox_name },
		{ "SANDBOX_ID", context->sandbox_id },
		{ "IS_SANDBOX", "1" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		if (g_str_equal(variables[i][0], name))
			return variables[i][1];
	return NULL;
}

static const char *final_variable(const void *data, const char *name)
{
	const Builder *builder = data;
	const Plan *plan = builder->plan;
	GHashTable *exported = builder->claims[CLAIM_VARIABLE];
	const Claim *claim = exported ? g_hash_table_lookup(exported, name) : NULL;
	const char *value = identity_variable(&plan->context, name);

	if (!value)
		value = g_environ_getenv((char **)plan->context.overrides, name);
	if (!value && claim)
		value = plan->environment.items[claim->index].value;
	return value ? value : builder_image_variable(builder, name);
}

Expander builder_expander(const Builder *builder)
{
	return (Expander){ builder->decoder, builder->values, builder->creating,
			   builder->trial ? NULL : final_variable, builder };
}

static void collect_arguments(const YamlNode *node, GPtrArray **names)
{
	const Expansion *expansion = node->tag;

	LIST_EACH(child, node->children)
		collect_arguments(*child, names);
	if (!expansion || expansion->arguments.count == 0)
		return;
	if (!*names)
		*names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	LIST_EACH(arg, expansion->arguments)
		if ((*names)->len < ORIGIN_ARGUMENT_LIMIT && !g_ptr_array_find(*names, *arg, NULL))
			g_ptr_array_add(*names, (char *)*arg);
}

Origin builder_origin(const Builder *builder, const Place *place)
{
	Origin origin = builder->origin;
	g_autoptr(GPtrArray) names = NULL;

	while (!place->node)
		place = place->parent;
	origin.line = place->node->start.line;
	origin.column = place->node->start.column;
	if (!builder->trial && builder->decoder->kit->args.count > 0)
		collect_arguments(place->node, &names);
	if (names) {
		g_autofree char *joined = g_strjoinv(", ", (char **)names->pdata);
		origin.argument = arena_strdup(builder->plan->arena, joined);
	}
	return origin;
}

Claim *builder_claim(Builder *builder, ClaimKind kind, const char *key, size_t index,
		     const Origin *origin)
{
	if (!builder->claims[kind])
		builder->claims[kind] = g_hash_table_new(g_str_hash, g_str_equal);

	Claim *claim = g_hash_table_lookup(builder->claims[kind], key);
	if (claim)
		return claim;
	claim = arena_make(builder->plan->arena, Claim);
	*claim = (Claim){ index, builder->block, builder->inherited, *origin };
	g_hash_table_insert(builder->claims[kind], (char *)key, claim);
	return NULL;
}

void builder_conflict(const Builder *builder, const Place *place, const char *what,
		      const Origin *other)
{
	decoder_error(builder->decoder, place, _("%.200s conflicts with what %s:%u declares"), what,
		      other->file, other->line);
}

bool builder_repeats(const Builder *builder, const Place *place, const char *what,
		     const Claim *earlier)
{
	if (!earlier || !builder->block || earlier->block != builder->block)
		return false;
	decoder_error(builder->decoder, place, _("%.200s is already declared on line %u"), what,
		      earlier->origin.line);
	return true;
}
