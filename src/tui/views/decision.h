/* One logged decision, explained and acted on. */
#pragma once

#include "core/policy/rules.h"
#include "tui/views/traffic.h"
#include "tui/widgets/pane.h"

/* "host:port", or what stands for a missing one. The caller frees it. */
char *decision_destination(const LogSubject *subject);

/* The cause in a few words, for a column. The caller frees it. */
char *decision_cause(const LogSubject *subject);

void decision_explain(Pane *pane, const TrafficRow *row);

/* The command that would let it through for its sandbox, or NULL. The caller frees it. */
char *decision_allow_command(const LogSubject *subject);

/* Adds a rule about it, for the sandbox or for all, and says how it went. Asks before lifting a
 * deny or opening a private address.
 */
void decision_reverse(View *view, const LogSubject *subject, RuleAction action, bool everywhere);
