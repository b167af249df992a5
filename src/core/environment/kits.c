#include "core/environment/kits.h"

#include <string.h>

#include "core/source/source.h"

typedef struct {
	EnvKits *result;
	Manifest *manifest;
	const Plan *stored;
	const char *const *answered;
	GStrvBuilder *answers;
	Job *job;
} Loading;

static Kit *load_kit(const Loading *loading, const EnvKit *entry, GError **error)
{
	const char *reference = entry->reference;
	const KitValues *given = loading->manifest->env->choices.kit_values;

	for (size_t i = 0; loading->stored && i < loading->stored->kits.count; i++) {
		const KitSource *source = &loading->stored->kits.items[i];
		if (*reference != '/' && (source->pin || source->builtin) &&
		    g_str_equal(source->reference, reference))
			return kit_decode(source, NULL, error);
	}

	/* A value may choose a v2 kit's name and parts. The values themselves are judged later. */
	g_autoptr(KitValues) values = kit_values_load(NULL, entry->values, NULL);
	if (values)
		kit_values_set_all(values, given);
	return source_load_named(reference, values, loading->manifest->env->pull, loading->job,
				 error);
}

static void keep_earlier_values(const Loading *loading, const Kit *kit)
{
	const char *handle = kit->source.handle;

	for (size_t i = 0; loading->stored && i < loading->stored->args.count; i++) {
		const PlanArg *arg = &loading->stored->args.items[i];
		g_autofree char *name = g_strconcat(handle, ".", arg->name, NULL);
		if (arg->given && g_str_equal(arg->kit, handle) && kit_find_arg(kit, arg->name) &&
		    !g_strv_contains(loading->answered, name))
			kit_values_set(loading->result->values, handle, arg->name, arg->value);
	}
}

static bool take_value(const Loading *loading, const Kit *kit, const char *pair, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
	g_autofree char *name = g_strconcat(kit->source.handle, ".", parts[0], NULL);

	/* The kits that it names may declare more, which the planner judges. */
	if (!kit_find_arg(kit, parts[0]) && kit->parts.count == 0) {
		const char *nearest = kit_nearest_arg(kit, parts[0]);
		return nearest ? error_set(error, ERROR_INVALID,
					   _("kit \"%s\" has no argument \"%s\"; did you mean "
					     "\"%s\"?"),
					   kit->source.handle, parts[0], nearest)
			       : error_set(error, ERROR_INVALID,
					   _("kit \"%s\" has no argument \"%s\""),
					   kit->source.handle, parts[0]);
	}
	kit_values_set(loading->result->values, kit->source.handle, parts[0], parts[1]);
	g_strv_builder_add(loading->answers, name);
	return true;
}

/* A command line beats the files, and they beat what the sandbox has. */
static bool gather_values(const Loading *loading, const Kit *kit, const char *const *pairs,
			  GError **error)
{
	const char *handle = kit->source.handle;
	KitValues *values = loading->result->values;

	keep_earlier_values(loading, kit);
	for (; pairs && *pairs; pairs++)
		if (!take_value(loading, kit, *pairs, error))
			return false;
	LIST_EACH(arg, kit->args) {
		const char *given = kit_values_get(loading->manifest->env->choices.kit_values,
						   handle, arg->name);
		if (given)
			kit_values_set(values, handle, arg->name, given);
		const char *value = kit_values_get(values, handle, arg->name);
		if ((value || !arg->build_arg) &&
		    kit_arg_check(arg, value, NULL, error) != KIT_ARG_VALID)
			return false;
	}
	return true;
}

static const Kit *add_kit(const Loading *loading, const EnvKit *entry, GError **error)
{
	loading->result->blame = &entry->origin;
	Kit *kit = load_kit(loading, entry, error);
	if (!kit)
		return NULL;
	g_ptr_array_add(loading->result->kits, kit);
	manifest_add_kit(loading->manifest, &kit->source, &entry->origin);
	return gather_values(loading, kit, entry->values, error) ? kit : NULL;
}

/* The agent is the handle of a listed kit, or else a reference of its own. */
static bool put_agent_first(const Loading *loading, GError **error)
{
	const Env *env = loading->manifest->env;
	GPtrArray *kits = loading->result->kits;
	const Kit *agent = NULL, *other = NULL;

	for (unsigned i = 0; i < kits->len; i++) {
		const Kit *kit = kits->pdata[i];
		const bool named = g_str_equal(kit->source.handle, env->agent) ||
				   g_str_equal(kit->source.reference, env->agent);
		if (named && kit->kind != KIT_MIXIN)
			agent = kit;
		else if (kit->kind == KIT_WORKLOAD)
			other = kit;
	}
	if (!agent && !other)
		agent = add_kit(loading, &(EnvKit){ env->agent, .origin = env->agent_origin },
				error);
	loading->result->blame = &env->agent_origin;
	if (!agent && other)
		return error_set(
			error, ERROR_INVALID,
			_("the workload under \"kits\" is \"%s\", so that must be the agent"),
			other->source.handle);
	if (agent && agent->kind == KIT_MIXIN)
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" is a mixin, which belongs under \"kits\""), env->agent);

	unsigned index = 0;
	if (agent && g_ptr_array_find(kits, agent, &index))
		g_ptr_array_insert(kits, 0, g_ptr_array_steal_index(kits, index));
	return agent;
}

bool env_kits_load(EnvKits *kits, Manifest *manifest, const Plan *stored,
		   const char *const *answered, Job *job, GError **error)
{
	g_autoptr(GStrvBuilder) answers = g_strv_builder_new();
	const Loading loading = { kits, manifest, stored, answered, answers, job };
	const KitValues *given = manifest->env->choices.kit_values;

	kits->kits = kit_array_new();
	kits->values = kit_values_new();
	/* They are copied as they are too, so that the planner refuses one that no kit declares. */
	kit_values_set_all(kits->values, given);
	LIST_EACH(entry, manifest->env->kits)
		if (!add_kit(&loading, entry, error))
			return false;
	if (!put_agent_first(&loading, error))
		return false;
	kits->answers = g_strv_builder_end(answers);
	return true;
}

void env_kits_clear(EnvKits *kits)
{
	g_clear_pointer(&kits->kits, g_ptr_array_unref);
	g_clear_pointer(&kits->values, kit_values_free);
	g_clear_pointer(&kits->answers, g_strfreev);
}
