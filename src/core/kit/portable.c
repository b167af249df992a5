#include "core/kit/portable.h"

#include <string.h>

#include "core/kit/checks.h"
#include "core/kit/oauth_file.h"

#define INLINE_LIMIT (KIT_DESCRIPTOR_LIMIT / 2) /* of all shipped files together */
#define SERVICE_LIMIT 64

void portable_note(Arena *arena, PortableNotes *notes, const Origin *origin, const char *format,
		   ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	*arena_append(arena, notes) =
		(PortableNote){ arena_strdup(arena, text), origin ? *origin : (Origin){ 0 } };
}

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

static void add_file(Plan *plan, const PlanFile *old, PortableNotes *notes)
{
	PlanFile *file = arena_append(plan->arena, &plan->files);

	*file = *old;
	if (old->names_workspace)
		file->content = with_workspace(plan->arena, old->content);
	file->size = strlen(file->content);
	if (!old->in_workspace)
		return;
	file->overwrite = false;
	portable_note(plan->arena, notes, &old->origin,
		      _("There is no files/workspace, so %s is a lifecycle file, "
			"written only where it is missing."),
		      old->path);
}

static void adapt_files(const Plan *old, Plan *plan, PortableNotes *notes)
{
	g_autoptr(GHashTable) winners = find_winners(old);
	size_t total = 0;

	memset(&plan->files, 0, sizeof(plan->files));
	LIST_EACH(file, old->files) {
		if (file->staged)
			continue;
		if (g_hash_table_lookup(winners, file->path) != file)
			portable_note(plan->arena, notes, &file->origin,
				      _("A path is written once, so of the two files at %s only "
					"the one that stays is kept."),
				      file->path);
		else if (file->shipped && !fits_inline(file, &total))
			portable_note(
				plan->arena, notes, &file->origin,
				_("A descriptor holds only short texts, so %s is left out. Copy "
				  "it in with a Dockerfile."),
				file->path);
		else
			add_file(plan, file, notes);
	}
}

static void adapt_oauth(Arena *arena, PlanCredential *credential, PortableNotes *notes)
{
	PlanOauth *oauth = &credential->oauth;

	if (oauth->file_template && !oauth_file_structure(arena, oauth)) {
		portable_note(arena, notes, &credential->origin,
			      _("A credential file is JSON or TOML, so %s is left out. Write it as "
				"a structure."),
			      oauth->file_path);
		oauth->file_path = oauth->file_template = NULL;
	}
	if (oauth->file_structure && oauth_file_has_unknown(oauth->file_structure)) {
		portable_note(arena, notes, &credential->origin,
			      _("An unknown placeholder is an error, so %s is left out."),
			      oauth->file_path);
		oauth->file_path = oauth->file_structure = NULL;
	}
	if (oauth->scope_field && !g_str_equal(oauth->scope_field, "scope"))
		portable_note(
			arena, notes, &credential->origin,
			_("The field of a token reply that holds the scope cannot be named."));
	oauth->scope_field = NULL;
}

/* @service as a v3 name, ending in @number unless that is 1. */
static char *spell_service(Arena *arena, const char *service, unsigned number)
{
	g_autofree char *words =
		g_strcanon(g_ascii_strdown(service, -1), G_CSET_a_2_z G_CSET_DIGITS, ' ');
	const char *suffix = number > 1 ? arena_printf(arena, "-%u", number) : "";
	g_autofree char *stem =
		g_strchomp(g_strndup(g_strchug(words), SERVICE_LIMIT - strlen(suffix)));

	return arena_printf(arena, "%s%s", *stem ? g_strdelimit(stem, " ", '-') : "service",
			    suffix);
}

/* @owners leads from each name in use to the service that has it. Two must not share a key. */
static void adapt_service(Arena *arena, PlanCredential *credential, GHashTable *owners,
			  PortableNotes *notes)
{
	const char *service = credential->service, *owner = NULL;
	char *name = NULL;

	if (!check_label(service) || strstr(service, "${{"))
		return;
	for (unsigned number = 1; !name || (owner && !g_str_equal(owner, service)); number++) {
		name = spell_service(arena, service, number);
		owner = g_hash_table_lookup(owners, name);
	}
	g_hash_table_insert(owners, name, (char *)service);
	portable_note(arena, notes, &credential->origin,
		      _("A service's name has up to 64 lower-case letters and digits, with \"-\" "
			"between them, so %s is now %s."),
		      service, name);
	credential->service = name;
}

static void adapt_credentials(const Plan *old, Plan *plan, PortableNotes *notes)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);

	LIST_EACH(credential, old->credentials)
		g_hash_table_insert(owners, (char *)credential->service,
				    (char *)credential->service);
	memset(&plan->credentials, 0, sizeof(plan->credentials));
	LIST_EACH(credential, old->credentials) {
		if (!credential->variable && credential->inject.count == 0 &&
		    !credential->oauth.declared) {
			portable_note(
				plan->arena, notes, &credential->origin,
				_("A credential needs a variable, a domain or OAuth, so %s is "
				  "left out."),
				credential->service);
			continue;
		}
		PlanCredential *copy = arena_append(plan->arena, &plan->credentials);
		*copy = *credential;
		adapt_service(plan->arena, copy, owners, notes);
		adapt_oauth(plan->arena, copy, notes);
	}
}

static void adapt_interactive(Plan *plan, PortableNotes *notes)
{
	static const char *const nothing[] = { "sh", "-c", ":", NULL };
	const size_t others = plan->install.count + plan->startup.count + plan->files.count;

	if (others > 0 || !plan->interactive || *plan->interactive)
		return;
	memset(&plan->install, 0, sizeof(plan->install));
	*arena_append(plan->arena, &plan->install) =
		(PlanHook){ nothing, "root", .filter_env = true };
	portable_note(plan->arena, notes, NULL,
		      _("An empty \"interactive\" cannot stand alone, so a hook that does nothing "
			"goes with it."));
}

Plan *portable_plan(const Plan *plan, Arena *arena, PortableNotes *notes)
{
	Plan *copy = arena_make(arena, Plan);

	*copy = *plan;
	copy->arena = arena;
	adapt_credentials(plan, copy, notes);
	adapt_files(plan, copy, notes);
	adapt_interactive(copy, notes);
	return copy;
}
