/* What follows from a merged plan as a whole. */
#include <string.h>

#include "core/kit/planner.h"

#define HOOK_VARIABLES_LIMIT ((size_t)2 * 1024 * 1024)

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

/* The source that knows how the root filesystem's image starts. */
static const KitSource *image_source(const Planner *planner)
{
	const KitSource *source = &planner->workload->kit->source;

	LIST_EACH(unit, planner->units)
		if ((*unit)->inherited && (*unit)->kit->source.entrypoint && !source->entrypoint)
			source = &(*unit)->kit->source;
	return source;
}

static void set_launch(const Planner *planner, const BuilderLaunch *launch)
{
	Plan *plan = planner->plan;
	const KitSource *image = image_source(planner);
	const bool told = plan->context.entrypoint || plan->context.command;
	const char *const *entrypoint = told ? plan->context.entrypoint : image->entrypoint;
	const char *const *command = told ? plan->context.command : image->command;

	if (launch->entrypoint)
		entrypoint = launch->entrypoint;
	if (launch->program_only && entrypoint)
		entrypoint =
			join_argv(plan->arena, (const char *const[]){ *entrypoint, NULL }, NULL);
	if (launch->declared)
		command = launch->command;
	if (!plan->interactive)
		plan->interactive = launch->terminal_command;
	plan->workload = planner->workload->kit->source.handle;
	plan->entrypoint = entrypoint;
	plan->launch = join_argv(plan->arena, entrypoint, command);
	plan->launch_terminal =
		join_argv(plan->arena, entrypoint, plan->interactive ? plan->interactive : command);
}

static void set_order(const Planner *planner)
{
	Plan *plan = planner->plan;
	const char **order = arena_alloc(plan->arena, (planner->units.count + 1) * sizeof(char *));

	for (size_t i = 0; i < planner->units.count; i++)
		order[i] = planner->units.items[i]->kit->source.handle;
	plan->order = order;

	LIST_EACH(layer, plan->layers) {
		if (!layer->base)
			continue;
		const PlanLayer base = *layer;
		memmove(plan->layers.items + 1, plan->layers.items,
			(size_t)(layer - plan->layers.items) * sizeof(base));
		*plan->layers.items = base;
	}
}

static void drop_idle_adapters(const Planner *planner)
{
	Plan *plan = planner->plan;
	size_t kept = 0;

	LIST_EACH(acp, plan->acp)
		if (g_hash_table_contains(planner->provided, acp->agent))
			plan->acp.items[kept++] = *acp;
	plan->acp.count = kept;
}

static void complain_at(Planner *planner, const Origin *origin, char *message)
{
	planner_complain(planner, NULL, "%s:%u:%u: %s", origin->file, origin->line, origin->column,
			 message);
	g_free(message);
}

static char *without_port(const char *host)
{
	return g_strndup(host, strcspn(host, ":"));
}

static void check_routes(Planner *planner, const Builder *builder, KitPhase phase)
{
	g_autoptr(GHashTable) allowed =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	LIST_EACH(rule, planner->plan->rules)
		if (rule->phase == phase && !rule->deny)
			g_hash_table_add(allowed, without_port(rule->host));
	if (g_hash_table_contains(allowed, "*") || g_hash_table_contains(allowed, "**"))
		return;
	LIST_EACH(credential, builder->routed) {
		LIST_EACH(inject, credential->inject) {
			g_autofree char *domain = without_port(inject->domain);
			if ((phase == KIT_PHASE_INSTALL ? credential->install
							: credential->runtime) &&
			    !g_hash_table_contains(allowed, domain))
				complain_at(
					planner, &inject->origin,
					g_strdup_printf(_("the credential \"%s\" goes to %s, which "
							  "no kit allows by name in the %s phase"),
							credential->service, domain,
							kit_phase_name(phase)));
		}
	}
}

static void check_docker_storage(Planner *planner, const PlanMounts *mounts)
{
	LIST_EACH(mount, *mounts)
		if (g_str_equal(mount->path, PLAN_DOCKER_STORAGE) ||
		    g_str_has_prefix(mount->path, PLAN_DOCKER_STORAGE "/"))
			complain_at(planner, &mount->origin,
				    g_strdup_printf(_("%s belongs to the sandbox's Docker engine"),
						    mount->path));
}

static void check_sessions(Planner *planner)
{
	Plan *plan = planner->plan;
	PlanSessions *terminal = &plan->terminal_sessions;

	if (!terminal->declared)
		return;
	if (!terminal->new_session)
		terminal->new_session = plan->interactive;
	else if (plan->interactive && !g_strv_equal(plan->interactive, terminal->new_session))
		complain_at(
			planner, &terminal->origin,
			g_strdup(_("\"newSession\" differs from the lifecycle's \"interactive\"")));
	if (terminal->list && plan->sessions.list &&
	    !g_strv_equal(terminal->list, plan->sessions.list))
		complain_at(planner, &terminal->origin,
			    g_strdup(_("\"list\" differs between the two kinds of sessions")));
}

/* The effective descriptor lists every variable under each v1 or v2 hook. */
static void check_hook_variables(Planner *planner)
{
	const Plan *plan = planner->plan;
	size_t hooks = 0, names = 0;

	LIST_EACH(hook, plan->install)
		hooks += !hook->filter_env;
	LIST_EACH(hook, plan->startup)
		hooks += !hook->filter_env;
	LIST_EACH(variable, plan->environment)
		names += strlen(variable->name) + sizeof("- ");
	LIST_EACH(credential, plan->credentials)
		names += (credential->variable ? strlen(credential->variable) : 0) + sizeof("- ");
	if (hooks * names > HOOK_VARIABLES_LIMIT)
		planner_complain(planner, NULL,
				 _("with every variable listed under each, the hooks pass %zu MiB"),
				 HOOK_VARIABLES_LIMIT >> 20);
}

void planner_finish(Planner *planner, const Builder *builder)
{
	const Plan *plan = planner->plan;

	set_order(planner);
	planner_order_hooks(planner, &planner->plan->install);
	planner_order_hooks(planner, &planner->plan->startup);
	if (planner->workload) {
		set_launch(planner, &builder->launch);
		drop_idle_adapters(planner);
	}
	check_sessions(planner);
	check_hook_variables(planner);
	if (plan->dockerd.granted) {
		check_docker_storage(planner, &plan->volumes);
		check_docker_storage(planner, &plan->host_mounts);
	}
	for (KitPhase phase = KIT_PHASE_INSTALL; phase <= KIT_PHASE_RUNTIME; phase++)
		if (builder->creating && builder->routed.count > 0)
			check_routes(planner, builder, phase);
}
