#include "tui/views/log_table.h"

#include "base/text.h"
#include "tui/views/decision.h"
#include "tui/views/format.h"
#include "tui/widgets/sparkline.h"

enum {
	NEVER = G_MAXINT,
	RATE_STEP_SECONDS = 5,
	RATE_COLUMNS = RATE_SECONDS / RATE_STEP_SECONDS,
};

typedef enum {
	COLUMN_TIME,
	COLUMN_VERDICT,
	COLUMN_SANDBOX,
	COLUMN_DESTINATION,
	COLUMN_COUNT,
	COLUMN_RATE,
	COLUMN_REQUEST,
	COLUMN_PHASE,
	COLUMN_CAUSE,
	COLUMNS,
} Column;

static const TableColumn layouts[][2][COLUMNS + 1] = {
	[FOLD_REPEATS][false] = { { N_("TIME"), 8 },
				  { N_("VERDICT"), 9 },
				  { N_("SANDBOX"), 11, 2 },
				  { N_("DESTINATION"), 36, 3 },
				  { "", 1, 0, NEVER },
				  { "", 1, 0, NEVER },
				  { N_("REQUEST"), 20, 4, 115 },
				  { N_("PHASE"), 7, 0, 130 },
				  { N_("WHY"), 19, 2, 93 } },
	[FOLD_REPEATS][true] = { { N_("TIME"), 8 },
				 { N_("VERDICT"), 9 },
				 { "", 1, 0, NEVER },
				 { N_("DESTINATION"), 30, 3 },
				 { "", 1, 0, NEVER },
				 { "", 1, 0, NEVER },
				 { N_("REQUEST"), 16, 2, 74 },
				 { "", 1, 0, NEVER },
				 { N_("WHY"), 19, 2, 96 } },
	[FOLD_HOSTS][false] = { { N_("LAST"), 8 },
				{ N_("VERDICT"), 9 },
				{ N_("SANDBOX"), 11, 2 },
				{ N_("HOST"), 28, 4 },
				{ N_("COUNT"), 7 },
				{ N_("LAST MINUTE"), RATE_COLUMNS, 0, 90 },
				{ "", 1, 0, NEVER },
				{ "", 1, 0, NEVER },
				{ N_("WHY"), 19, 2, 110 } },
	[FOLD_HOSTS][true] = { { N_("LAST"), 8 },
			       { N_("VERDICT"), 9 },
			       { "", 1, 0, NEVER },
			       { N_("HOST"), 24, 4 },
			       { N_("COUNT"), 7 },
			       { N_("LAST MINUTE"), RATE_COLUMNS, 0, 74 } },
};

const TableColumn *log_table_columns(Folding folding, bool one_sandbox)
{
	return layouts[folding][one_sandbox];
}

bool log_table_draw_rate(const Rate *rate, int seconds, Canvas cell)
{
	unsigned bars[RATE_SECONDS] = { 0 };

	cell = canvas_take_left(&cell, RATE_SECONDS / seconds);
	for (int ago = 0; ago < cell.width * seconds; ago++)
		bars[cell.width - 1 - ago / seconds] += rate_at(rate, ago);
	return sparkline_draw(cell, bars);
}

/* Cuts the start of @name, if it must, to leave room for @note. */
static void draw_noted(Canvas cell, const char *name, Role role, const char *note)
{
	Canvas room = canvas_take_left(&cell, MIN(text_width(name), cell.width - text_width(note)));

	canvas_write_tail(&room, ROLE_TEXT, name);
	canvas_write(&cell, role, note);
}

static void draw_destination(const LogHit *hit, bool counted, Canvas cell)
{
	g_autofree char *destination = decision_destination(&hit->event->subject);
	g_autofree char *repeats = g_strdup_printf(" ×%" G_GINT64_FORMAT, hit->count);

	draw_noted(cell, destination, ROLE_ACCENT, counted && hit->count > 1 ? repeats : "");
}

static void draw_request(const LogEvent *event, Canvas cell)
{
	g_autofree char *status = g_strdup_printf(" %d", event->status);

	if (*event->failure) {
		canvas_write(&cell, ROLE_WARNING, event->failure);
	} else if (*event->method) {
		g_autofree char *request = g_strconcat(event->method, " ", event->path, NULL);
		const int room = cell.width - (event->status ? text_width(status) : 0);
		Canvas start = canvas_take_left(&cell, MIN(text_width(request), room));
		canvas_write(&start, ROLE_TEXT, request);
		canvas_write(&cell, event->status >= 400 ? ROLE_WARNING : ROLE_MUTED,
			     event->status ? status : "");
	} else if (event->subject.verdict == VERDICT_ALLOWED) {
		canvas_write(&cell, ROLE_MUTED, event->ended ? _("tunnel") : _("tunnel, open"));
	}
}

void log_table_draw_row(const TrafficRow *row, Folding folding, size_t column, Canvas cell)
{
	const LogEvent *event = row->hit->event;
	const bool allowed = event->subject.verdict == VERDICT_ALLOWED;
	g_autofree char *text = NULL;

	switch ((Column)column) {
	case COLUMN_TIME:
		text = format_time(event->time);
		break;
	case COLUMN_VERDICT:
		canvas_write(&cell, allowed ? ROLE_GOOD : ROLE_BAD,
			     allowed ? _("✓ allowed") : _("✗ blocked"));
		break;
	case COLUMN_SANDBOX:
		canvas_write(&cell, ROLE_TEXT, event->subject.sandbox);
		break;
	case COLUMN_DESTINATION:
		draw_destination(row->hit, folding == FOLD_REPEATS, cell);
		break;
	case COLUMN_COUNT:
		canvas_printf(&cell, ROLE_ACCENT, "%" G_GINT64_FORMAT, row->hit->count);
		break;
	case COLUMN_RATE:
		log_table_draw_rate(&row->rate, RATE_STEP_SECONDS, cell);
		break;
	case COLUMN_REQUEST:
		draw_request(event, cell);
		break;
	case COLUMN_PHASE:
		text = g_strdup(policy_phase_names[event->subject.phase]);
		break;
	default:
		text = decision_cause(&event->subject);
	}
	if (text)
		canvas_write(&cell, ROLE_MUTED, text);
}

void log_table_draw_question(const Question *question, size_t column, Canvas cell)
{
	const int64_t left = MAX(question->expires_at - g_get_real_time(), 0);
	g_autofree char *countdown =
		g_strdup_printf(_("  %d s left"), (int)(left / G_USEC_PER_SEC));
	g_autofree char *time = format_time(question->created_at);

	if (column == COLUMN_TIME)
		canvas_write(&cell, ROLE_MUTED, time);
	else if (column == COLUMN_VERDICT)
		canvas_write(&cell, ROLE_WARNING, _("? waiting"));
	else if (column == COLUMN_SANDBOX)
		canvas_write(&cell, ROLE_TEXT, question->sandbox);
	else if (column == COLUMN_DESTINATION)
		draw_noted(cell, question->pattern, ROLE_WARNING, countdown);
	else if (column == COLUMN_REQUEST && question->method)
		canvas_printf(&cell, ROLE_TEXT, "%s %s", question->method, question->path);
	else if (column == COLUMN_PHASE)
		canvas_write(&cell, ROLE_MUTED, policy_phase_names[question->phase]);
}
