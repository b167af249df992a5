/* The name of a v1 or v2 kit, the kits that it names, and what those lock. */
#include <string.h>

#include "core/kit/mention.h"
#include "core/kit/v2.h"

/* For each of @kit's arguments, the valid one of @values that @handle gets, or else its default. */
static const char **values_for(const Kit *kit, const KitValues *values, const char *handle)
{
	const char **chosen = g_new0(const char *, kit->args.count + 1);

	LIST_EACH(arg, kit->args) {
		const char *given = kit_values_get(values, handle, arg->name);
		const bool valid = given && kit_arg_check(arg, given, NULL, NULL) == KIT_ARG_VALID;
		chosen[arg - kit->args.items] = valid ? given : arg->default_value;
	}
	return chosen;
}

static const char *name_for(const Kit *kit, const YamlNode *name, const KitValues *values,
			    const char *handle)
{
	g_autofree const char **chosen = values_for(kit, values, handle);
	return expand_text(kit, kit->arena, chosen, name);
}

/* Values are addressed by the name, which may itself be made of them. */
static const char *find_handle(const Kit *kit, const KitValues *values)
{
	const YamlNode *name = yaml_get(kit->root, "name");
	Mention mention;

	if (!name || !name->text)
		return kit->source.handle;
	if (!mention_find(kit, name->text, &mention))
		return name->text;
	for (size_t i = 0; i < kit_values_count(values); i++) {
		const KitValue *value = kit_values_at(values, i);
		if (value->handle && g_str_equal(value->name, mention.arg->name) &&
		    g_strcmp0(name_for(kit, name, values, value->handle), value->handle) == 0)
			return value->handle;
	}
	return name_for(kit, name, values, NULL);
}

static void collect_used(const Kit *kit, const YamlNode *node, const char **chosen, char ***pairs)
{
	if (!node)
		return;
	LIST_EACH(item, node->children)
		collect_used(kit, *item, chosen, pairs);
	for (Mention found = { .end = node->text };
	     node->text && mention_find(kit, found.end, &found);) {
		const char *value = chosen[found.arg - kit->args.items];
		if (value != found.arg->default_value)
			*pairs = g_environ_setenv(*pairs, found.arg->name, value, FALSE);
	}
}

void v2_fix_early_values(Kit *kit, const KitValues *values)
{
	if (kit_values_count(values) == 0 || kit->args.count == 0)
		return;

	g_autofree const char **chosen = values_for(kit, values, find_handle(kit, values));
	g_auto(GStrv) pairs = NULL;
	collect_used(kit, yaml_get(kit->root, "name"), chosen, &pairs);
	collect_used(kit, yaml_get(kit->root, "extends"), chosen, &pairs);
	collect_used(kit, yaml_get(kit->root, "mixins"), chosen, &pairs);
	kit->source.build_args = arena_strdupv(kit->arena, (const char *const *)pairs);
}

const char *v2_early_text(const Kit *kit, const YamlNode *node)
{
	if (!strstr(node->text, "${{"))
		return node->text;

	g_autofree const char **values = g_new0(const char *, kit->args.count + 1);
	LIST_EACH(arg, kit->args)
		values[arg - kit->args.items] = expand_build_value(kit, arg);
	return expand_text(kit, kit->arena, values, node);
}

void v2_add_part(Kit *kit, KitPartRole role, const Place *place)
{
	if (!place_is_filled(place) || !place->node->text)
		return;

	const char *reference = v2_early_text(kit, place->node);
	KitPart part = { role, reference ? reference : place->node->text, .node = place->node };
	if (!reference)
		part.problem =
			arena_printf(kit->arena, _("\"%.200s\" waits for a value"), part.reference);
	if (*part.reference)
		*arena_append(kit->arena, &kit->parts) = part;
}

static const Kit *parent_of(const Kit *kit)
{
	return kit->parts.count > 0 && kit->parts.items->role == KIT_PART_PARENT
		       ? kit->parts.items->kit
		       : NULL;
}

/* Version 1's "agent" is the same block as "sandbox". */
static const YamlNode *find_field(const Kit *kit, const char *path)
{
	g_auto(GStrv) keys = g_strsplit(path, ".", -1);
	const YamlNode *node = yaml_get(kit->root, *keys);

	if (g_strcmp0(*keys, "sandbox") == 0 || g_strcmp0(*keys, "agent") == 0) {
		node = yaml_get(kit->root, "sandbox");
		node = node ? node : yaml_get(kit->root, "agent");
	}
	for (char **key = keys + 1; node && *key; key++)
		node = yaml_get(node, *key);
	return node && node->kind != YAML_NULL ? node : NULL;
}

/* A reference may mean something else in each kit. */
static bool is_same(const YamlNode *own, const YamlNode *locked)
{
	g_autoptr(json_t) first = yaml_to_json(own);
	g_autoptr(json_t) second = locked ? yaml_to_json(locked) : NULL;
	g_autofree char *text = json_format(first, JSON_COMPACT);

	return json_equal(first, second) && !strstr(text, "${{");
}

static void check_lock(const Decoder *decoder, const Kit *owner, const char *path)
{
	const YamlNode *own = find_field(decoder->kit, path), *locked = find_field(owner, path);

	for (const Kit *kit = parent_of(owner); kit && !locked; kit = parent_of(kit))
		locked = find_field(kit, path);
	if (own && !is_same(own, locked))
		decoder_error(
			decoder, &(Place){ own, &(Place){ decoder->kit->root }, path },
			_("\"%s\" locks this field, so a kit that extends it cannot change it"),
			owner->source.handle);
}

void v2_check_locks(const Decoder *decoder)
{
	for (const Kit *owner = parent_of(decoder->kit); owner; owner = parent_of(owner)) {
		const Place locks = { yaml_get(owner->root, "locked") };
		PLACE_EACH(lock, &locks)
			if (place_is_filled(&lock))
				check_lock(decoder, owner, lock.node->text);
	}
}
