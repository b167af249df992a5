#include "tui/views/network.h"

#include "base/text.h"
#include "tui/app.h"
#include "tui/views/decision.h"
#include "tui/views/format.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/filter.h"
#include "tui/widgets/sparkline.h"
#include "tui/widgets/table.h"

enum {
	WHY_ROWS = 10,
	TALL_ENOUGH_FOR_WHY = 36,
	REACTION_US = 400 * 1000,
};

typedef enum {
	COLUMN_TIME,
	COLUMN_VERDICT,
	COLUMN_SANDBOX,
	COLUMN_DESTINATION,
	COLUMN_REQUEST,
	COLUMN_PHASE,
	COLUMN_CAUSE,
} Column;

static const TableColumn columns[] = {
	[COLUMN_TIME] = { N_("TIME"), 8 },
	[COLUMN_VERDICT] = { N_("VERDICT"), 9 },
	[COLUMN_SANDBOX] = { N_("SANDBOX"), 11, 2 },
	[COLUMN_DESTINATION] = { N_("DESTINATION"), 36, 3 },
	[COLUMN_REQUEST] = { N_("REQUEST"), 16, 4, 110 },
	[COLUMN_PHASE] = { N_("PHASE"), 7, 0, 130 },
	[COLUMN_CAUSE] = { N_("WHY"), 14, 2, 88 },
	{ 0 },
};

typedef struct {
	View view;
	Traffic *traffic;
	GPtrArray *rows; /* those that pass the filter, borrowed */
	Table table;
	Filter filter;
	Pane *why;
	bool started;

	/* See allow(). */
	char *target; /* the last command offered for allowing a row */
	bool target_selected;
	int64_t target_seen_at;
	int64_t replaced_at; /* when a different one was last selected */
} Network;

static const TrafficRow *row_at(const Network *view, size_t index)
{
	return index < view->rows->len ? view->rows->pdata[index] : NULL;
}

static const TrafficRow *selected(const Network *view)
{
	return row_at(view, view->table.cursor);
}

static const LogSubject *selected_subject(const Network *view)
{
	return &selected(view)->event->subject;
}

static bool has_row(const void *self)
{
	return selected(self) != NULL;
}

static bool on_blocked(const void *self)
{
	return has_row(self) && selected_subject(self)->verdict == VERDICT_BLOCKED;
}

static bool passes(const char *query, const LogEvent *event)
{
	const LogSubject *subject = &event->subject;
	char port[sizeof "65535"];

	g_snprintf(port, sizeof port, "%u", subject->port);
	return filter_matches(query, (const FilterField[]){
					     { "host", subject->host },
					     { "port", port },
					     { "sandbox", subject->sandbox },
					     { "verdict", verdict_names[subject->verdict] },
					     { "phase", policy_phase_names[subject->phase] },
					     { "path", event->path },
					     { "rule", subject->rule },
					     { 0 },
				     });
}

/* The command that allows the selected row, or NULL. */
static char *network_command(void *self)
{
	return has_row(self) ? decision_allow_command(selected_subject(self)) : NULL;
}

static void track_target(Network *view)
{
	char *target = network_command(view);

	if (view->target_selected)
		view->target_seen_at = g_get_monotonic_time();
	view->target_selected = target != NULL;
	if (!target)
		return;
	if (view->target && !g_str_equal(target, view->target))
		view->replaced_at = view->target_seen_at;
	g_free(view->target);
	view->target = target;
}

static void list_rows(Network *view)
{
	const GPtrArray *all = view->traffic->rows;
	const char *query = view->filter.input.text->str;

	g_ptr_array_set_size(view->rows, 0);
	for (size_t i = 0; i < all->len; i++)
		if (!*query || passes(query, ((TrafficRow *)all->pdata[i])->event))
			g_ptr_array_add(view->rows, all->pdata[i]);
	table_set_count(&view->table, view->rows->len);
	if (!view->traffic->held)
		table_select(&view->table, view->rows->len);
	view->traffic->changed = false;
}

static void network_update(void *self)
{
	Network *view = self;

	if (!view->started)
		traffic_notice(view->traffic, NULL);
	view->started = true;
	if (view->traffic->changed) {
		list_rows(view);
		track_target(view);
	}
	view->traffic->unseen_blocks = 0;
}

static void network_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	Network *view = self;

	if (kind != CHANGE_LOG)
		return;
	traffic_notice(view->traffic, sandbox_id);
	if (!app_is_in_front(view))
		g_clear_pointer(&view->target, g_free);
}

static unsigned network_badge(void *self)
{
	return ((Network *)self)->traffic->unseen_blocks;
}

static void on_filter(void *self)
{
	Network *view = self;
	view->traffic->changed = true;
	g_clear_pointer(&view->target, g_free);
}

static void on_move(void *self)
{
	Network *view = self;
	traffic_hold(view->traffic, view->table.cursor + 1 < view->rows->len);
	track_target(view);
	view->replaced_at = 0;
}

static bool is_held(const void *self)
{
	return ((const Network *)self)->traffic->held;
}

static bool is_following(const void *self)
{
	return !is_held(self);
}

static void toggle_following(void *self)
{
	Network *view = self;
	traffic_hold(view->traffic, is_following(view));
	view->traffic->changed = true;
}

/*
 * A guest decides what the newest row is. If that changed faster than anyone reacts, the key was
 * meant for the row before, so the log is held for a second look instead.
 */
static void allow(Network *view, bool everywhere)
{
	if (is_following(view) && g_get_monotonic_time() - view->replaced_at < REACTION_US) {
		traffic_hold(view->traffic, true);
		app_say(view->view.app, ROLE_WARNING,
			_("The log had just moved, so it is held. Check the row, then press "
			  "again."));
		return;
	}
	decision_reverse(&view->view, selected_subject(view), RULE_ALLOW, everywhere);
}

static void allow_here(void *self)
{
	allow(self, false);
}

static void allow_everywhere(void *self)
{
	allow(self, true);
}

static void deny_here(void *self)
{
	decision_reverse(self, selected_subject(self), RULE_DENY, false);
}

static void deny_everywhere(void *self)
{
	decision_reverse(self, selected_subject(self), RULE_DENY, true);
}

static void explain(void *self)
{
	Network *view = self;
	/* The next key is most likely about the same row. */
	traffic_hold(view->traffic, true);
	decision_explain(dialog_text(view->view.app, _("Why")), selected(view));
}

static const KeyBinding bindings[] = {
	{ "a", "allow", N_("allow here"), allow_here, on_blocked, FOOTER_ALWAYS },
	{ "A", "allow-everywhere", N_("everywhere"), allow_everywhere, on_blocked, FOOTER_USUAL },
	{ "d", "deny", N_("deny"), deny_here, has_row, FOOTER_USUAL },
	{ "D", "deny-everywhere", N_("deny everywhere"), deny_everywhere, has_row },
	{ "Enter", "why", N_("why"), explain, has_row, FOOTER_USUAL },
	{ "f Space", "hold", N_("hold"), toggle_following, is_following, FOOTER_SPARE },
	{ "f Space", "follow", N_("follow"), toggle_following, is_held, FOOTER_ALWAYS },
	{ 0 },
};

static void network_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "network", N_("Network"), bindings };
	Network *view = self;

	if (!view->filter.editing)
		keys_add(keys, &keymap, view);
	filter_keys(&view->filter, keys);
	table_keys(&view->table, keys);
}

static const char *identify(void *owner, size_t index)
{
	return row_at(owner, index)->identity;
}

static void draw_destination(const TrafficRow *row, Canvas cell)
{
	g_autofree char *destination = decision_destination(&row->event->subject);
	g_autofree char *repeats = g_strdup_printf(" ×%" G_GINT64_FORMAT, row->count);
	const int room = cell.width - (row->count > 1 ? text_width(repeats) : 0);
	Canvas name = canvas_take_left(&cell, MIN(text_width(destination), room));

	canvas_write_tail(&name, ROLE_TEXT, destination);
	if (row->count > 1)
		canvas_write(&cell, ROLE_ACCENT, repeats);
}

static void draw_request(const LogEvent *event, Canvas cell)
{
	if (*event->failure)
		canvas_write(&cell, ROLE_WARNING, event->failure);
	else if (*event->method)
		canvas_printf(&cell, ROLE_TEXT, "%s %s", event->method, event->path);
	else
		canvas_write(&cell, ROLE_MUTED, _("tunnel"));
}

static void draw_cell(void *owner, size_t index, size_t column, Canvas cell)
{
	const TrafficRow *row = row_at(owner, index);
	const LogSubject *subject = &row->event->subject;
	const bool allowed = subject->verdict == VERDICT_ALLOWED;
	g_autofree char *text = NULL;

	switch ((Column)column) {
	case COLUMN_TIME:
		text = format_time(row->event->time);
		break;
	case COLUMN_VERDICT:
		canvas_write(&cell, allowed ? ROLE_GOOD : ROLE_BAD,
			     allowed ? _("✓ allowed") : _("✗ blocked"));
		break;
	case COLUMN_SANDBOX:
		canvas_write(&cell, ROLE_TEXT, subject->sandbox);
		break;
	case COLUMN_DESTINATION:
		draw_destination(row, cell);
		break;
	case COLUMN_REQUEST:
		draw_request(row->event, cell);
		break;
	case COLUMN_PHASE:
		text = g_strdup(policy_phase_names[subject->phase]);
		break;
	case COLUMN_CAUSE:
		text = decision_cause(subject);
		break;
	}
	if (text)
		canvas_write(&cell, ROLE_MUTED, text);
}

static void draw_rate(const Network *view, Canvas *corner)
{
	const int seconds = MIN(corner->width / 4, TRAFFIC_SECONDS);
	unsigned rates[TRAFFIC_SECONDS];

	for (int i = 0; i < seconds; i++)
		rates[i] = traffic_rate(view->traffic, seconds - 1 - i);
	canvas_write_right(corner, ROLE_TEXT, " ");
	if (sparkline_draw(canvas_take_right(corner, seconds), rates))
		app_redraw_after(view->view.app,
				 1000 - (unsigned)(g_get_real_time() / 1000 % 1000));
}

static void draw_counts(const Network *view, Canvas corner)
{
	const int64_t *totals = view->traffic->totals;
	g_autofree char *allowed =
		g_strdup_printf(_(" %ld allowed "), (long)totals[VERDICT_ALLOWED]);
	g_autofree char *blocked =
		g_strdup_printf(_(" %ld blocked "), (long)totals[VERDICT_BLOCKED]);

	draw_rate(view, &corner);
	canvas_write_right(&corner, totals[VERDICT_BLOCKED] ? ROLE_BAD : ROLE_MUTED, blocked);
	canvas_write_right(&corner, totals[VERDICT_ALLOWED] ? ROLE_GOOD : ROLE_MUTED, allowed);
}

static char *make_title(const Traffic *traffic)
{
	if (traffic->held && traffic->newer > 0)
		return g_strdup_printf(_("Network · held, %ld newer"), (long)traffic->newer);
	return g_strdup(traffic->held ? _("Network · held") : _("Network · following"));
}

static const char *excuse(const Traffic *traffic)
{
	if (!traffic->loaded)
		return _("Reading the logs…");
	if (traffic->rows->len > 0)
		return _("No recent request matches.");
	return _("No requests yet.\nWhatever a sandbox asks of the network appears here at once.");
}

static void network_draw(void *self, Canvas canvas)
{
	Network *view = self;
	g_autofree char *title = make_title(view->traffic);

	if (canvas.height >= TALL_ENOUGH_FOR_WHY && has_row(view)) {
		pane_reset(view->why);
		decision_explain(view->why, selected(view));
		pane_draw(view->why,
			  canvas_box(canvas_take_bottom(&canvas, WHY_ROWS), _("Why"), false));
	}
	Canvas inside = canvas_box(canvas, title, true);
	draw_counts(view, canvas_box_corner(canvas, title));
	filter_draw(&view->filter, &inside,
		    _("text, or host: sandbox: verdict: phase: path: rule:"));
	if (has_row(view))
		table_draw(&view->table, inside);
	else
		canvas_notice(inside, ROLE_MUTED, excuse(view->traffic));
}

static void network_open(void *self)
{
	static const TableOps table_ops = { columns, draw_cell, identify, on_move };
	Network *view = self;

	view->traffic = traffic_new(&view->view);
	view->rows = g_ptr_array_new();
	view->why = pane_new();
	table_init(&view->table, &table_ops, view);
	filter_init(&view->filter, on_filter, view);
}

static void network_close(void *self)
{
	Network *view = self;

	filter_clear(&view->filter);
	table_clear(&view->table);
	pane_free(view->why);
	g_ptr_array_unref(view->rows);
	traffic_free(view->traffic);
	g_free(view->target);
}

const ViewOps network_view = {
	.title = N_("Network"),
	.size = sizeof(Network),
	.keys = network_keys,
	.draw = network_draw,
	.open = network_open,
	.changed = network_changed,
	.update = network_update,
	.badge = network_badge,
	.command = network_command,
	.close = network_close,
};
