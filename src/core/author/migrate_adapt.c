/* Where v3 lacks something that v1 and v2 have, or does it in another way. */
#include <string.h>

#include "core/author/migrator.h"

static void note_early_files(const Migrator *migrator, const Plan *plan)
{
	bool early = false;

	LIST_EACH(file, plan->files)
		early |= file->stage == PLAN_FILE_BEFORE_INSTALL;
	if (early && plan->install.count > 0)
		migrator_note(
			migrator, false, plan->install.items[0].origin.line,
			_("Files are written after the install hooks, so those no longer find "
			  "what files/home held."));
}

/* Hosts without their ports. */
static GHashTable *allowed_names(const Plan *plan)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	LIST_EACH(rule, plan->rules)
		if (!rule->deny)
			g_hash_table_add(names, g_strndup(rule->host, strcspn(rule->host, ":")));
	return names;
}

/* Allowing the domains here would open hosts that the old kit did not. */
static void note_domains(const Migrator *migrator, const PlanCredential *credential,
			 GHashTable *allowed)
{
	if (g_hash_table_contains(allowed, "*") || g_hash_table_contains(allowed, "**"))
		return;
	LIST_EACH(inject, credential->inject) {
		g_autofree char *name = g_strndup(inject->domain, strcspn(inject->domain, ":"));
		if (!g_hash_table_contains(allowed, name))
			migrator_note(
				migrator, false, inject->origin.line,
				_("Create fails unless a kit allows a credential's domains by "
				  "name, and this one does not allow %s."),
				inject->domain);
	}
}

static void note_credentials(const Migrator *migrator, const Plan *plan)
{
	g_autoptr(GHashTable) allowed = allowed_names(plan);

	LIST_EACH(credential, plan->credentials)
		note_domains(migrator, credential, allowed);
}

/* A built-in parent stays a kit of its own, and only a workload says how the agent starts. */
static void adapt_workload(const Migrator *migrator, Plan *plan)
{
	const PlanLayer *layer = migrator_image(migrator);
	const YamlNode *block = yaml_get(migrator->kit->root, "sandbox");
	g_autofree char *launch = g_strjoinv(" ", (char **)plan->launch);

	memset(&plan->rules, 0, sizeof(plan->rules));
	LIST_EACH(rule, migrator->open->rules)
		if (!plan_find_kit(plan, rule->origin.kit)->builtin)
			*arena_append(migrator->arena, &plan->rules) = *rule;
	if (layer && (layer->origin.argument || strstr(launch, "${{ kit.args.")))
		migrator_note(migrator, true, layer->origin.line,
			      _("The image and its command are fixed when the kit is built, so the "
				"Dockerfile has the default values."));
	if (!layer && block)
		migrator_note(
			migrator, true, block->start.line,
			_("With no image the kit is a mixin, which cannot replace the agent's "
			  "command."));
	if (!layer && plan->profiles.count > 0) {
		migrator_note(
			migrator, true, plan->profiles.items[0].origin.line,
			_("The workload names the agent's instruction file, so %s is left out."),
			plan->profiles.items[0].filename);
		plan->profiles.count = 0;
	}
}

static void note_hooks(const Migrator *migrator)
{
	const Plan *plan = migrator->open;
	const PlanHooks *first = plan->install.count > 0 ? &plan->install : &plan->startup;

	if (first->count > 0)
		migrator_note(migrator, false, first->items[0].origin.line,
			      _("A hook sees only the variables that its env lists. Add any that a "
				"program it starts needs."));
	if (plan->startup.count > 0)
		migrator_note(migrator, false, plan->startup.items[0].origin.line,
			      _("A startup hook gets the sandbox's PATH, not only the system's."));
	LIST_EACH(hook, plan->startup)
		if (!hook->background) {
			migrator_note(migrator, false, hook->origin.line,
				      _("The agent waits for each startup hook that is not in the "
					"background."));
			break;
		}
}

Plan migrator_adapt(const Migrator *migrator, PortableNotes *lost)
{
	Plan plan = *portable_plan(migrator->open, migrator->arena, lost);

	if (plan.workload)
		adapt_workload(migrator, &plan);
	note_credentials(migrator, &plan);
	note_early_files(migrator, &plan);
	note_hooks(migrator);
	return plan;
}
