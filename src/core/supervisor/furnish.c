#include "core/supervisor/furnish.h"

#include <string.h>

#include "base/files.h"
#include "core/agent/context.h"
#include "core/kit/delta.h"
#include "core/sandbox/storage.h"
#include "core/supervisor/files.h"
#include "core/workspace/place.h"

#define GUEST_DIRECTORIES "/var/lib/kitbox/workspace"

static bool prepare_volumes(Supervisor *supervisor, GError **error)
{
	LIST_EACH(volume, supervisor->plan->volumes) {
		/* A disk remembers, also what its user has changed since. */
		if (!volume->tmpfs && delta_has_volume(supervisor->applied, volume->path))
			continue;
		g_autofree char *path = place_mount_point(supervisor->sandbox, volume->path);
		Buffer fields = { 0 };
		fields_add(&fields, "path", path);
		fields_add(&fields, "user", supervisor->environment->user);
		fields_add_number(&fields, "mode",
				  g_ascii_strtoll(volume->mode ? volume->mode : "755", NULL, 8));
		if (!guest_ask(supervisor->guest, CALL_DIRECTORY, &fields, supervisor->job, error))
			return false;
	}
	return true;
}

static bool show_at(Supervisor *supervisor, const char *path, const char *directory, GError **error)
{
	Buffer fields = { 0 };
	fields_add(&fields, "path", path);
	fields_add(&fields, "bind", directory);
	return guest_ask(supervisor->guest, CALL_DIRECTORY, &fields, supervisor->job, error);
}

static bool prepare_guest_directories(Supervisor *supervisor, GError **error)
{
	for (char **name = supervisor->sandbox->setup.guest_directories; *name; name++) {
		g_autofree char *file = g_uri_escape_string(*name, NULL, TRUE);
		g_autofree char *kept = g_build_filename(GUEST_DIRECTORIES, file, NULL);
		g_autofree char *path =
			g_build_filename(supervisor->sandbox->workspaces[0].target, *name, NULL);
		Buffer make = { 0 };
		fields_add(&make, "path", kept);
		fields_add(&make, "user", supervisor->environment->user);
		if (!guest_ask(supervisor->guest, CALL_DIRECTORY, &make, supervisor->job, error) ||
		    !show_at(supervisor, path, kept, error))
			return false;
	}
	return true;
}

static bool place_workspace(Supervisor *supervisor, GError **error)
{
	const Sandbox *sandbox = supervisor->sandbox;
	return !place_is_second(sandbox) ||
	       show_at(supervisor, place_of(sandbox), sandbox->workspaces[0].target, error);
}

static bool show_skill(Supervisor *supervisor, const PlanMount *place, const char *name,
		       const char *directory, GError **error)
{
	g_autofree char *path = g_build_filename(place->path, name, NULL);
	return show_at(supervisor, path, directory, error);
}

static bool show_users_skills(Supervisor *supervisor, const PlanMount *place, GError **error)
{
	g_autofree char *store = storage_skills_directory();
	g_auto(GStrv) names = files_list(store);

	for (char **name = names; *name && supervisor->sandbox->grants.skills != SKILLS_OFF;
	     name++) {
		g_autofree char *own = g_build_filename(store, *name, NULL);
		g_autofree char *aside =
			g_build_filename(STORAGE_SKILLS_ASIDE, place->path, *name, NULL);
		if (g_file_test(own, G_FILE_TEST_IS_DIR) &&
		    !g_file_test(own, G_FILE_TEST_IS_SYMLINK) &&
		    !show_skill(supervisor, place, *name, aside, error))
			return false;
	}
	return true;
}

static bool prepare_skills(Supervisor *supervisor, GError **error)
{
	const Plan *plan = supervisor->plan;
	if (plan->skills.count == 0)
		return true;

	LIST_EACH(skill, plan->skills) {
		g_autofree char *path = g_build_filename(skill->path, "SKILL.md", NULL);
		g_autofree char *text = guest_files_read(supervisor, path, error);
		if (!text)
			return false;
		if (!*text)
			return error_set(error, ERROR_INVALID, _("kit \"%s\": its image has no %s"),
					 skill->origin.kit, path);
	}
	LIST_EACH(place, plan->skill_stores) {
		LIST_EACH(skill, plan->skills)
			if (!show_skill(supervisor, place, skill->name, skill->path, error))
				return false;
		if (!show_users_skills(supervisor, place, error))
			return false;
	}
	return true;
}

static bool write_profile(Supervisor *supervisor, const char *profile, GError **error)
{
	const Plan *plan = supervisor->plan;
	LIST_EACH(instruction, plan->instructions) {
		g_autofree char *path = context_body_path(plan, instruction, profile);
		if (!instruction->inlined && !instruction->path &&
		    !guest_files_write_text(supervisor, path, instruction->content, FILE_REPLACE,
					    error))
			return false;
	}
	g_autofree char *existing = guest_files_read(supervisor, profile, error);
	g_autofree char *merged = existing ? context_merge(plan, profile, existing) : NULL;
	return merged && (g_str_equal(merged, existing) ||
			  guest_files_write_text(supervisor, profile, merged, FILE_REPLACE, error));
}

static bool write_profiles(Supervisor *supervisor, const Plan *naming, GError **error)
{
	g_auto(GStrv) profiles = context_profiles(naming, supervisor->environment->workspace,
						  supervisor->sandbox->workspace_count > 0);

	for (char **profile = profiles; *profile; profile++) {
		if (place_is_shared(supervisor->sandbox, *profile))
			job_report(supervisor->job, JOB_WARNING,
				   _("the kits' instructions are not written to %s, which is in "
				     "your workspace"),
				   *profile);
		else if (!write_profile(supervisor, *profile, error))
			return false;
	}
	return true;
}

/* A file that only the old plan names must not go on holding that plan's instructions. */
static bool write_context(Supervisor *supervisor, GError **error)
{
	const Plan *old = supervisor->applied;
	return (!old || old == supervisor->plan || write_profiles(supervisor, old, error)) &&
	       write_profiles(supervisor, supervisor->plan, error);
}

static void add_git_setting(GString *text, const char *key, const char *value)
{
	g_string_append_printf(text, "\t%s = \"", key);
	for (; *value; value++)
		g_string_append_printf(text, "%s%c", strchr("\\\"", *value) ? "\\" : "", *value);
	g_string_append(text, "\"\n");
}

static bool write_git_identity(Supervisor *supervisor, GError **error)
{
	const SandboxGrants *grants = &supervisor->sandbox->grants;
	if (supervisor->applied || !grants->git_name || !grants->git_email)
		return true;
	g_autoptr(GString) text = g_string_new("\n[user]\n");
	add_git_setting(text, "name", grants->git_name);
	add_git_setting(text, "email", grants->git_email);
	return guest_files_write_text(supervisor, "~/.gitconfig", text->str, FILE_APPEND, error);
}

bool furnish_guest(Supervisor *supervisor, GError **error)
{
	static bool (*const steps[])(Supervisor *,
				     GError **) = { prepare_volumes, prepare_guest_directories,
						    place_workspace, prepare_skills,
						    write_context,   write_git_identity };

	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
		GError *problem = NULL;
		if (!steps[i](supervisor, &problem) &&
		    !supervisor_tolerate(supervisor, problem, error))
			return false;
	}
	return true;
}
