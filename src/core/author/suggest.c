#include "core/author/suggest.h"

#include <string.h>

#include "core/author/replay.h"
#include "core/match/method.h"
#include "core/match/path.h"
#include "core/sandbox/failed.h"

bool suggest_narrow(Entry *rule, const char *method, const char *path, Arena *arena, GError **error)
{
	g_autofree char *pattern = method && *method && path ? path_pattern_for(path) : NULL;

	/* A comma would make two paths of it, and a reference the kit's own text. */
	if (!pattern || strchr(pattern, ',') || strstr(pattern, "${{"))
		return error_set(error, ERROR_UNSUPPORTED,
				 _("%s is limited by method or path, and no rule says exactly this "
				   "request; write one with the paths that you mean"),
				 rule->values[ENTRY_KEY]);
	rule->values[ENTRY_PATHS] = arena_strdup(arena, pattern);
	rule->values[ENTRY_METHODS] =
		method_set_parse(method, NULL) ? arena_strdup(arena, method) : "ANY";
	return true;
}

/* A deny is as narrow as the one that blocked it, and an allow as those that kits give its host. */
static bool is_narrow(const Policy *whole, const Sighting *seen)
{
	g_autoptr(Policy) kits = replay_kit_policy(whole, NULL);
	const bool was_read = seen->method && *seen->method;
	Host host;

	if (!host_parse(&host, seen->pattern, strlen(seen->pattern), 0))
		return false;
	if (!seen->deny)
		return policy_decide(kits, seen->phase, &host, NULL).reason == REASON_NEEDS_HTTP;
	const Decision decision = policy_decide_request(whole, seen->phase, &host, NULL,
							was_read ? seen->method : NULL, seen->path);
	return decision.reason == REASON_DENY_RULE && decision.rule->methods;
}

bool suggest_rule(const Kit *kit, const Sighting *seen, Arena *arena, Entry *rule, GError **error)
{
	g_autoptr(Sandbox) sandbox = failed_find_logs(seen->sandbox, error);
	g_autoptr(Plan) plan = sandbox ? sandbox_load_plan(sandbox, error) : NULL;
	/* The kit may have come to need a value that this sandbox lacks. */
	g_autoptr(Policy) policy = plan ? replay_policy(sandbox, plan, kit, NULL, NULL) : NULL;
	if (!plan || (!policy && !(policy = policy_load_with_plan(sandbox, plan, error))))
		return false;

	*rule = entry_new(kit, ENTRY_RULE);
	rule->values[ENTRY_KEY] = arena_strdup(arena, seen->pattern);
	rule->values[ENTRY_DENY] = seen->deny ? ENTRY_YES : NULL;
	if (rule->values[ENTRY_PHASE])
		rule->values[ENTRY_PHASE] = policy_phase_names[seen->phase];
	return !is_narrow(policy, seen) ||
	       suggest_narrow(rule, seen->method, seen->path, arena, error);
}
