#include "tui/views/sandbox_row.h"

#include "core/sandbox/lifecycle.h"
#include "core/supervisor/client.h"
#include "core/workspace/hazards.h"
#include "tui/views/format.h"
#include "tui/widgets/filter.h"

typedef enum {
	COLUMN_NAME,
	COLUMN_STATE,
	COLUMN_BACKEND,
	COLUMN_KITS,
	COLUMN_VALUES,
	COLUMN_PORTS,
	COLUMN_CPU,
	COLUMN_MEMORY,
	COLUMN_BLOCKS,
	COLUMN_WORKSPACE,
} Column;

const TableColumn sandbox_row_columns[] = {
	[COLUMN_NAME] = { N_("NAME"), 13, 1 },
	[COLUMN_STATE] = { N_("STATE"), 10 },
	[COLUMN_BACKEND] = { N_("IN"), 3 },
	[COLUMN_KITS] = { N_("KITS"), 17, 4 },
	[COLUMN_VALUES] = { N_("ARGUMENTS"), 18, 6, 98 },
	[COLUMN_PORTS] = { N_("PORTS"), 11, 1, 130 },
	[COLUMN_CPU] = { N_("CPU"), 4 },
	[COLUMN_MEMORY] = { N_("MEMORY"), 8 },
	[COLUMN_BLOCKS] = { N_("BLOCKED"), 7 },
	[COLUMN_WORKSPACE] = { N_("WORKSPACE"), 16, 2, 116 },
	{ 0 },
};

static void free_row(void *data)
{
	SandboxRow *row = data;
	sandbox_free(row->sandbox);
	g_free(row->kits);
	g_free(row);
}

static char *join_kits(const Sandbox *sandbox)
{
	GString *text = g_string_new(NULL);
	for (char **kit = sandbox->kits; *kit; kit++) {
		g_autofree char *name = g_path_get_basename(*kit);
		g_string_append_printf(text, "%s%s", text->len > 0 ? " + " : "", name);
	}
	return g_string_free(text, false);
}

GPtrArray *sandbox_rows_read(GError **error)
{
	g_autoptr(GPtrArray) list = sandbox_list(error);
	if (!list)
		return NULL;

	size_t count = 0;
	g_autofree Sandbox **sandboxes = (Sandbox **)g_ptr_array_steal(list, &count);
	GPtrArray *rows = g_ptr_array_new_full((unsigned)count, free_row);
	for (size_t i = 0; i < count; i++) {
		SandboxRow row = { sandboxes[i], join_kits(sandboxes[i]),
				   sandbox_is_running(sandboxes[i]) };
		row.unresponsive =
			row.running && supervisor_is_unresponsive(row.sandbox->directory);
		g_auto(GStrv) hazards = hazards_recall(row.sandbox);
		row.hazardous = *hazards != NULL;
		g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
	}
	return rows;
}

/* The larger comes first. */
static int64_t weight(const SandboxRow *row, SandboxSort sort)
{
	const int64_t weights[SORTS] = {
		[SORT_STATE] = row->running + row->unresponsive,
		[SORT_CREATED] = row->sandbox->created_at,
		[SORT_CPU] = row->gauge.cpu_percent,
		[SORT_MEMORY] = row->gauge.memory,
		[SORT_BLOCKS] = row->gauge.blocked_hosts,
	};
	return weights[sort];
}

static int compare_rows(const void *first, const void *second, void *sort)
{
	const SandboxRow *a = *(SandboxRow *const *)first;
	const SandboxRow *b = *(SandboxRow *const *)second;
	const int64_t lead = weight(b, *(SandboxSort *)sort) - weight(a, *(SandboxSort *)sort);

	return lead ? (lead > 0) - (lead < 0)
		    : g_ascii_strcasecmp(a->sandbox->name, b->sandbox->name);
}

void sandbox_rows_sort(GPtrArray *rows, SandboxSort sort)
{
	g_ptr_array_sort_with_data(rows, compare_rows, &sort);
}

const char *sandbox_sort_name(SandboxSort sort)
{
	static const char *const names[SORTS] = { N_("name"), N_("state"),  N_("newest"),
						  N_("CPU"),  N_("memory"), N_("blocked") };
	return _(names[sort]);
}

static const char *state_name(const SandboxRow *row)
{
	return row->unresponsive ? _("no reply") : row->running ? _("running") : _("stopped");
}

static const char *workspace(const SandboxRow *row)
{
	return row->sandbox->workspace_count > 0 ? row->sandbox->workspaces[0].source : "";
}

bool sandbox_row_matches(const void *item, const char *query)
{
	const SandboxRow *row = item;
	return filter_matches(query, (const FilterField[]){ { "name", row->sandbox->name },
							    { "state", state_name(row) },
							    { "backend", row->sandbox->backend },
							    { "kit", row->kits },
							    { "workspace", workspace(row) },
							    { 0 } });
}

static void draw_state(const SandboxRow *row, Canvas cell)
{
	if (row->unresponsive)
		canvas_printf(&cell, ROLE_BAD, "! %s", state_name(row));
	else
		canvas_printf(&cell, row->running ? ROLE_GOOD : ROLE_MUTED, "%s %s",
			      row->running ? "●" : "○", state_name(row));
}

static void draw_gauge(const Gauge *gauge, size_t column, Canvas cell)
{
	if (column == COLUMN_CPU && gauge->memory > 0)
		canvas_printf(&cell, ROLE_TEXT, "%u%%", gauge->cpu_percent);
	else if (column == COLUMN_MEMORY && gauge->memory > 0)
		canvas_printf(&cell, ROLE_TEXT, gauge->memory >> 30 ? _("%.1f GiB") : _("%.0f MiB"),
			      (double)gauge->memory / (gauge->memory >> 30 ? 1 << 30 : 1 << 20));
	else if (column == COLUMN_BLOCKS && gauge->blocked_hosts > 0)
		canvas_printf(&cell, ROLE_BAD, "✗ %u", gauge->blocked_hosts);
}

static void draw_ports(const Sandbox *sandbox, Canvas cell)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < sandbox->port_count; i++)
		g_string_append_printf(text, "%s%u:%u", i > 0 ? " " : "",
				       sandbox->ports[i].bound_port,
				       sandbox->ports[i].sandbox_port);
	canvas_write(&cell, ROLE_TEXT, text->str);
}

void sandbox_row_draw(const SandboxRow *row, bool marked, const char *busy, SandboxValues *values,
		      size_t column, Canvas cell)
{
	if (column == COLUMN_NAME) {
		canvas_write(&cell, ROLE_BAD, row->hazardous ? "! " : "");
		canvas_printf(&cell, marked ? ROLE_ACCENT : ROLE_TEXT, "%s%s", marked ? "✓ " : "",
			      row->sandbox->name);
	} else if (column == COLUMN_STATE && busy) {
		canvas_write(&cell, ROLE_WARNING, busy);
	} else if (column == COLUMN_STATE) {
		draw_state(row, cell);
	} else if (column == COLUMN_BACKEND) {
		const bool in_vm = g_str_equal(row->sandbox->backend, "microvm");
		canvas_write(&cell, in_vm ? ROLE_TEXT : ROLE_WARNING, in_vm ? "VM" : "ctr");
	} else if (column == COLUMN_KITS) {
		canvas_write(&cell, ROLE_TEXT, row->kits);
	} else if (column == COLUMN_VALUES) {
		canvas_write(&cell, ROLE_TEXT, sandbox_values_get(values, row->sandbox));
	} else if (column == COLUMN_PORTS) {
		draw_ports(row->sandbox, cell);
	} else if (column == COLUMN_WORKSPACE) {
		g_autofree char *path = format_path(workspace(row));
		canvas_write_tail(&cell, ROLE_MUTED, path);
	} else {
		draw_gauge(&row->gauge, column, cell);
	}
}
