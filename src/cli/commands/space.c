/* df and prune. */
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/image/builder.h"
#include "core/image/usage.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/storage.h"
#include "core/workspace/unsaved.h"

static const Option df_options[] = {
	{ "verbose", 'v', NULL, N_("List every item") },
	{ 0 },
};

static const Option prune_options[] = {
	{ "cache", 0, NULL, N_("Free only the cache, and keep every sandbox") },
	{ "filter", 0, "until=TIME", N_("Only sandboxes stopped before then, and not the cache") },
	{ "dry-run", 0, NULL, N_("Say what would go, and remove nothing") },
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

static const char *const kind_titles[USAGE_KIND_COUNT] = {
	[USAGE_SANDBOX] = N_("Sandboxes"),   [USAGE_VOLUME] = N_("Volumes"),
	[USAGE_TEMPLATE] = N_("Templates"),  [USAGE_IMAGE] = N_("Images"),
	[USAGE_BOOT] = N_("Boot templates"), [USAGE_DOWNLOAD] = N_("Downloads and builds"),
};

static json_t *sum_up(const GPtrArray *items, UsageKind kind)
{
	json_t *rows = json_array();
	json_int_t size = 0, reclaimable = 0;
	for (unsigned i = 0; i < items->len; i++) {
		const UsageItem *item = items->pdata[i];
		if (item->kind != kind)
			continue;
		const json_int_t freeable = item->reclaimable ? (json_int_t)item->size : 0;
		size += (json_int_t)item->size;
		reclaimable += freeable;
		json_array_append_new(rows,
				      json_pack("{so sI sI}", "name", json_text(item->name), "size",
						(json_int_t)item->size, "reclaimable", freeable));
	}
	return json_pack("{ss sI sI so}", "type", usage_kind_name(kind), "size", size,
			 "reclaimable", reclaimable, "items", rows);
}

static void add_sizes(Table *table, const char *title, const char *count, const json_t *row)
{
	g_autofree char *size = g_format_size((uint64_t)json_get_integer(row, "size"));
	g_autofree char *freeable = g_format_size((uint64_t)json_get_integer(row, "reclaimable"));
	table_add(table, title, count, size, freeable);
}

static bool run_df(Call *call, GError **error)
{
	g_autoptr(GPtrArray) items = usage_list(error);
	if (!items)
		return false;
	g_autoptr(json_t) kinds = json_array();
	g_autoptr(Table) table = table_new(4);
	table_add(table, _("TYPE"), _("COUNT"), _("SIZE"), _("RECLAIMABLE"));
	for (UsageKind kind = 0; kind < USAGE_KIND_COUNT; kind++) {
		json_t *sum = sum_up(items, kind);
		json_array_append_new(kinds, sum);
		const json_t *rows = json_object_get(sum, "items");
		g_autofree char *count = g_strdup_printf("%zu", json_array_size(rows));
		add_sizes(table, _(kind_titles[kind]), count, sum);
		for (size_t i = 0; call_has(call, "verbose") && i < json_array_size(rows); i++) {
			const json_t *row = json_array_get(rows, i);
			g_autofree char *name =
				g_strconcat("  ", json_get_string(row, "name"), NULL);
			add_sizes(table, name, NULL, row);
		}
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, kinds);
	else
		table_print(table, 0);
	return true;
}

/* A duration such as "1h30m", in microseconds; or -1. */
static double parse_duration(const char *text)
{
	static const char units[] = "smhd";
	static const GTimeSpan spans[] = { G_TIME_SPAN_SECOND, G_TIME_SPAN_MINUTE, G_TIME_SPAN_HOUR,
					   G_TIME_SPAN_DAY };
	double total = *text ? 0 : -1;
	for (char *end = NULL; *text; text = end + 1) {
		const double count = g_ascii_strtod(text, &end);
		const char *unit = g_ascii_isdigit(*text) && *end ? strchr(units, *end) : NULL;
		if (!unit)
			return -1;
		total += count * (double)spans[unit - units];
	}
	return total;
}

static bool parse_filter(const char *filter, int64_t *until, GError **error)
{
	const char *text = g_str_has_prefix(filter, "until=") ? strchr(filter, '=') + 1 : "";
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
	const double duration = parse_duration(text);
	gint64 seconds = 0;
	if (time || g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32, &seconds, NULL))
		*until = (time ? g_date_time_to_unix(time) : seconds) * G_USEC_PER_SEC;
	else if (duration >= 0)
		*until = (int64_t)MAX(0, (double)g_get_real_time() - duration);
	else
		return error_set(error, ERROR_INVALID,
				 _("--filter takes until= and a duration such as 168h, an RFC 3339 "
				   "time or a Unix time"));
	return true;
}

static json_t *describe_stopped(const Sandbox *sandbox)
{
	json_t *workspaces = json_array();
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		json_array_append_new(workspaces, json_text(sandbox->workspaces[i].source));
	return json_pack("{so so so so}", "name", json_text(sandbox->name), "agent",
			 json_text(sandbox->agent), "stopped_at",
			 json_timestamp(usage_stopped_at(sandbox)), "workspaces", workspaces);
}

static bool confirm(const Call *call, const GPtrArray *stopped, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (unsigned i = 0; i < stopped->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       ((const Sandbox *)stopped->pdata[i])->name);
	return stopped->len == 0 || call_has(call, "force") || call_has(call, "dry-run") ||
	       job_confirm(progress_job(call),
			   _("Remove the stopped sandboxes %s and their files? Direct workspaces "
			     "are kept."),
			   names->str) ||
	       error_set(error, ERROR_FAILED,
			 _("nothing was removed; --yes removes the stopped sandboxes %s, and "
			   "--cache keeps them"),
			 names->str);
}

static bool remove_stopped(const Call *call, const GPtrArray *stopped, json_t *rows, GError **error)
{
	const bool dry_run = call_has(call, "dry-run");
	for (unsigned i = 0; i < stopped->len; i++) {
		const Sandbox *sandbox = stopped->pdata[i];
		/* It may have been started while the user was asked. */
		if (sandbox_is_running(sandbox))
			continue;
		g_autoptr(GError) unsaved = NULL;
		if (!call_has(call, "force") &&
		    !unsaved_check(sandbox, progress_job(call), &unsaved)) {
			output_warning(unsaved->message);
			continue;
		}
		json_array_append_new(rows, describe_stopped(sandbox));
		session_warn_of_hazards(sandbox, !dry_run);
		if (!dry_run && !sandbox_remove(sandbox, error))
			return false;
		if (output_format(call) == OUTPUT_TEXT)
			output_line(dry_run ? _("Would remove sandbox %s")
					    : _("✓ Removed sandbox %s"),
				    sandbox->name);
	}
	return true;
}

/* Those that no sandbox has, including the sandboxes that were just removed. */
static bool remove_volumes(const Call *call, GError **error)
{
	g_auto(GStrv) names = storage_list_unused();
	const bool dry_run = call_has(call, "dry-run");

	for (char **name = names; *name; name++) {
		if (!dry_run && !call_has(call, "force") &&
		    !job_confirm(progress_job(call),
				 _("Delete the volumes kept under the name %s?"), *name)) {
			output_note(_("The volumes of %s are kept; --force deletes them."), *name);
			continue;
		}
		if (!dry_run && !storage_remove_volumes(*name, NULL, error))
			return false;
		if (output_format(call) == OUTPUT_TEXT)
			output_line(dry_run ? _("Would delete the volumes of %s")
					    : _("✓ Deleted the volumes of %s"),
				    *name);
	}
	return true;
}

static bool run_prune(Call *call, GError **error)
{
	const char *filter = call_value(call, "filter");
	const bool dry_run = call_has(call, "dry-run");
	int64_t until = call_has(call, "cache") ? -1 : G_MAXINT64;
	if (filter && until < 0)
		return error_set(error, ERROR_INVALID, _("give either --cache or --filter"));
	if (filter && !parse_filter(filter, &until, error))
		return false;
	if (!dry_run) {
		sandbox_sweep();
		builder_sweep();
	}
	g_autoptr(GPtrArray) stopped = usage_stopped_sandboxes(until, error);
	g_autoptr(json_t) rows = json_array();
	uint64_t freed = 0;
	if (!stopped || !confirm(call, stopped, error) ||
	    !remove_stopped(call, stopped, rows, error) ||
	    (!filter && !call_has(call, "cache") && !remove_volumes(call, error)) ||
	    (!filter && !usage_prune_cache(dry_run, &freed, error)))
		return false;

	g_autofree char *size = g_format_size(freed);
	g_autoptr(json_t) report =
		json_pack("{sO s[] sI}", dry_run ? "would_remove" : "removed", rows,
			  "skipped_unknown_stop", "cache_bytes", (json_int_t)freed);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, report);
	else if (!filter)
		output_line(dry_run ? _("Would free %s of cache") : _("✓ Freed %s of cache"), size);
	return true;
}

const Command space_commands[] = {
	{
		.name = "df",
		.summary = N_("Show the disk space in use"),
		.options = { df_options, output_options },
		.run = run_df,
	},
	{
		.name = "prune",
		.summary = N_("Remove stopped sandboxes, and the cache that nothing uses"),
		.details = N_("It asks before it removes a sandbox, or the volumes of a removed "
			      "one. Workspaces, templates and "
			      "all that a remaining sandbox needs are kept."),
		.options = { prune_options, output_options },
		.run = run_prune,
	},
	{ 0 },
};
