#include "support/kits.h"

#include "base/files.h"

Plan *kits_try(const char *const *texts, const char *const *pairs, PlanMode mode, GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(KitValues) values = kit_values_load(NULL, pairs, NULL);
	bool has_workload = false;

	for (int i = 0; texts[i]; i++) {
		g_autofree char *handle = g_strdup_printf("%c", 'a' + i);
		g_autofree char *file = g_strconcat(handle, ".yaml", NULL);
		Kit *kit = kit_decode(&(KitSource){ handle, file, handle, file, texts[i] }, NULL,
				      error);
		if (!kit)
			return NULL;
		has_workload |= kit->kind == KIT_WORKLOAD;
		g_ptr_array_add(kits, kit);
	}
	if (!has_workload)
		g_ptr_array_add(kits, kit_shell(NULL, NULL));
	return plan_new(kits, values, mode, error);
}

Plan *kits_plan(const char *const *texts, const char *const *pairs)
{
	g_autoptr(GError) error = NULL;
	Plan *plan = kits_try(texts, pairs, PLAN_CHECK, &error);

	if (!plan)
		fail_msg("%s", error->message);
	return plan;
}

void kits_refused(const char *const *texts, const char *message)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = kits_try(texts, NULL, PLAN_CREATE, &error);

	if (plan)
		fail_msg("accepted, though \"%s\" was expected", message);
	assert_contains(error->message, message);
}

static Kit *load_path(const char *path, const KitOptions *options, Diagnostics *diagnostics,
		      GError **error)
{
	g_autofree char *text = files_read(path, KIT_DESCRIPTOR_LIMIT, NULL, error);
	g_autofree char *stem = kit_stem(path);

	return text ? kit_load(&(KitSource){ path, path, stem, path, text }, options, diagnostics,
			       error)
		    : NULL;
}

static Kit *load_part(const KitSource *from, const char *reference, const KitOptions *options,
		      GError **error)
{
	g_autofree char *directory = g_path_get_dirname(from->location);
	g_autofree char *path = g_canonicalize_filename(reference, directory);

	return g_str_equal(reference, KIT_SHELL) ? kit_shell(NULL, error)
						 : load_path(path, options, NULL, error);
}

Kit *kits_load(const char *path, bool strict, Diagnostics *diagnostics, GError **error)
{
	return load_path(path, &(KitOptions){ strict, load_part }, diagnostics, error);
}

Plan *kits_plan_file(const char *path, const char *const *pairs, const PlanContext *context)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(KitValues) values = kit_values_load(NULL, pairs, NULL);

	g_ptr_array_add(kits, kits_load(path, false, NULL, &error));

	Plan *plan = error ? NULL : plan_new_in(kits, values, PLAN_CHECK, context, &error);
	if (!plan)
		fail_msg("%s", error->message);
	return plan;
}

const PlanFile *kits_find_file(const Plan *plan, const char *path)
{
	LIST_EACH(file, plan->files)
		if (g_str_equal(file->path, path))
			return file;
	fail_msg("the plan has no file %s", path);
	return NULL;
}

void assert_strings(const char *const *strings, const char *joined)
{
	assert_non_null(strings);

	g_autofree char *text = g_strjoinv(" ", (char **)strings);
	assert_string_equal(text, joined);
}
