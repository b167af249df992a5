/*
 * A set, merged for publishing. Capability entries stay apart, each as a group of one with its
 * source, so they are merged at create by the same code as any composition.
 */
#include <string.h>

#include "core/source/oci.h"
#include "core/source/published.h"

typedef struct {
	const Kit *set;
	json_t *descriptor;
	json_t *config; /* the "config" of the image config */
	json_t *capabilities;
	json_t *provided; /* maps a name to who provides it */
} Merge;

static json_t *ensure(json_t *object, const char *key, json_t *(*make)(void))
{
	json_t *value = json_object_get(object, key);
	if (!value || json_is_null(value))
		json_object_set_new(object, key, value = make());
	return value;
}

static char *extend_path(const char *path, const char *more)
{
	GString *result = g_string_new(path);
	g_auto(GStrv) known = g_strsplit(strchr(path, '=') + 1, ":", -1);
	g_auto(GStrv) added = g_strsplit(strchr(more, '=') + 1, ":", -1);

	for (char **element = added; *element; element++) {
		if (**element && !g_strv_contains((const char *const *)known, *element))
			g_string_append_printf(result, ":%s", *element);
	}
	return g_string_free(result, FALSE);
}

static bool add_variable(const Merge *merge, const char *variable, GError **error)
{
	json_t *env = ensure(merge->config, "Env", json_array);
	const size_t length = strcspn(variable, "=");

	for (size_t i = 0; i < json_array_size(env); i++) {
		const char *known = json_string_value(json_array_get(env, i));
		if (strncmp(known, variable, length + 1) != 0)
			continue;
		if (!g_str_has_prefix(variable, "PATH="))
			return g_str_equal(known, variable) ||
			       error_set(error, ERROR_INVALID,
					 _("two members give the variable %.*s different values"),
					 (int)length, variable);
		g_autofree char *path = extend_path(known, variable);
		return json_array_set_new(env, i, json_text(path)) == 0;
	}
	return json_array_append_new(env, json_text(variable)) == 0;
}

static bool add_image(const Merge *merge, const Kit *member, json_t *diff_ids, json_t *layers,
		      Job *job, GError **error)
{
	static const char *const unions[] = { "Labels", "ExposedPorts", "Volumes" };
	g_autoptr(OciImage) image =
		oci_image_resolve(member->source.image, PULL_DEFAULT, job, error);
	if (!image || !oci_image_fetch(image, job, error))
		return false;

	LIST_EACH(layer, image->layers) {
		OciBlob blob = *layer;
		/* An OCI manifest has OCI's names for the same bytes. */
		if (g_str_has_suffix(blob.media_type, ".tar.gzip"))
			blob.media_type = OCI_TYPE_LAYER_GZIP;
		json_array_append_new(layers, oci_blob_json(&blob));
		json_array_append_new(diff_ids, json_string(layer->diff_id));
	}
	g_autoptr(json_t) own = json_deep_copy(json_object_get(image->config, "config"));
	if (member->kind == KIT_WORKLOAD) {
		json_object_update(merge->config, own);
		return true;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(unions); i++) {
		if (json_object_size(json_object_get(own, unions[i])))
			json_object_update_missing(ensure(merge->config, unions[i], json_object),
						   json_object_get(own, unions[i]));
	}
	g_auto(GStrv) variables = json_to_strv(json_object_get(own, "Env"));
	for (char **variable = variables; *variable; variable++) {
		if (!add_variable(merge, *variable, error))
			return false;
	}
	return true;
}

/* Keeps a member's export: in the image if its value is pinned, else on the set's argument. */
static bool keep_export(const Merge *merge, const KitArg *arg, const char *value, GError **error)
{
	const char *name = strstr(value, "${{") ? strstr(value, "kit.args.") : NULL;
	if (!name) {
		g_autofree char *variable = g_strconcat(arg->env, "=", value, NULL);
		return add_variable(merge, variable, error);
	}
	name += strlen("kit.args.");
	json_t *own = json_object_getn(json_object_get(merge->descriptor, "args"), name,
				       strcspn(name, " \t}"));
	const char *exported = json_get_string(own, "env");
	if (exported && !g_str_equal(exported, arg->env))
		return error_set(error, ERROR_INVALID,
				 _("one argument of the set would have to export both %s and %s"),
				 exported, arg->env);
	json_object_set_new(own, "env", json_text(arg->env));
	return true;
}

/* The member's descriptor with its arguments pinned, or handed on to the set's. */
static json_t *answer_arguments(const Merge *merge, const KitPart *part, const json_t *item,
				GError **error)
{
	g_autoptr(json_t) values = json_object();

	LIST_EACH(arg, part->kit->args) {
		const char *given = json_get_string(json_object_get(item, "args"), arg->name);
		const char *value = given ? given : arg->default_value;
		if (arg->build_arg || (!value && !arg->required))
			continue;
		if (!value) {
			error_set(error, ERROR_INVALID,
				  _("the set must give \"%s\" a value for %s"), arg->name,
				  part->reference);
			return NULL;
		}
		json_object_set_new(values, arg->name, json_text(value));
		if (arg->env && !keep_export(merge, arg, value, error))
			return NULL;
	}
	g_autoptr(json_t) published = published_json(part->kit);
	return published_substitute(published, values);
}

static void add_capabilities(const Merge *merge, const json_t *descriptor, const char *kit)
{
	const json_t *items = json_object_get(descriptor, "capabilities");

	for (size_t i = 0; i < json_array_size(items); i++) {
		g_autoptr(json_t) item = json_deep_copy(json_array_get(items, i));
		json_t *source = json_incref(json_object_get(item, "source"));
		json_t *group = json_incref(json_object_get(item, "group"));
		if (!source)
			source = json_pack("{ss so}", "kit", kit, "path",
					   json_sprintf("capabilities[%zu]", i));
		if (!group)
			group = json_pack("{sb s[O]}", "optional",
					  json_get_boolean(item, "optional"), "capabilities", item);
		json_object_del(item, "optional");
		json_object_del(item, "source");
		json_array_append_new(merge->capabilities,
				      json_pack("{so so}", "group", group, "source", source));
	}
}

static void add_once(json_t *descriptor, const char *key, json_t *value)
{
	g_autoptr(json_t) own = value;
	json_t *list = ensure(descriptor, key, json_array);

	for (size_t i = 0; i < json_array_size(list); i++) {
		if (json_equal(json_array_get(list, i), own))
			return;
	}
	json_array_append(list, own);
}

static void add_relations(const Merge *merge, const Kit *kit)
{
	static const char *const keys[] = { [KIT_PROVIDES] = "provides",
					    [KIT_REQUIRES] = "requires",
					    [KIT_INTEGRATES] = "integrates",
					    [KIT_CONFLICTS] = "conflicts" };

	LIST_EACH(relation, kit->relations) {
		const bool is_need =
			relation->kind == KIT_REQUIRES || relation->kind == KIT_INTEGRATES;
		if (relation->kind >= G_N_ELEMENTS(keys) ||
		    (is_need && json_object_get(merge->provided, relation->name)))
			continue;
		add_once(merge->descriptor, keys[relation->kind],
			 relation->kind == KIT_PROVIDES && relation->version
				 ? json_sprintf("%s@%s", relation->name, relation->version)
				 : json_text(relation->text));
	}
	for (const char *const *license = kit->licenses; license && *license; license++)
		add_once(merge->descriptor, "licenses", json_text(*license));
}

static void note_provides(const Merge *merge, const Kit *kit)
{
	LIST_EACH(relation, kit->relations)
		if (relation->kind == KIT_PROVIDES)
			json_object_set(merge->provided, relation->name, json_true());
}

static bool check_members(const Merge *merge, GError **error)
{
	note_provides(merge, merge->set);
	LIST_EACH(part, merge->set->parts) {
		if (!part->kit)
			return error_set(error, ERROR_FAILED, "%s", part->problem);
		if (!part->kit->source.published)
			return error_set(error, ERROR_INVALID,
					 _("the member %s is not a published v3 kit"),
					 part->reference);
		note_provides(merge, part->kit);
	}
	return true;
}

/* The members in the order in which a sandbox would compose them, with NULL for the set itself. */
static GPtrArray *order_members(const Kit *set, GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_ptr_array_add(kits, kit_ref(set));
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, error);
	if (!plan)
		return NULL;

	GPtrArray *order = g_ptr_array_new();
	for (const char *const *handle = plan->order; handle && *handle; handle++) {
		const KitPart *found = NULL;
		LIST_EACH(part, set->parts)
			if (!found && g_str_equal(part->kit->source.handle, *handle) &&
			    !g_ptr_array_find(order, part, NULL))
				found = part;
		if (!g_ptr_array_find(order, found, NULL))
			g_ptr_array_add(order, (void *)found);
	}
	LIST_EACH(part, set->parts)
		if (!g_ptr_array_find(order, part, NULL))
			g_ptr_array_add(order, part);
	if (!g_ptr_array_find(order, NULL, NULL))
		g_ptr_array_add(order, NULL);
	return order;
}

static bool add_declarations(const Merge *merge, const KitPart *part, GError **error)
{
	if (!part) {
		add_capabilities(merge, merge->descriptor, merge->set->source.handle);
		add_relations(merge, merge->set);
		return true;
	}
	json_t *item = json_array_get(json_object_get(merge->descriptor, "kits"),
				      part - merge->set->parts.items);
	g_autoptr(json_t) member = answer_arguments(merge, part, item, error);
	if (!member)
		return false;
	json_object_set_new(item, "digest", json_string(part->kit->source.pin));
	add_capabilities(merge, member, part->reference);
	add_relations(merge, part->kit);
	return true;
}

bool published_merge_set(const Kit *kit, json_t *descriptor, json_t *config, json_t *layers,
			 Job *job, GError **error)
{
	g_autoptr(json_t) capabilities = json_array();
	g_autoptr(json_t) provided = json_object();
	const Merge merge = { kit, descriptor, json_object_get(config, "config"), capabilities,
			      provided };
	json_t *diff_ids = json_object_get(json_object_get(config, "rootfs"), "diff_ids");
	g_autoptr(GPtrArray) order =
		check_members(&merge, error) ? order_members(kit, error) : NULL;
	KitKind kind = KIT_MIXIN;
	if (!order)
		return false;

	LIST_EACH(part, kit->parts) {
		if (part->kit->kind != KIT_WORKLOAD)
			continue;
		kind = KIT_WORKLOAD;
		if (!add_image(&merge, part->kit, diff_ids, layers, job, error))
			return false;
	}
	for (unsigned i = 0; i < order->len; i++) {
		const KitPart *part = order->pdata[i];
		if (part && part->kit->kind != KIT_WORKLOAD &&
		    !add_image(&merge, part->kit, diff_ids, layers, job, error))
			return false;
	}
	json_object_del(descriptor, "provides");
	json_object_del(descriptor, "requires");
	json_object_del(descriptor, "integrates");
	for (unsigned i = 0; i < order->len; i++) {
		if (!add_declarations(&merge, order->pdata[i], error))
			return false;
	}
	json_object_set(descriptor, "capabilities", capabilities);
	json_object_set_new(descriptor, "kind", json_string(kit_kind_name(kind)));
	json_object_set_new(descriptor, "licenses",
			    published_sorted_once(json_object_get(descriptor, "licenses")));
	return true;
}
