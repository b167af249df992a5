#include "core/kit/plan.h"

#include <string.h>

#include "base/text.h"
#include "core/kit/builder.h"

typedef struct {
	Plan *plan;
	const GPtrArray *kits;
	const KitValues *values;
	PlanMode mode;
	GString *problems; /* one on each line */
	unsigned problem_count;
} Planner;

G_GNUC_PRINTF(3, 4)
static void complain(Planner *planner, const Kit *kit, const char *format, ...)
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

/* Returns the workload, or NULL. */
static const Kit *check_kits(Planner *planner)
{
	g_autoptr(GHashTable) handles = g_hash_table_new(g_str_hash, g_str_equal);
	const Kit *workload = NULL;

	for (unsigned i = 0; i < planner->kits->len; i++) {
		const Kit *kit = planner->kits->pdata[i];
		const Kit *twin = g_hash_table_lookup(handles, kit->source.handle);
		if (twin && g_strcmp0(twin->source.location, kit->source.location) == 0)
			complain(planner, kit, _("it is given twice"));
		else if (twin)
			complain(planner, kit, _("%s is also called \"%s\"; rename one"),
				 twin->source.reference, kit->source.handle);
		else if (kit->kind == KIT_WORKLOAD && workload)
			complain(planner, kit, _("a sandbox has one workload, and %s is another"),
				 workload->source.reference);
		else if (kit->kind == KIT_WORKLOAD)
			workload = kit;
		g_hash_table_insert(handles, (char *)kit->source.handle, (void *)kit);
	}
	if (!workload && planner->mode == PLAN_CREATE)
		complain(planner, NULL, _("a sandbox needs a workload, such as \"%s\""), KIT_SHELL);
	return workload;
}

static bool is_addressed(const KitValue *value, const Kit *kit)
{
	return !value->handle || g_str_equal(value->handle, kit->source.handle);
}

static void complain_of_stray_value(Planner *planner, const KitValue *value)
{
	g_autoptr(GString) handles = g_string_new(NULL);
	const char *nearest = NULL;
	const Kit *addressed = NULL;

	for (unsigned i = 0; i < planner->kits->len; i++) {
		const Kit *kit = planner->kits->pdata[i];
		g_string_append_printf(handles, "%s%s", i > 0 ? ", " : "", kit->source.handle);
		if (!is_addressed(value, kit))
			continue;
		addressed = value->handle ? kit : NULL;
		nearest = nearest ? nearest : kit_nearest_arg(kit, value->name);
	}
	if (value->handle && !addressed)
		complain(planner, NULL,
			 _("kit arg \"%s.%s\": no kit is called \"%s\"; there are: %s"),
			 value->handle, value->name, value->handle, handles->str);
	else if (nearest)
		complain(planner, addressed,
			 _("kit arg \"%s\" is not declared; did you mean \"%s\"?"), value->name,
			 nearest);
	else
		complain(planner, addressed, _("kit arg \"%s\" is not declared"), value->name);
}

static void check_values_are_declared(Planner *planner)
{
	const size_t count = kit_values_count(planner->values);

	for (size_t i = 0; i < count && planner->problem_count < DIAGNOSTICS_LIMIT; i++) {
		const KitValue *value = kit_values_at(planner->values, i);
		bool declared = false;
		for (unsigned k = 0; k < planner->kits->len && !declared; k++) {
			const Kit *kit = planner->kits->pdata[k];
			declared = is_addressed(value, kit) && kit_find_arg(kit, value->name);
		}
		if (!declared)
			complain_of_stray_value(planner, value);
	}
}

/* Records the values of @kit's arguments, and returns them in the order of its declarations. */
static const char **settle_args(Planner *planner, const Kit *kit)
{
	Plan *plan = planner->plan;
	const char *handle = arena_strdup(plan->arena, kit->source.handle);
	const char **settled = g_new0(const char *, kit->args.count + 1);

	for (size_t i = 0; i < kit->args.count; i++) {
		const KitArg *arg = &kit->args.items[i];
		const char *given = kit_values_get(planner->values, handle, arg->name);
		g_autoptr(GError) error = NULL;

		if (kit_arg_check(arg, given, NULL, &error) == KIT_ARG_VALID)
			settled[i] = arena_strdup(plan->arena, given ? given : arg->default_value);
		else if (planner->mode == PLAN_CREATE || (planner->mode == PLAN_CHECK && given))
			complain(planner, kit, "%s", error->message);
		*arena_append(plan->arena, &plan->args) =
			(PlanArg){ handle, arena_strdup(plan->arena, arg->name), settled[i],
				   given != NULL };
	}
	return settled;
}

static void add_kit(Planner *planner, Builder *builder, const Kit *kit)
{
	const Plan *plan = planner->plan;
	const unsigned problems_before = planner->problem_count;
	g_autofree const char **values = settle_args(planner, kit);

	if (planner->problem_count > problems_before)
		return;

	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(Arena) scratch = arena_new();
	const size_t skipped_before = plan->skipped.count;
	builder_add_kit(builder, &(Decoder){ kit, scratch, diagnostics }, values);

	LIST_EACH(diagnostic, diagnostics->list) {
		if (diagnostic->level != DIAGNOSTIC_ERROR)
			continue;
		g_autofree char *text = diagnostic_format(diagnostic);
		complain(planner, kit, "%s", text);
	}
	for (size_t i = skipped_before; i < plan->skipped.count; i++) {
		const PlanSkip *skip = &plan->skipped.items[i];
		if (skip->required && planner->mode == PLAN_CREATE)
			complain(planner, kit, "%s:%u:%u: %s", skip->origin.file, skip->origin.line,
				 skip->origin.column, skip->reason);
	}
}

static int compare_references(const void *a, const void *b)
{
	const Kit *first = *(const Kit *const *)a, *second = *(const Kit *const *)b;
	return strcmp(first->source.reference, second->source.reference);
}

/* Kits are added in the order of their references, so the command line's order never matters. */
static void add_kits(Planner *planner)
{
	Plan *plan = planner->plan;
	g_auto(Builder) builder = { .plan = plan, .needs_values = planner->mode == PLAN_CREATE };
	g_autoptr(GPtrArray) ordered = g_ptr_array_sized_new(planner->kits->len);

	for (unsigned i = 0; i < planner->kits->len; i++) {
		Kit *kit = planner->kits->pdata[i];
		*arena_append(plan->arena, &plan->kits) =
			kit_source_copy(plan->arena, &kit->source);
		g_ptr_array_add(ordered, kit);
	}
	g_ptr_array_sort(ordered, compare_references);
	for (unsigned i = 0; i < ordered->len; i++)
		add_kit(planner, &builder, ordered->pdata[i]);
}

static const char *const *join_argv(Arena *arena, const char *const *head, const char *const *tail)
{
	ARENA_LIST(const char *) argv = { 0 };

	for (; head && *head; head++)
		*arena_append(arena, &argv) = *head;
	for (; tail && *tail; tail++)
		*arena_append(arena, &argv) = *tail;
	*arena_append(arena, &argv) = NULL;
	return argv.items;
}

static void set_workload(Plan *plan, const KitSource *workload)
{
	plan->workload = workload->handle;
	plan->launch = join_argv(plan->arena, workload->entrypoint, workload->command);
	plan->launch_terminal =
		join_argv(plan->arena, workload->entrypoint,
			  plan->interactive ? plan->interactive : workload->command);
}

Plan *plan_new(const GPtrArray *kits, const KitValues *values, PlanMode mode, GError **error)
{
	return plan_new_in(kits, values, mode, NULL, error);
}

Plan *plan_new_in(const GPtrArray *kits, const KitValues *values, PlanMode mode,
		  const PlanContext *context, GError **error)
{
	g_autoptr(Plan) plan = plan_new_empty();
	g_autoptr(GString) problems = g_string_new(NULL);
	Planner planner = { plan, kits, values, mode, problems };

	const Kit *workload = check_kits(&planner);
	if (planner.problem_count == 0) {
		if (mode != PLAN_PREVIEW)
			check_values_are_declared(&planner);
		add_kits(&planner);
	}
	if (planner.problem_count > 0) {
		error_set(error, ERROR_INVALID, "%s", problems->str);
		return NULL;
	}
	if (workload)
		set_workload(plan, plan_find_kit(plan, workload->source.handle));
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

const KitSource *plan_find_kit(const Plan *plan, const char *handle)
{
	LIST_EACH(source, plan->kits)
		if (g_str_equal(source->handle, handle))
			return source;
	return NULL;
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
