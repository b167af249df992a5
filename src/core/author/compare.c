#include "core/author/compare.h"

#include <string.h>

#include "core/author/text_diff.h"
#include "core/kit/effective.h"
#include "core/sandbox/sandbox.h"
#include "core/source/source.h"

/* One of the two is set. */
typedef struct {
	Plan *sandbox;
	Kit *kit;
} Subject;

static void subject_clear(Subject *subject)
{
	g_clear_pointer(&subject->sandbox, plan_free);
	g_clear_pointer(&subject->kit, kit_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool load(Subject *subject, const char *name, const KitValues *values, Job *job,
		 GError **error)
{
	const bool is_word = *name != '.' && !strchr(name, '/');
	g_autoptr(GError) problem = NULL;
	g_autoptr(Sandbox) sandbox = is_word ? sandbox_find(name, &problem) : NULL;

	if (sandbox)
		return (subject->sandbox = sandbox_load_plan(sandbox, error)) != NULL;
	if (!problem || error_is(problem, ERROR_NOT_FOUND)) {
		g_clear_error(&problem);
		subject->kit = source_load_with(name, &(KitOptions){ .values = values }, job, NULL,
						&problem);
	}
	if (is_word && error_is(problem, ERROR_NOT_FOUND))
		return error_set(error, ERROR_NOT_FOUND, _("no sandbox or kit is called \"%s\""),
				 name);
	if (problem)
		g_propagate_error(error, g_steal_pointer(&problem));
	return subject->kit != NULL;
}

/* The kits of @sandbox, with @kit put in. */
static GPtrArray *replace_kit(const Plan *sandbox, const Kit *kit, GError **error)
{
	GPtrArray *kits = plan_kits(sandbox, error);
	const bool is_known = plan_find_kit(sandbox, kit->source.handle) != NULL;
	bool placed = false;

	for (unsigned i = kits ? kits->len : 0; i-- > 0;) {
		const Kit *old = kits->pdata[i];
		const bool is_workload = old->kind != KIT_MIXIN;
		const bool gives_way = g_str_equal(old->source.handle, kit->source.handle) ||
				       (is_workload && kit->kind == KIT_WORKLOAD);
		if (gives_way || (!is_known && !is_workload))
			g_ptr_array_remove_index(kits, i);
		if (gives_way && !placed)
			g_ptr_array_insert(kits, (int)i, kit_ref(kit));
		placed |= gives_way;
	}
	if (kits && !placed)
		g_ptr_array_add(kits, kit_ref(kit));
	return kits;
}

/* @given, and the values that @sandbox has for those of @kits that are not @fresh. */
static KitValues *merge_values(const Plan *sandbox, const GPtrArray *kits, const Kit *fresh,
			       const KitValues *given)
{
	KitValues *values = kit_values_new();

	for (size_t i = 0; i < kit_values_count(given); i++) {
		const KitValue *value = kit_values_at(given, i);
		kit_values_set(values, value->handle, value->name,
			       kit_values_get(given, value->handle, value->name));
	}
	for (unsigned i = 0; i < kits->len; i++) {
		const Kit *kit = kits->pdata[i];
		LIST_EACH(arg, sandbox->args)
			if (arg->given && kit != fresh &&
			    g_str_equal(arg->kit, kit->source.handle) &&
			    !kit_values_get(given, arg->kit, arg->name))
				kit_values_set(values, arg->kit, arg->name, arg->value);
	}
	return values;
}

/* A sandbox is planned again, so that both sides hold what their kits ask for in the same way. */
Plan *compare_plan_in_sandbox(const Plan *sandbox, const Kit *kit, const KitValues *given,
			      GError **error)
{
	g_autoptr(GPtrArray) kits =
		kit ? replace_kit(sandbox, kit, error) : plan_kits(sandbox, error);
	if (!kits)
		return NULL;

	g_autoptr(KitValues) values = merge_values(sandbox, kits, kit, given);
	return plan_new_in(kits, values, PLAN_CHECK, &sandbox->context, error);
}

static Plan *plan_subject(const Subject *subject, const Subject *other, const KitValues *values,
			  GError **error)
{
	const Plan *sandbox = subject->sandbox ? subject->sandbox : other->sandbox;
	if (sandbox)
		return compare_plan_in_sandbox(sandbox, subject->kit, values, error);

	g_autoptr(GPtrArray) kits = g_ptr_array_new();
	g_ptr_array_add(kits, subject->kit);

	/* With a workspace, each schema version's way to name it gives the same text. */
	return plan_new_in(kits, values, PLAN_CHECK, &(PlanContext){ PLAN_DEFAULT_WORKSPACE },
			   error);
}

GPtrArray *compare_kits(const char *name, Job *job, GError **error)
{
	g_auto(Subject) subject = { 0 };

	if (!load(&subject, name, NULL, job, error))
		return NULL;
	if (subject.sandbox)
		return plan_kits(subject.sandbox, error);
	GPtrArray *kits = kit_array_new();
	g_ptr_array_add(kits, g_steal_pointer(&subject.kit));
	return kits;
}

static char *side_text(const CompareSide *side, const Plan *plan)
{
	if (!side->source)
		return plan_effective_yaml(plan);

	GString *text = g_string_new(NULL);
	LIST_EACH(kit, plan->kits)
		g_string_append_printf(text, "%s%s", text->len > 0 ? "\n---\n" : "", kit->text);
	return g_string_free(text, false);
}

PlanDiff *compare_sides(const CompareSide *before, const CompareSide *after, Job *job,
			GError **error)
{
	g_auto(Subject) left = { 0 };
	g_auto(Subject) right = { 0 };

	if (!load(&left, before->name, before->values, job, error) ||
	    !load(&right, after->name, after->values, job, error))
		return NULL;
	g_autoptr(Plan) old = plan_subject(&left, &right, before->values, error);
	g_autoptr(Plan) new = old ? plan_subject(&right, &left, after->values, error) : NULL;
	g_autoptr(PlanDiff) diff = new ? plan_diff(old, new) : NULL;
	if (!diff || (!before->source && !after->source))
		return g_steal_pointer(&diff);

	g_autofree char *old_text = side_text(before, old);
	g_autofree char *new_text = side_text(after, new);
	return text_diff_fill(diff, old_text, new_text, error) ? g_steal_pointer(&diff) : NULL;
}
