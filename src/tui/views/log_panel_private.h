/* What log_panel.c and log_keys.c share. */
#pragma once

#include "tui/views/decision.h"
#include "tui/views/log_panel.h"
#include "tui/views/traffic.h"
#include "tui/widgets/filter.h"
#include "tui/widgets/table.h"

struct LogPanel {
	View *view;
	char *sandbox, *sandbox_id; /* NULL for all */
	Traffic *traffic;
	GPtrArray *questions; /* their rows come after the traffic's */
	RuleEdits *edits;
	TableOps table_ops;
	Table table;
	Filter filter;
	Pane *why;
	bool started;
	bool questions_fresh;

	/* What a key would act on; see is_settled(). */
	char *target; /* the last command offered for allowing a row */
	bool target_selected;
	int64_t target_seen_at;
	int64_t replaced_at; /* when a different one was last selected */
};

/* The selected row, if it is of that kind. */
const LogHit *log_panel_hit(const LogPanel *panel);
const Question *log_panel_question(const LogPanel *panel);

void log_panel_seek(LogPanel *panel, Folding folding);
void log_panel_explain(const LogPanel *panel, Pane *pane);
