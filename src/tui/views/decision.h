/* One logged decision or held request, explained and acted on. */
#pragma once

#include "tui/views/rule_edits.h"
#include "tui/views/traffic_rows.h"
#include "tui/widgets/pane.h"

/* "host:port", or what stands for a missing one. The caller frees it. */
char *decision_destination(const LogSubject *subject);

/* The cause in a few words, for a column. The caller frees it. */
char *decision_cause(const LogSubject *subject);

void decision_explain(Pane *pane, const LogHit *hit);
void decision_explain_question(Pane *pane, const Question *question);

/* Adds the kit's arguments behind its rule, which takes a read of the database. */
void decision_explain_argument(Pane *pane, const LogSubject *subject);

/* The command that would let it through for its sandbox, or NULL. The caller frees it. */
char *decision_allow_command(const LogSubject *subject);

/*
 * Adds a rule about it, for the sandbox or for all. Returns NULL, or else why no rule can do that,
 * which the caller frees.
 */
char *decision_reverse(RuleEdits *edits, const LogHit *hit, RuleAction action, bool everywhere);

void decision_answer(RuleEdits *edits, const Question *question, RuleAction action,
		     bool everywhere);
