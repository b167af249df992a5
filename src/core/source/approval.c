#include "core/source/approval.h"

#include "base/files.h"
#include "base/paths.h"
#include "core/kit/permissions.h"
#include "core/source/unpack.h"

#define DIRECTORY "approvals"
#define FILE_LIMIT ((size_t)512 << 20)

enum {
	KEPT_LIMIT = 8, /* of one kit's approved plans, so that argument values can alternate */
};

/* One file for all versions of a kit: {"source", "plans"}, the latest plan first. */
static char *record_path(const char *identity)
{
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
	g_autofree char *file = g_strconcat(DIRECTORY "/", name, ".json", NULL);
	return paths_data(file);
}

/* A record that cannot be read approves nothing. */
static json_t *read_plans(const char *identity)
{
	g_autofree char *path = record_path(identity);
	g_autoptr(json_t) record = json_read(path, FILE_LIMIT);
	json_t *plans = json_object_get(record, "plans");
	return json_is_array(plans) ? json_incref(plans) : json_array();
}

static bool record(const char *identity, json_t *plans, const Plan *plan, GError **error)
{
	g_autofree char *directory = paths_data(DIRECTORY);
	g_autofree char *path = record_path(identity);
	json_t *stored = plan_to_json(plan);

	/* The bulk of a plan, and nothing to do with access. */
	json_array_clear(json_object_get(stored, "files"));
	json_array_clear(json_object_get(stored, "kits"));
	json_object_del(stored, "workload");
	json_array_insert_new(plans, 0, stored);
	json_array_remove(plans, KEPT_LIMIT);
	g_autoptr(json_t) whole =
		json_pack("{so sO}", "source", json_text(identity), "plans", plans);
	g_autofree char *text = json_format(whole, JSON_COMPACT);
	return files_make_directory(directory, error) && files_write(path, text, -1, 0600, error);
}

/* A line for each thing that @after opens. @before may be NULL. */
static char *describe_opening(const Plan *before, const Plan *after)
{
	g_autoptr(Arena) arena = arena_new();
	const PermissionChanges changes = permissions_compare(before, after, arena);
	GString *text = g_string_new(NULL);

	LIST_EACH(change, changes)
		if (change->opens)
			permission_list_opened(text, &change->permission);
	return g_string_free(text, FALSE);
}

/* What to show the user, or NULL if an approved plan covers @plan. */
static char *find_request(const Kit *kit, const json_t *plans, const Plan *plan)
{
	const KitSource *source = &kit->source;
	g_autofree char *wider = NULL;

	for (size_t i = 0; i < json_array_size(plans); i++) {
		g_autoptr(Plan) approved = plan_from_json(json_array_get(plans, i), NULL);
		g_autofree char *opened = approved ? describe_opening(approved, plan) : NULL;
		if (opened && !*opened)
			return NULL;
		if (!wider)
			wider = g_steal_pointer(&opened);
	}
	if (wider)
		return g_strdup_printf(_("Kit %s (%.19s) asks for more than you approved:\n%s"),
				       source->reference, source->pin, wider);
	g_autofree char *all = describe_opening(NULL, plan);
	return g_strdup_printf(
		*all ? _("Kit %s (%.19s) is new here. It can run code in the sandbox, and asks "
			 "for:\n%s")
		     : _("Kit %s (%.19s) is new here. It can run code in the sandbox, and asks "
			 "for no further access.\n%s"),
		source->reference, source->pin, all);
}

static bool approve(const Kit *kit, const Reference *reference, const KitValues *values, Job *job,
		    GError **error)
{
	g_autofree char *identity = g_strjoin("#dir=", reference->source, reference->path, NULL);
	g_autoptr(GPtrArray) alone = kit_array_new();
	g_ptr_array_add(alone, kit_ref(kit));
	g_autoptr(Plan) plan = plan_new(alone, values, PLAN_PREVIEW, error);
	if (!plan)
		return false;

	g_autoptr(json_t) plans = read_plans(identity);
	g_autofree char *request = find_request(kit, plans, plan);
	if (!request)
		return true;
	if (job_confirm(job, _("%sUse it?"), request))
		return record(identity, plans, plan, error);
	return job_check(job, error) &&
	       error_set(
		       error, ERROR_FAILED,
		       _("kit \"%s\" is not approved.\n%sTo agree without a terminal, add --yes."),
		       kit->source.reference, request);
}

/* A remote kit's plan has its parts in it, so only a local kit's need a look of their own. */
static bool visit(const Kit *kit, const KitValues *values, Job *job, GError **error)
{
	if (kit->source.pin && !g_str_has_prefix(kit->source.pin, ZIP_PIN_PREFIX)) {
		g_autoptr(Reference) reference =
			reference_parse(kit->source.reference, REFERENCE_AS_WORKLOAD, NULL, error);
		return reference &&
		       (reference->is_builtin || approve(kit, reference, values, job, error));
	}
	LIST_EACH(part, kit->parts)
		if (part->kit && !visit(part->kit, values, job, error))
			return false;
	return true;
}

bool approval_require(const GPtrArray *kits, const KitValues *values, Job *job, GError **error)
{
	for (unsigned i = 0; i < kits->len; i++) {
		if (!visit(kits->pdata[i], values, job, error))
			return false;
	}
	return true;
}
