#include "core/kit/edit/rename.h"

#include <string.h>

#include "core/kit/edit/span.h"
#include "core/kit/expand.h"

/* Where the name @from is written in its declaration, or NULL. */
static const char *find_declaration(const char *text, const char *from)
{
	g_autoptr(Arena) arena = arena_new();
	const Span *root =
		yaml_parse(arena, text, &(YamlMark){ 0 }, NULL) ? span_parse(arena, text) : NULL;
	const gssize section = root && root->kind == SPAN_MAP ? span_find_key(root, "args") : -1;
	const Span *args = section >= 0 ? &root->children.items[section + 1] : NULL;
	const gssize at = args && args->kind == SPAN_MAP ? span_find_key(args, from) : -1;
	const Span *key = at >= 0 ? &args->children.items[at] : NULL;

	return key ? g_strrstr_len(text + key->start, (gssize)(key->end - key->start), from) : NULL;
}

static bool check_name(const Kit *kit, const char *name, GError **error)
{
	const char *end = name + strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

	if (*end || end == name)
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" cannot be the name of an argument"), name);
	return !kit_find_arg(kit, name) ||
	       error_set(error, ERROR_EXISTS, _("the kit has an argument \"%s\" already"), name);
}

char *rename_argument(const Kit *kit, const char *from, const char *to, GError **error)
{
	if (!check_name(kit, to, error))
		return NULL;
	g_autofree char *text = expand_rename(kit, kit->source.text, from, to);
	const char *name = find_declaration(text, from);

	if (name)
		return g_strdup_printf("%.*s%s%s", (int)(name - text), text, to,
				       name + strlen(from));
	error_set(error, ERROR_UNSUPPORTED,
		  _("this part of the kit is written in a way that cannot be changed "
		    "safely; make the change in an editor"));
	return NULL;
}
