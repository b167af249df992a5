#include "core/environment/judge.h"

#include "core/environment/commands.h"
#include "core/environment/state.h"
#include "core/sandbox/settings.h"

static const char *key_of(Arena *arena, const char *earlier, const Permission *permission)
{
	const char *form = arena_printf(arena, "%d %d", permission->phase, permission->deny);
	g_autoptr(json_t) named = permission_to_json(permission);
	return manifest_key(arena, (const char *const[]){ earlier, json_get_string(named, "kind"),
							  form, permission->item, NULL });
}

static const char *access_key(const EnvPlan *plan)
{
	const Permissions granted = permissions_of(plan->after, plan->arena);
	const char *key = "";

	LIST_EACH(opening, plan->manifest->openings)
		if (opening->permission.kind != PERMISSION_HOST_COMMAND)
			key = manifest_key(plan->arena,
					   (const char *const[]){ key, opening->key, NULL });
	LIST_EACH(permission, granted)
		key = key_of(plan->arena, key, permission);
	return key;
}

static bool remembers_commands(void)
{
	g_autoptr(json_t) setting = settings_get(SETTING_REMEMBER_HOST_COMMANDS, NULL, NULL);
	return json_is_true(setting);
}

typedef struct {
	EnvPlan *plan;
	PermissionChanges closed;
} Comparison;

static void note_change(Comparison *comparison, const Opening *opening, bool opens)
{
	EnvPlan *plan = comparison->plan;
	if (opens)
		*arena_append(plan->arena, &plan->opened) = *opening;
	else
		*arena_append(plan->arena, &comparison->closed) =
			(PermissionChange){ false, opening->permission };
}

static void compare_openings(Comparison *comparison, bool commands_approved)
{
	const EnvPlan *plan = comparison->plan;
	json_t *held = state_openings(plan->state), *stored = NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	const char *key = NULL;

	LIST_EACH(opening, plan->manifest->openings) {
		const Permission *permission = &opening->permission;
		const bool is_command = permission->kind == PERMISSION_HOST_COMMAND;
		const bool is_first = g_hash_table_add(seen, (char *)opening->key);
		const bool covered = json_object_get(held, opening->key) ||
				     (opening->wider && json_object_get(held, opening->wider));
		/* A login is looked up at each pull, and not once like a secret. */
		const bool again = opening->runs && !opening->secret && plan->changes_kits &&
				   !remembers_commands();
		if (is_command ? !commands_approved : is_first && (!covered || again))
			note_change(comparison, opening, !permission->deny);
	}
	/* Bindings outlast the file, and kits speak for themselves. */
	json_object_foreach(held, key, stored) {
		const Permission permission = state_read_opening(stored);
		if (!g_hash_table_contains(seen, key) && permission.kind != PERMISSION_CODE &&
		    permission.kind != PERMISSION_CREDENTIAL_HOST)
			note_change(comparison, &(Opening){ permission, key }, permission.deny);
	}
}

/* Puts the environment's own changes among the kits', with all that opens first. */
static void compare_access(EnvPlan *plan, bool commands_approved)
{
	Comparison comparison = { plan };
	PermissionChanges all = { 0 };

	compare_openings(&comparison, commands_approved);
	LIST_EACH(change, plan->diff->access)
		note_change(&comparison,
			    &(Opening){ change->permission,
					key_of(plan->arena, "", &change->permission) },
			    change->opens);
	LIST_EACH(opening, plan->opened)
		*arena_append(plan->arena, &all) = (PermissionChange){ true, opening->permission };
	LIST_EACH(change, comparison.closed)
		*arena_append(plan->arena, &all) = *change;
	plan->diff->access = all;
}

bool judge_opens(const EnvPlan *plan, PermissionKind kind)
{
	LIST_EACH(opening, plan->opened)
		if (opening->permission.kind == kind)
			return true;
	return false;
}

/* Whoever approves a command sees all of it, and not only the lines that changed. */
static void show_commands(const EnvPlan *plan)
{
	const bool commands = judge_opens(plan, PERMISSION_HOST_COMMAND);
	const bool secrets = judge_opens(plan, PERMISSION_SECRET);

	LIST_EACH(line, plan->diff->lines)
		line->shown |= ((commands || secrets) && g_str_equal(line->path, MANIFEST_ROOT)) ||
			       (commands && g_str_equal(line->path, MANIFEST_ROOT ".lifecycle")) ||
			       (secrets && (g_str_equal(line->path, MANIFEST_ROOT ".secrets") ||
					    g_str_equal(line->path, MANIFEST_ROOT ".registries")));
}

/* For a new sandbox. A built-in mixin is no opening, but it may ask for a capability. */
static bool opens_anew(const EnvPlan *plan, const json_t *approved)
{
	LIST_EACH(opening, plan->manifest->openings)
		if (opening->runs && !remembers_commands())
			return true;
	if (judge_opens(plan, PERMISSION_HOST_COMMAND))
		return true;
	return (plan->manifest->openings.count > 0 || plan->env->kits.count > 0) &&
	       g_strcmp0(plan->access, json_get_string(approved, "access")) != 0;
}

void judge_plan(EnvPlan *plan, const Plan *before)
{
	const Manifest *manifest = plan->manifest;
	g_autoptr(json_t) approved = approvals_load(plan->env);

	plan->diff = plan_diff_under(state_lines(plan->arena, plan->state), before, manifest->lines,
				     plan->after);
	compare_access(plan,
		       g_strcmp0(manifest->commands, json_get_string(approved, "commands")) == 0 &&
			       remembers_commands());
	show_commands(plan);
	plan->access = access_key(plan);
	plan->needs_approval = plan->sandbox ? plan->opened.count > 0 : opens_anew(plan, approved);
}

void judge_removal(EnvPlan *plan)
{
	/* What was agreed to for this sandbox holds until its end, even if only for one run. */
	const Manifest *manifest = plan->manifest;
	g_autoptr(json_t) approved = approvals_load(plan->env);
	const bool known =
		g_strcmp0(manifest->commands, json_get_string(approved, "commands")) == 0 ||
		g_strcmp0(manifest->commands, json_get_string(plan->state, "commands")) == 0;
	plan->needs_approval =
		commands_exist(plan->env, ENV_PRE_REMOVE) && !(known && remembers_commands());
	plan->diff = plan_diff_under(manifest->lines, NULL, manifest->lines, NULL);
	LIST_EACH(opening, manifest->openings) {
		if (opening->permission.kind != PERMISSION_HOST_COMMAND)
			continue;
		*arena_append(plan->arena, &plan->opened) = *opening;
		*arena_append(plan->arena, &plan->diff->access) =
			(PermissionChange){ true, opening->permission };
	}
	show_commands(plan);
}
