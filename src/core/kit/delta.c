#include "core/kit/delta.h"

#include <string.h>

bool delta_has_hook(const Plan *plan, const PlanHook *hook)
{
	for (size_t i = 0; plan && i < plan->install.count; i++) {
		const PlanHook *other = &plan->install.items[i];
		if (g_str_equal(other->origin.kit, hook->origin.kit) &&
		    g_str_equal(other->user, hook->user) && g_strv_equal(other->argv, hook->argv))
			return true;
	}
	return false;
}

static bool names_variable(const PlanHook *hook, const char *name)
{
	if (hook->filter_env)
		return hook->env && g_strv_contains(hook->env, name);
	for (const char *const *word = hook->argv; *word; word++)
		if (strstr(*word, name))
			return true;
	return false;
}

static bool has_variable(const Plan *plan, const PlanVariable *variable)
{
	LIST_EACH(other, plan->environment)
		if (g_str_equal(other->name, variable->name))
			return g_str_equal(other->value, variable->value);
	return false;
}

bool delta_hook_is_due(const Plan *before, const Plan *after, const PlanHook *hook)
{
	if (!delta_has_hook(before, hook))
		return true;
	LIST_EACH(variable, after->environment)
		if (names_variable(hook, variable->name) && !has_variable(before, variable))
			return true;
	return false;
}

bool delta_has_path(const Plan *plan, const char *path)
{
	LIST_EACH(file, plan->files)
		if (g_str_equal(file->path, path))
			return true;
	return false;
}

bool delta_has_file(const Plan *plan, const PlanFile *file)
{
	for (size_t i = 0; plan && i < plan->files.count; i++) {
		const PlanFile *other = &plan->files.items[i];
		if (other == file || (other->size == file->size && other->mode == file->mode &&
				      g_str_equal(other->path, file->path) &&
				      memcmp(other->content, file->content, file->size) == 0))
			return true;
	}
	return false;
}

bool delta_has_volume(const Plan *plan, const char *path)
{
	for (size_t i = 0; plan && i < plan->volumes.count; i++)
		if (g_str_equal(plan->volumes.items[i].path, path))
			return true;
	return false;
}

static void drop_origins(json_t *value)
{
	const char *key = NULL;
	json_t *member = NULL;
	json_object_del(value, "origin");
	json_object_foreach(value, key, member)
		drop_origins(member);
	for (size_t i = 0; i < json_array_size(value); i++)
		drop_origins(json_array_get(value, i));
}

/* Its stored form, where a line that has merely moved makes no difference. */
static json_t *substance_of(const Plan *plan)
{
	json_t *json = plan_to_json(plan);
	drop_origins(json);
	return json;
}

bool delta_changes_layers(const Plan *before, const Plan *after)
{
	g_autoptr(json_t) old = substance_of(before);
	g_autoptr(json_t) new = substance_of(after);
	return !json_equal(json_object_get(old, "layers"), json_object_get(new, "layers"));
}

bool delta_needs_restart(const Plan *before, const Plan *after)
{
	/* Named this way round, whatever plans come to hold needs a restart until it is listed. */
	static const char *const live[] = {
		"kits",
		"order",
		"context",
		"args",
		"choices",
		"skipped",
		"rules",
		"credentials",
		"environment",
		"files",
		"ports",
		"install",
		"launch",
		"launchTerminal",
		"interactive",
		"sessions",
		"terminalSessions",
		"acp",
		"longRunning",
		"privileged",
	};
	LIST_EACH(hook, after->install)
		if (delta_hook_is_due(before, after, hook))
			return true;
	LIST_EACH(hook, after->startup)
		LIST_EACH(variable, after->environment)
			if (names_variable(hook, variable->name) && !has_variable(before, variable))
				return true;

	g_autoptr(json_t) old = substance_of(before);
	g_autoptr(json_t) new = substance_of(after);
	for (size_t i = 0; i < G_N_ELEMENTS(live); i++) {
		json_object_del(old, live[i]);
		json_object_del(new, live[i]);
	}
	return !json_equal(old, new);
}

bool delta_is_none(const Plan *before, const Plan *after)
{
	g_autoptr(json_t) first = plan_to_json(before);
	g_autoptr(json_t) second = plan_to_json(after);
	return json_equal(first, second);
}
