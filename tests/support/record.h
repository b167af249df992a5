/* A stored sandbox that has no machine, for tests of what reads its rules and its log. */
#pragma once

#include "core/policy/rules.h"
#include "core/sandbox/sandbox.h"

/* @network is the config of its one kit's network policy, as a line of YAML. The kit is "net". */
Sandbox *record_store(const char *name, const char *network);

/* Adds a rule of the user's, which must succeed. */
void record_add_rule(const char *sandbox, RuleAction action, const char *pattern);
