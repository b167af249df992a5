/* Text that v3 would take for a reference. */
#include <string.h>

#include "base/yaml.h"
#include "core/kit/portable.h"

#define BLANKS " \t\n\f\r"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"
#define ARGS_PREFIX "kit.args."
#define ENV_PREFIX "kit.env."

typedef struct {
	Arena *arena;
	PortableNotes *notes;
	GHashTable *names;
	GHashTable *unanswered; /* the names of those arguments */
	GHashTable *older;	/* the handles of v1 and v2 kits */
	GHashTable *verbatim;	/* the contents that no kit expands */
} Rewriter;

char *portable_name(Arena *arena, const char *name, GHashTable *taken)
{
	char *spelt = g_strdelimit(arena_strdup(arena, name), "-", '_');

	while (g_hash_table_contains(taken, spelt))
		spelt = arena_printf(arena, "%s_", spelt);
	g_hash_table_add(taken, spelt);
	return spelt;
}

GHashTable *portable_names(const Plan *plan, Arena *arena)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	/* A name that v3 can spell stays as it is, so those choose first. */
	for (int dashed = 0; dashed < 2; dashed++)
		LIST_EACH(arg, plan->args)
			if (!arg->value && (strchr(arg->name, '-') != NULL) == dashed &&
			    !g_hash_table_contains(names, arg->name))
				g_hash_table_insert(names, (char *)arg->name,
						    portable_name(arena, arg->name, taken));
	return names;
}

/* Whether the opener before @body, in the text of @node, is a reference awaiting its value. */
static bool is_waiting(const Rewriter *rewriter, const YamlNode *node, const char *body)
{
	const Origin *origin = node->tag;

	if (g_hash_table_contains(rewriter->verbatim, node->text))
		return false;
	if (g_str_has_prefix(body, ENV_PREFIX))
		return !origin || !g_hash_table_contains(rewriter->older, origin->kit) ||
		       g_str_has_prefix(body, ENV_PREFIX "WORKSPACE_DIR ");
	if (!g_str_has_prefix(body, ARGS_PREFIX))
		return false;

	body += strlen(ARGS_PREFIX);
	g_autofree char *name = g_strndup(body, strspn(body, NAME_CHARACTERS));
	return g_hash_table_contains(rewriter->unanswered, name) &&
	       (!origin || (origin->argument && strstr(origin->argument, name)));
}

static void rewrite_scalar(const Rewriter *rewriter, YamlNode *node)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *rest = node->text;
	bool changed = false;

	for (const char *opener = NULL; (opener = strstr(rest, "${{"));) {
		const char *body = opener + 3 + strspn(opener + 3, BLANKS);
		const bool is_ours = strncmp(body, "kit.", strlen("kit.")) == 0;
		const bool literal = is_ours && !is_waiting(rewriter, node, body);
		g_string_append_len(text, rest, opener - rest);
		g_string_append(text, literal ? "${ {" : "${{");
		rest = opener + 3;
		changed |= literal;
		if (literal || !rewriter->names || !g_str_has_prefix(body, ARGS_PREFIX))
			continue;
		body += strlen(ARGS_PREFIX);
		g_autofree char *name = g_strndup(body, strspn(body, NAME_CHARACTERS));
		g_string_append_len(text, rest, body - rest);
		g_string_append(text, g_hash_table_lookup(rewriter->names, name));
		rest = body + strlen(name);
	}
	node->text = arena_strdup(rewriter->arena, g_string_append(text, rest)->str);
	if (changed)
		portable_note(
			rewriter->arena, rewriter->notes, node->tag,
			_("A descriptor cannot hold \"${{ kit\" as plain text, so it is written "
			  "\"${ { kit\". Keep such text in a file."));
}

static void rewrite(const Rewriter *rewriter, const YamlNode *node)
{
	if (node->text && strstr(node->text, "${{"))
		rewrite_scalar(rewriter, (YamlNode *)node);
	LIST_EACH(child, node->children)
		rewrite(rewriter, *child);
}

static void collect_older(const Kit *kit, GHashTable *older)
{
	if (!g_str_equal(kit->schema_version, "3"))
		g_hash_table_add(older, (char *)kit->source.handle);
	LIST_EACH(part, kit->parts)
		if (part->kit)
			collect_older(part->kit, older);
}

void portable_text(const Plan *plan, const YamlNode *node, GHashTable *names, Arena *arena,
		   PortableNotes *notes)
{
	g_autoptr(GHashTable) unanswered = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) older = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) verbatim = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) kits = plan_kits(plan, NULL);

	LIST_EACH(arg, plan->args)
		if (!arg->value)
			g_hash_table_add(unanswered, (char *)arg->name);
	for (unsigned i = 0; kits && i < kits->len; i++)
		collect_older(kits->pdata[i], older);
	LIST_EACH(instruction, plan->instructions)
		if (instruction->path)
			g_hash_table_add(verbatim, (char *)instruction->content);
	rewrite(&(Rewriter){ arena, notes, names, unanswered, older, verbatim }, node);
}
