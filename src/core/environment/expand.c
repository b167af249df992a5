/* ${{ env }} references. They are replaced in parsed scalars, so no value can add structure. */
#include <string.h>

#include "core/environment/document.h"

#define OPENER "${{"
#define BLANKS " \t\n\r"
#define ARGUMENT_PREFIX "env.args."

enum {
	NODE_LIMIT = 10000,
};

typedef struct {
	const Document *document;
	size_t size; /* of the text made so far */
	size_t nodes;
} Expander;

static const char *argument_value(const Document *document, const Place *place, const char *name)
{
	const Env *env = document->env;
	const KitArg *arg = kit_find_arg(&env->declared, name);
	if (arg) {
		const char *given = kit_values_get(env->choices.arguments, NULL, name);
		return given ? given : arg->default_value;
	}
	const char *nearest =
		decoder_is_full(&document->decoder) ? NULL : kit_nearest_arg(&env->declared, name);
	if (nearest)
		decoder_error(&document->decoder, place,
			      _("the argument \"%.100s\" is not declared; did you mean \"%s\"?"),
			      name, nearest);
	else
		decoder_error(&document->decoder, place,
			      _("the argument \"%.100s\" is not declared under \"args\""), name);
	return "";
}

/* The value of the reference whose name is at @body, with *@end set past it. NULL if it has none.
 */
static const char *resolve(const Document *document, const Place *place, const char *body,
			   const char **end)
{
	const size_t length = strcspn(body, BLANKS "}$");
	const char *close = body + length + strspn(body + length, BLANKS);
	g_autofree char *name = g_strndup(body, length);

	if (g_str_has_prefix(close, "}}")) {
		*end = close + 2;
		if (g_str_equal(name, "env.projectDir"))
			return document->env->directory;
		if (g_str_equal(name, "env.fileDir"))
			return document->file->directory;
		if (g_str_has_prefix(name, ARGUMENT_PREFIX))
			return argument_value(document, place, name + strlen(ARGUMENT_PREFIX));
	}
	decoder_error(&document->decoder, place,
		      _("unknown reference; write ${{ env.args.NAME }}, ${{ env.projectDir }} or "
			"${{ env.fileDir }}"));
	return NULL;
}

/* Other openers, such as that of "${{ github.sha }}", are ordinary text. */
static const char *find_body(const char *opener)
{
	const char *body = opener + strlen(OPENER);
	body += strspn(body, BLANKS);
	return g_str_has_prefix(body, "env.") ? body : NULL;
}

static void substitute(const Expander *expander, const Place *place, GString *text)
{
	const char *rest = place->node->text;

	for (const char *opener; expander->size + text->len <= KIT_DESCRIPTOR_LIMIT &&
				 (opener = strstr(rest, OPENER));) {
		const bool escaped = opener > rest && opener[-1] == '$';
		const char *body = escaped ? NULL : find_body(opener);

		g_string_append_len(text, rest, opener - rest - escaped);
		rest = opener + strlen(OPENER);
		const char *value = body ? resolve(expander->document, place, body, &rest) : NULL;
		g_string_append(text, value ? value : OPENER);
	}
	g_string_append(text, rest);
}

static const YamlNode *expand_scalar(Expander *expander, const Place *place)
{
	if (!strstr(place->node->text, OPENER))
		return place->node;
	g_autoptr(GString) text = g_string_new(NULL);
	substitute(expander, place, text);
	expander->size += text->len;

	/* An empty value leaves a key out, but one that spells "null" is that word. */
	const YamlKind kind = place->node->plain ? yaml_plain_kind(text->str) : YAML_STRING;
	Arena *arena = expander->document->env->arena;
	YamlNode *node = yaml_new(arena, kind == YAML_NULL && text->len > 0 ? YAML_STRING : kind,
				  arena_strdup(arena, text->str), NULL);
	node->start = place->node->start;
	return node;
}

static void refuse_reference(const Expander *expander, const Place *place)
{
	for (const char *at = place->node->text; (at = strstr(at, OPENER)); at++) {
		if (find_body(at) && (at == place->node->text || at[-1] != '$')) {
			decoder_error(&expander->document->decoder, place,
				      _("a reference cannot be used in a key, or under \"args\""));
			return;
		}
	}
}

static bool is_spent(const Expander *expander)
{
	return expander->nodes > NODE_LIMIT || expander->size > KIT_DESCRIPTOR_LIMIT;
}

static const YamlNode *expand(Expander *expander, const Place *place, bool in_args)
{
	Arena *arena = expander->document->env->arena;

	expander->nodes++;
	if (is_spent(expander))
		return place->node;
	if (place->node->text && in_args)
		refuse_reference(expander, place);
	if (place->node->text)
		return in_args ? place->node : expand_scalar(expander, place);

	YamlNode *copy = yaml_new(arena, place->node->kind, NULL, NULL);
	copy->start = place->node->start;
	PLACE_EACH(child, place) {
		if (child.key) {
			const Place key = place_key(&child);
			refuse_reference(expander, &key);
			*arena_append(arena, &copy->children) = key.node;
		}
		const bool is_args = !place->parent && g_strcmp0(child.key, "args") == 0;
		const YamlNode *value = expand(expander, &child, in_args || is_args);
		*arena_append(arena, &copy->children) = value;
	}
	return copy;
}

const YamlNode *document_expand(const Document *document)
{
	const Place root = { document->file->document.root };
	Expander expander = { document };
	const YamlNode *expanded = expand(&expander, &root, false);

	if (!is_spent(&expander))
		return expanded;
	decoder_error(&document->decoder, &root,
		      _("an environment file has at most %d values, and its references give at "
			"most %zu KiB"),
		      NODE_LIMIT, KIT_DESCRIPTOR_LIMIT / 1024);
	return NULL;
}
