#include "base/text.h"
#include "tui/app.h"
#include "tui/views/log_panel_private.h"
#include "tui/views/log_table.h"

enum {
	WHY_ROWS = 11,
	TALL_ENOUGH_FOR_WHY = 36,
};

static const TrafficRow *row_at(const LogPanel *panel, size_t index)
{
	return index < panel->traffic->rows->len ? panel->traffic->rows->pdata[index] : NULL;
}

static const Question *question_at(const LogPanel *panel, size_t index)
{
	const size_t rows = panel->traffic->rows->len;
	return index >= rows && index - rows < panel->questions->len
		       ? panel->questions->pdata[index - rows]
		       : NULL;
}

const LogHit *log_panel_hit(const LogPanel *panel)
{
	const TrafficRow *row = row_at(panel, panel->table.cursor);
	return row ? row->hit : NULL;
}

const Question *log_panel_question(const LogPanel *panel)
{
	return question_at(panel, panel->table.cursor);
}

static char *allow_command(const LogPanel *panel)
{
	const Question *question = log_panel_question(panel);

	if (question)
		return g_strdup_printf(PACKAGE " policy approval respond %s --option allow",
				       question->id);
	return log_panel_hit(panel) ? decision_allow_command(&log_panel_hit(panel)->event->subject)
				    : NULL;
}

char *log_panel_command(const LogPanel *panel)
{
	char *command = panel->filter.editing ? NULL : allow_command(panel);
	if (command)
		return command;

	const char *query = panel->filter.input.text->str;
	g_autofree char *word = text_shell_word(query);
	return g_strconcat(PACKAGE " policy log", panel->sandbox ? " " : "",
			   panel->sandbox ? panel->sandbox : "",
			   panel->traffic->folding == FOLD_HOSTS ? "" : " --follow",
			   *query ? " --filter " : NULL, word, NULL);
}

static void track_target(LogPanel *panel)
{
	char *target = allow_command(panel);

	if (panel->target_selected)
		panel->target_seen_at = g_get_monotonic_time();
	panel->target_selected = target != NULL;
	if (!target)
		return;
	if (panel->target && !g_str_equal(target, panel->target))
		panel->replaced_at = panel->target_seen_at;
	g_free(panel->target);
	panel->target = target;
}

void log_panel_seek(LogPanel *panel, Folding folding)
{
	panel->table_ops.columns = log_table_columns(folding, panel->sandbox != NULL);
	traffic_seek(panel->traffic, panel->filter.input.text->str, folding);
	g_clear_pointer(&panel->target, g_free);
	panel->started = true;
}

static void read_questions(LogPanel *panel)
{
	g_autoptr(GError) error = NULL;

	if (panel->questions_fresh)
		return;
	GPtrArray *questions = questions_list(panel->sandbox_id, &error);
	if (!questions)
		app_fail(panel->view->app, error);
	g_ptr_array_unref(panel->questions);
	panel->questions = questions ? questions : g_ptr_array_new();
	panel->questions_fresh = panel->traffic->changed = true;
}

void log_panel_update(LogPanel *panel)
{
	Traffic *traffic = panel->traffic;

	if (!panel->started)
		log_panel_seek(panel, traffic->folding);
	read_questions(panel);
	if (traffic->changed) {
		table_set_count(&panel->table, traffic->rows->len + panel->questions->len);
		/* The request that has waited longest, or else the newest decision. */
		if (!traffic->held)
			table_select(&panel->table, traffic->rows->len);
		track_target(panel);
	}
	traffic->changed = false;
	traffic->unseen_blocks = 0;
}

void log_panel_changed(LogPanel *panel, ChangeKind kind, const char *sandbox_id)
{
	if (kind == CHANGE_LOG)
		traffic_notice(panel->traffic, sandbox_id);
	if (kind == CHANGE_QUESTIONS)
		panel->questions_fresh = false;
	if (!app_is_in_front(panel->view))
		g_clear_pointer(&panel->target, g_free);
}

unsigned log_panel_badge(LogPanel *panel)
{
	read_questions(panel);
	return panel->traffic->unseen_blocks + panel->questions->len;
}

static void on_filter(void *self)
{
	LogPanel *panel = self;
	log_panel_seek(panel, panel->traffic->folding);
}

static void on_move(void *self)
{
	LogPanel *panel = self;
	const Table *table = &panel->table;

	traffic_hold(panel->traffic, table->cursor + 1 < table->count || panel->questions->len > 1);
	if (table->cursor < (size_t)table->motion.page)
		traffic_reach_back(panel->traffic);
	track_target(panel);
	panel->replaced_at = 0;
}

static const char *identify(void *owner, size_t index)
{
	return row_at(owner, index) ? row_at(owner, index)->identity
				    : question_at(owner, index)->id;
}

static void draw_cell(void *owner, size_t index, size_t column, Canvas cell)
{
	const LogPanel *panel = owner;

	if (row_at(panel, index))
		log_table_draw_row(row_at(panel, index), panel->traffic->folding, column, cell);
	else
		log_table_draw_question(question_at(panel, index), column, cell);
}

static void draw_count(Canvas *corner, Role role, const char *text, int64_t count)
{
	if (text_width(text) <= corner->width)
		canvas_write_right(corner, count ? role : ROLE_MUTED, text);
}

static void draw_counts(const LogPanel *panel, Canvas corner)
{
	const int64_t *totals = panel->traffic->totals;
	g_autofree char *allowed =
		g_strdup_printf(_(" %ld allowed "), (long)totals[VERDICT_ALLOWED]);
	g_autofree char *blocked =
		g_strdup_printf(_(" %ld blocked "), (long)totals[VERDICT_BLOCKED]);

	canvas_write_right(&corner, ROLE_TEXT, " ");
	const Canvas bars = canvas_take_right(&corner, MIN(corner.width / 4, RATE_SECONDS));
	if (log_table_draw_rate(&panel->traffic->rate, 1, bars) || panel->questions->len > 0)
		app_redraw_after(panel->view->app,
				 1000 - (unsigned)(g_get_real_time() / 1000 % 1000));
	draw_count(&corner, ROLE_BAD, blocked, totals[VERDICT_BLOCKED]);
	draw_count(&corner, ROLE_GOOD, allowed, totals[VERDICT_ALLOWED]);
}

static char *make_title(const Traffic *traffic)
{
	const char *name = traffic->folding == FOLD_HOSTS ? _("Hosts") : _("Network");

	if (traffic->held && traffic->newer > 0)
		return g_strdup_printf(_("%s · held, %ld newer"), name, (long)traffic->newer);
	return g_strdup_printf(traffic->held ? _("%s · held") : _("%s · following"), name);
}

static const char *excuse(const LogPanel *panel)
{
	if (!panel->traffic->loaded)
		return _("Reading the logs…");
	if (panel->filter.input.text->len > 0)
		return _("No request matches.");
	return _("No requests yet.\nEach one appears here as it is made.");
}

void log_panel_explain(const LogPanel *panel, Pane *pane)
{
	if (log_panel_hit(panel))
		decision_explain(pane, log_panel_hit(panel));
	else
		decision_explain_question(pane, log_panel_question(panel));
}

void log_panel_draw(LogPanel *panel, Canvas canvas, bool focused)
{
	g_autofree char *title = make_title(panel->traffic);

	if (canvas.height >= TALL_ENOUGH_FOR_WHY && panel->table.count > 0) {
		pane_reset(panel->why);
		log_panel_explain(panel, panel->why);
		pane_draw(panel->why,
			  canvas_box(canvas_take_bottom(&canvas, WHY_ROWS), _("Why"), false));
	}
	Canvas inside = canvas_box(canvas, title, focused);
	if (panel->traffic->tallied)
		draw_counts(panel, canvas_box_corner(canvas, title));
	filter_draw(&panel->filter, &inside,
		    _("text, or host: sandbox: verdict: phase: path: rule:"));
	if (!panel->traffic->held)
		panel->table.top = panel->table.count; /* so that every held request is in sight */
	if (panel->table.count > 0)
		table_draw(&panel->table, inside);
	else
		canvas_notice(inside, ROLE_MUTED, excuse(panel));
}

LogPanel *log_panel_new(View *view, const Sandbox *sandbox)
{
	LogPanel *panel = g_new0(LogPanel, 1);

	panel->view = view;
	panel->sandbox = g_strdup(sandbox ? sandbox->name : NULL);
	panel->sandbox_id = g_strdup(sandbox ? sandbox->id : NULL);
	panel->traffic = traffic_new(view, panel->sandbox, panel->sandbox_id);
	panel->questions = g_ptr_array_new();
	panel->edits = rule_edits_new(view);
	panel->why = pane_new();
	panel->table_ops = (TableOps){ NULL, draw_cell, identify, on_move };
	table_init(&panel->table, &panel->table_ops, panel);
	filter_init(&panel->filter, on_filter, panel);
	return panel;
}

void log_panel_free(LogPanel *panel)
{
	filter_clear(&panel->filter);
	table_clear(&panel->table);
	pane_free(panel->why);
	rule_edits_free(panel->edits);
	g_ptr_array_unref(panel->questions);
	traffic_free(panel->traffic);
	g_free(panel->target);
	g_free(panel->sandbox);
	g_free(panel->sandbox_id);
	g_free(panel);
}
