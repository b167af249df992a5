#include "core/agent/context.h"

#include <string.h>

#define MARKER "sbx:kits-section"
#define SECTION_START "<!-- " MARKER " start -->"
#define SECTION_END "<!-- " MARKER " end -->"

/* For the agent, and so not translated. */
static const char guidance[] =
	"## Sandbox\n\n"
	"You are running in a kitbox sandbox. Its network denies by default.\n\n"
	"- A reply that starts with `Blocked by network policy` comes from the sandbox's gateway. "
	"Retrying will not help: tell the user which host you need, and why.\n"
	"- Credentials are added outside the sandbox. Their variables hold placeholders; leave "
	"them.\n"
	"- The user's computer is `host.docker.internal`, on the ports that they have allowed.\n"
	"- To keep a variable for later shells, export it in `/etc/sandbox-persistent.sh`.\n";

char **context_profiles(const Plan *plan, const char *workspace, bool shared)
{
	g_autofree char *parent = g_path_get_dirname(workspace);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, TRUE);

	LIST_EACH(profile, plan->profiles) {
		/* Agents look in the directories above as well, and a file there dirties nothing.
		 */
		const bool above = !profile->directory ||
				   (shared && g_str_equal(profile->directory, workspace));
		g_ptr_array_add(paths, g_build_filename(above ? parent : profile->directory,
							profile->filename, NULL));
	}
	if (paths->len == 0 && plan->instructions.count > 0)
		g_ptr_array_add(paths, g_build_filename(parent, "AGENTS.md", NULL));
	return (char **)g_ptr_array_free(g_steal_pointer(&paths), FALSE);
}

char *context_body_path(const Plan *plan, const PlanInstruction *instruction, const char *profile)
{
	if (instruction->path)
		return g_strdup(instruction->path);

	unsigned earlier = 0;
	for (const PlanInstruction *other = plan->instructions.items; other < instruction; other++)
		earlier +=
			!other->inlined && g_str_equal(other->origin.kit, instruction->origin.kit);
	g_autofree char *directory = g_path_get_dirname(profile);
	g_autofree char *name = g_uri_escape_string(instruction->origin.kit, NULL, TRUE);
	g_autofree char *file = earlier ? g_strdup_printf("%s.%u.md", name, earlier)
					: g_strconcat(name, ".md", NULL);
	return g_build_filename(directory, CONTEXT_DIRECTORY, file, NULL);
}

static GString *section_for(const Plan *plan, const char *profile)
{
	GString *text = g_string_new(guidance);
	LIST_EACH(instruction, plan->instructions)
		if (instruction->inlined && instruction->content)
			g_string_append_printf(text, "\n\n%s", instruction->content);

	const char *heading =
		"\n\n## Kits\n\nRead a kit's instructions before you use what it provides.\n";
	LIST_EACH(instruction, plan->instructions) {
		if (instruction->inlined && instruction->content)
			continue;
		g_autofree char *path = context_body_path(plan, instruction, profile);
		g_string_append_printf(text, "%s\n- %s: `%s`", heading, instruction->origin.kit,
				       path);
		heading = "";
	}
	/* Or a kit could end the section early, and leave text that no later start replaces. */
	g_string_replace(text, MARKER, "sbx-kits-section", 0);
	return text;
}

char *context_merge(const Plan *plan, const char *profile, const char *existing)
{
	g_autoptr(GString) section = section_for(plan, profile);
	const char *end = strstr(existing, SECTION_END);
	const char *start = end ? g_strrstr_len(existing, end - existing, SECTION_START) : NULL;

	if (start)
		return g_strdup_printf("%.*s" SECTION_START "\n%s\n%s", (int)(start - existing),
				       existing, section->str, end);
	g_autoptr(GString) kept = g_string_new(existing);
	g_string_replace(kept, SECTION_END, "", 0);
	return g_strconcat(kept->str, kept->len ? "\n" : "", SECTION_START "\n", section->str,
			   "\n" SECTION_END "\n", NULL);
}
