#include "core/kit/builder.h"

#include <string.h>

#include "core/match/host.h"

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
	g_clear_pointer(&builder->files, g_hash_table_unref);
	g_clear_pointer(&builder->variables, g_hash_table_unref);
}

/* Claims @key for the item at @index. Returns the index of the first item that claimed it. */
static size_t claim(GHashTable **table, const char *key, size_t index)
{
	void *first = NULL;

	if (!*table)
		*table = g_hash_table_new(g_str_hash, g_str_equal);
	if (g_hash_table_lookup_extended(*table, key, NULL, &first))
		return GPOINTER_TO_SIZE(first);
	g_hash_table_insert(*table, (char *)key, GSIZE_TO_POINTER(index));
	return index;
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

	origin.line = place->node->start.line;
	origin.column = place->node->start.column;
	collect_arguments(place->node, &names);
	if (names) {
		g_autofree char *joined = g_strjoinv(", ", (char **)names->pdata);
		origin.argument = arena_strdup(builder->plan->arena, joined);
	}
	return origin;
}

void builder_skip(Builder *builder, const Place *place, const char *type, bool required,
		  const char *format, ...)
{
	Plan *plan = builder->plan;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	Origin origin = builder->origin;
	origin.line = place->node->start.line;
	origin.column = place->node->start.column;
	*arena_append(plan->arena, &plan->skipped) =
		(PlanSkip){ arena_strdup(plan->arena, type), arena_strdup(plan->arena, reason),
			    required, origin };
	decoder_report(builder->decoder, DIAGNOSTIC_WARNING, place->node->start, place, reason);
}

void builder_add_rule(Builder *builder, const Place *host, KitPhase phase, bool deny)
{
	Plan *plan = builder->plan;
	const char *text = host->node->text;
	g_autoptr(GError) error = NULL;
	HostPattern pattern;

	/* Dropping an allow is safe. Dropping a deny would open what its author meant to close. */
	if (!place_is_symbolic(host) && !host_pattern_parse(&pattern, text, &error)) {
		builder_skip(builder, host, deny ? "deny" : "allow", deny,
			     deny ? _("this deny rule cannot be enforced: %s")
				  : _("this allow rule is skipped: %s"),
			     error->message);
		return;
	}
	const PlanRule rule = { phase, deny, arena_strdup(plan->arena, text),
				builder_origin(builder, host) };
	*arena_append(plan->arena, &plan->rules) = rule;
}

void builder_add_hook(Builder *builder, const Place *place, PlanHooks *hooks, const PlanHook *hook)
{
	Arena *arena = builder->plan->arena;
	PlanHook *copy = arena_append(arena, hooks);

	*copy = *hook;
	copy->argv = arena_strdupv(arena, hook->argv);
	copy->user = arena_strdup(arena, hook->user);
	copy->description = arena_strdup(arena, hook->description);
	copy->env = arena_strdupv(arena, hook->env);
	copy->origin = builder_origin(builder, place);
	if (copy > hooks->items && copy[-1].origin.kit == copy->origin.kit)
		copy->index = copy[-1].index + 1;
}

void builder_add_file(Builder *builder, const Place *place, const PlanFile *file)
{
	Plan *plan = builder->plan;
	const char *path = arena_strdup(plan->arena, file->path);
	const size_t first = claim(&builder->files, path, plan->files.count);

	if (first < plan->files.count) {
		const PlanFile *other = &plan->files.items[first];
		if (file->staged && other->staged)
			decoder_error(builder->decoder, place,
				      _("%s has the same file name, and both would be staged as "
					"%s; rename one"),
				      other->origin.file, path);
		else
			decoder_error(builder->decoder, place, _("%s is also written by %s:%u"),
				      path, other->origin.file, other->origin.line);
		return;
	}
	PlanFile *copy = arena_append(plan->arena, &plan->files);
	*copy = *file;
	copy->path = path;
	copy->content = arena_strndup(plan->arena, file->content, file->size);
	copy->description = arena_strdup(plan->arena, file->description);
	copy->origin = file->staged ? builder->origin : builder_origin(builder, place);
}

void builder_set_interactive(Builder *builder, const Place *place, const char *const *arguments)
{
	Plan *plan = builder->plan;

	if (plan->interactive)
		decoder_error(builder->decoder, place,
			      _("\"interactive\" can be declared only once in a sandbox"));
	else
		plan->interactive = arena_strdupv(plan->arena, arguments);
}

static void export_argument(Builder *builder, const KitArg *arg, const char *value)
{
	Plan *plan = builder->plan;
	const Place root = { builder->decoder->kit->root };
	const Place args = place_get(&root, "args");
	const Place place = { arg->node, &args, arg->name };
	const char *name = arena_strdup(plan->arena, arg->env);
	const size_t first = claim(&builder->variables, name, plan->environment.count);

	if (first < plan->environment.count) {
		const PlanVariable *other = &plan->environment.items[first];
		if (builder->needs_values && !g_str_equal(other->value, value))
			decoder_error(builder->decoder, &place,
				      _("the variable %s gets a different value from %s:%u"), name,
				      other->origin.file, other->origin.line);
		return;
	}
	PlanVariable *variable = arena_append(plan->arena, &plan->environment);
	*variable = (PlanVariable){ name, value, builder_origin(builder, &place) };
	variable->origin.argument = arena_strdup(plan->arena, arg->name);
}

static void export_arguments(Builder *builder)
{
	const Kit *kit = builder->decoder->kit;

	for (size_t i = 0; i < kit->args.count; i++) {
		const KitArg *arg = &kit->args.items[i];
		const char *value = builder->values[i];
		if (!arg->env)
			continue;
		if (!value && !builder->needs_values && (arg->required || arg->default_value))
			value = arena_printf(builder->plan->arena, "${{ kit.args.%s }}", arg->name);
		if (value)
			export_argument(builder, arg, value);
	}
}

void builder_add_kit(Builder *builder, const Decoder *decoder, const char *const *values)
{
	const Kit *kit = decoder->kit;
	Arena *arena = builder->plan->arena;

	builder->decoder = decoder;
	builder->values = values;
	builder->origin = (Origin){ arena_strdup(arena, kit->source.handle),
				    arena_strdup(arena, kit->source.file), 1, 1 };
	if (values)
		export_arguments(builder);
	kit->schema->declare(builder);
	builder->decoder = NULL;
}
