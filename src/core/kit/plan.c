#include "core/kit/plan.h"

#include "base/text.h"
#include "core/kit/planner.h"

void planner_complain(Planner *planner, const Kit *kit, const char *format, ...)
{
	if (++planner->problem_count > DIAGNOSTICS_LIMIT)
		return;

	g_autoptr(GString) line = g_string_new(NULL);
	va_list arguments;
	if (kit)
		g_string_printf(line, _("kit \"%s\": "), kit->source.reference);
	va_start(arguments, format);
	g_string_append_vprintf(line, format, arguments);
	va_end(arguments);

	g_autofree char *clean = text_clean(line->str);
	g_string_append_printf(planner->problems, "%s%s", planner->problem_count > 1 ? "\n" : "",
			       clean);
}

static void complain_of_skip(Planner *planner, const Kit *kit, const PlanSkip *skip)
{
	if (skip->required && planner->mode == PLAN_CREATE)
		planner_complain(planner, kit, "%s:%u:%u: %s", skip->origin.file, skip->origin.line,
				 skip->origin.column, skip->reason);
}

void planner_lack(Planner *planner, const Kit *kit, const YamlNode *node, const char *type,
		  const char *message)
{
	Plan *plan = planner->plan;
	const PlanSkip skip = { type,
				arena_strdup(plan->arena, message),
				true,
				{ kit->source.handle, kit->source.file, node->start.line,
				  node->start.column } };

	*arena_append(plan->arena, &plan->skipped) = skip;
	complain_of_skip(planner, kit, &skip);
}

static void run_step(Planner *planner, Builder *builder, const Unit *unit,
		     void (*step)(Builder *builder))
{
	const Plan *plan = planner->plan;
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	const Decoder decoder = { unit->kit, plan->arena, diagnostics };
	const size_t skipped_before = plan->skipped.count;

	builder_enter(builder, &decoder, unit->values);
	builder->inherited = unit->inherited;
	builder->base = unit->inherited || unit == planner->workload;
	step(builder);
	builder->decoder = NULL;

	LIST_EACH(diagnostic, diagnostics->list) {
		if (diagnostic->level != DIAGNOSTIC_ERROR)
			continue;
		g_autofree char *text = diagnostic_format(diagnostic);
		planner_complain(planner, unit->kit, "%s", text);
	}
	for (size_t i = skipped_before; i < plan->skipped.count; i++)
		complain_of_skip(planner, unit->kit, &plan->skipped.items[i]);
}

/* Version 1, unless a kit requires version 2, or only version 2 is asked for or provided. */
static Feature choose_context(const Planner *planner, const Builder *builder)
{
	uint32_t asks = 0, needs = 0;

	LIST_EACH(unit, planner->units) {
		asks |= (*unit)->kit->asks;
		needs |= (*unit)->kit->needs;
	}
	if (needs & 1U << FEATURE_CONTEXT)
		return FEATURE_CONTEXT;
	if (needs & 1U << FEATURE_CONTEXT_INLINE || !(asks & 1U << FEATURE_CONTEXT))
		return FEATURE_CONTEXT_INLINE;
	return !builder_provides(builder, FEATURE_CONTEXT) &&
			       builder_provides(builder, FEATURE_CONTEXT_INLINE)
		       ? FEATURE_CONTEXT_INLINE
		       : FEATURE_CONTEXT;
}

static void add_units(Planner *planner)
{
	g_auto(Builder) builder = { planner->plan, .creating = planner->mode == PLAN_CREATE };

	builder.context = choose_context(planner, &builder);
	LIST_EACH(unit, planner->units)
		run_step(planner, &builder, *unit, (*unit)->kit->schema->export_variables);
	LIST_EACH(unit, planner->units) {
		arena_prefetch((*unit)->kit->arena);
		run_step(planner, &builder, *unit, (*unit)->kit->schema->declare);
	}
	planner_finish(planner, &builder);
}

static PlanContext copy_context(Arena *arena, const PlanContext *context)
{
	return (PlanContext){
		.workspace = arena_strdup(arena, context->workspace),
		.sandbox_name = arena_strdup(arena, context->sandbox_name),
		.sandbox_id = arena_strdup(arena, context->sandbox_id),
		.image_env = arena_strdupv(arena, context->image_env),
		.entrypoint = arena_strdupv(arena, context->entrypoint),
		.command = arena_strdupv(arena, context->command),
		.overrides = arena_strdupv(arena, context->overrides),
		.refused = arena_strdupv(arena, context->refused),
	};
}

Plan *plan_new(const GPtrArray *kits, const KitValues *values, PlanMode mode, GError **error)
{
	return plan_new_in(kits, values, mode, NULL, error);
}

Plan *plan_new_in(const GPtrArray *kits, const KitValues *values, PlanMode mode,
		  const PlanContext *context, GError **error)
{
	g_autoptr(Plan) plan = plan_new_empty();
	g_autoptr(Arena) scratch = arena_new();
	g_autoptr(GHashTable) provided = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) problems = g_string_new(NULL);
	Planner planner = {
		plan, values, mode, scratch, .provided = provided, .problems = problems
	};

	if (context)
		plan->context = copy_context(plan->arena, context);
	planner_gather(&planner, kits);
	if (planner.problem_count == 0)
		planner_resolve(&planner);
	if (planner.problem_count == 0)
		add_units(&planner);
	if (planner.problem_count > 0) {
		error_set(error, ERROR_INVALID, "%s", problems->str);
		return NULL;
	}
	return g_steal_pointer(&plan);
}

void plan_free(Plan *plan)
{
	if (plan)
		arena_free(plan->arena);
	g_free(plan);
}

GPtrArray *plan_kits(const Plan *plan, GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();

	LIST_EACH(source, plan->kits) {
		Kit *kit = kit_decode(source, NULL, error);
		if (!kit)
			return NULL;
		g_ptr_array_add(kits, kit);
	}
	return g_steal_pointer(&kits);
}

KitValues *plan_values(const Plan *plan)
{
	KitValues *values = kit_values_new();

	LIST_EACH(arg, plan->args)
		if (arg->given)
			kit_values_set(values, arg->kit, arg->name, arg->value);
	return values;
}

static const KitSource *find_source(const KitSource *sources, size_t count, const char *handle)
{
	const KitSource *found = NULL;

	for (size_t i = 0; i < count; i++)
		if (g_str_equal(sources[i].handle, handle))
			return &sources[i];
	for (size_t i = 0; i < count && !found; i++)
		found = find_source(sources[i].parts.items, sources[i].parts.count, handle);
	return found;
}

const KitSource *plan_find_kit(const Plan *plan, const char *handle)
{
	return find_source(plan->kits.items, plan->kits.count, handle);
}

const char *kit_phase_name(KitPhase phase)
{
	return phase == KIT_PHASE_INSTALL ? "install" : "runtime";
}

char *origin_format(const Origin *origin)
{
	g_autofree char *name = g_path_get_basename(origin->file);
	g_autofree char *text = g_strdup_printf("%s:%u", name, origin->line);
	return text_clean(text);
}
