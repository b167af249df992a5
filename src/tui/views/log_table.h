/* The columns of a network log, for decisions and for requests that wait for an answer. */
#pragma once

#include "core/policy/questions.h"
#include "tui/views/traffic_rows.h"
#include "tui/widgets/table.h"

/* With @one_sandbox they leave out its name, and so fit a narrow pane. */
const TableColumn *log_table_columns(Folding folding, bool one_sandbox);

void log_table_draw_row(const TrafficRow *row, Folding folding, size_t column, Canvas cell);
void log_table_draw_question(const Question *question, size_t column, Canvas cell);

/* One bar for each of the last @cell.width steps of @seconds. False if they are all empty. */
bool log_table_draw_rate(const Rate *rate, int seconds, Canvas cell);
