/* Where v3 lacks something that v1 and v2 have, or does it in another way. */
#include <string.h>

#include "core/author/migrator.h"
#include "core/kit/oauth_file.h"

#define INLINE_LIMIT (KIT_DESCRIPTOR_LIMIT / 2) /* of all shipped files together */

static const char *with_workspace(Arena *arena, const char *text)
{
	g_autoptr(GString) result = g_string_new(text);

	g_string_replace(result, PLAN_WORKDIR, PLAN_WORKDIR_V3, 0);
	return arena_strdup(arena, result->str);
}

static bool fits_inline(const PlanFile *file, size_t *total)
{
	if (!g_utf8_validate_len(file->content, file->size, NULL) ||
	    *total + file->size > INLINE_LIMIT)
		return false;
	*total += file->size;
	return true;
}

/* By path, the file that stays when both files/home and setup.files have one. */
static GHashTable *find_winners(const Plan *plan)
{
	GHashTable *winners = g_hash_table_new(g_str_hash, g_str_equal);

	LIST_EACH(file, plan->files) {
		const PlanFile *other = g_hash_table_lookup(winners, file->path);
		const bool is_late = file->stage == PLAN_FILE_AFTER_INSTALL;
		if (!other || (is_late ? file->overwrite : !other->overwrite))
			g_hash_table_insert(winners, (char *)file->path, file);
	}
	return winners;
}

static void adapt_files(const Migrator *migrator, Plan *plan)
{
	Arena *arena = migrator->arena;
	g_autoptr(GHashTable) winners = find_winners(migrator->open);
	bool early = false;
	size_t total = 0;

	memset(&plan->files, 0, sizeof(plan->files));
	LIST_EACH(old, migrator->open->files) {
		if (old->staged)
			continue;
		if (g_hash_table_lookup(winners, old->path) != old) {
			migrator_note(migrator, true, old->origin.line,
				      _("A path is written once, so of the two files at %s only "
					"the one that stays is kept."),
				      old->path);
			continue;
		}
		if (old->shipped && !fits_inline(old, &total)) {
			migrator_note(
				migrator, true, old->origin.line,
				_("A descriptor holds only short texts, so %s is left out. Copy "
				  "it in with a Dockerfile."),
				old->path);
			continue;
		}
		PlanFile *file = arena_append(arena, &plan->files);
		*file = *old;
		if (!old->shipped)
			file->content = with_workspace(arena, old->content);
		file->size = strlen(file->content);
		if (old->in_workspace) {
			file->overwrite = false;
			migrator_note(migrator, true, old->origin.line,
				      _("There is no files/workspace, so %s is a lifecycle file, "
					"written only where it is missing."),
				      old->path);
		}
		early |= old->stage == PLAN_FILE_BEFORE_INSTALL;
	}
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

static void adapt_oauth(const Migrator *migrator, PlanOauth *oauth, unsigned line)
{
	if (oauth->file_template && !oauth_file_structure(migrator->arena, oauth)) {
		migrator_note(migrator, true, line,
			      _("A credential file is JSON or TOML, so %s is left out. Write it as "
				"a structure."),
			      oauth->file_path);
		oauth->file_path = oauth->file_template = NULL;
	}
	if (oauth->scope_field && !g_str_equal(oauth->scope_field, "scope"))
		migrator_note(
			migrator, true, line,
			_("The field of a token reply that holds the scope cannot be named."));
	oauth->scope_field = NULL;
}

static void adapt_service(const Migrator *migrator, PlanCredential *credential)
{
	g_autofree char *name = g_strdelimit(g_ascii_strdown(credential->service, -1), "_.", '-');

	if (g_str_equal(name, credential->service) || strstr(name, "${{"))
		return;
	migrator_note(migrator, true, credential->origin.line,
		      _("A service's name has only lower-case letters, digits and \"-\", so %s is "
			"now %s."),
		      credential->service, name);
	credential->service = arena_strdup(migrator->arena, name);
}

static void adapt_credentials(const Migrator *migrator, Plan *plan)
{
	g_autoptr(GHashTable) allowed = allowed_names(plan);

	memset(&plan->credentials, 0, sizeof(plan->credentials));
	LIST_EACH(old, migrator->open->credentials) {
		if (!old->variable && old->inject.count == 0 && !old->oauth.declared) {
			migrator_note(
				migrator, true, old->origin.line,
				_("A credential needs a variable, a domain or OAuth, so %s is "
				  "left out."),
				old->service);
			continue;
		}
		PlanCredential *credential = arena_append(migrator->arena, &plan->credentials);
		*credential = *old;
		adapt_service(migrator, credential);
		adapt_oauth(migrator, &credential->oauth, old->origin.line);
		note_domains(migrator, credential, allowed);
	}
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

static void adapt_interactive(const Migrator *migrator, Plan *plan)
{
	const size_t others = plan->install.count + plan->startup.count + plan->files.count;

	if (others > 0 || !plan->interactive || *plan->interactive)
		return;
	plan->interactive = NULL;
	migrator_note(migrator, true, migrator->kit->root->start.line,
		      _("An empty \"interactive\" cannot stand alone, so a terminal gets the "
			"default command too."));
}

Plan migrator_adapt(const Migrator *migrator)
{
	Plan plan = *migrator->open;

	if (plan.workload)
		adapt_workload(migrator, &plan);
	adapt_credentials(migrator, &plan);
	adapt_files(migrator, &plan);
	adapt_interactive(migrator, &plan);
	note_hooks(migrator);
	return plan;
}
