/* Changes to the user's rules from one view, each of which can be undone. */
#pragma once

#include "core/policy/questions.h"
#include "tui/view.h"

typedef struct RuleEdits RuleEdits;

RuleEdits *rule_edits_new(View *view);
void rule_edits_free(RuleEdits *edits);

typedef struct {
	const char *sandbox; /* its name; NULL for all */
	const char *sandbox_id;
	RuleAction action;
	const char *pattern;
	const char *methods, *path; /* as in RuleDraft */
	bool lifts;		    /* the deny rule for the same pattern and scope goes first */
	bool suggested;		    /* a guest chose the pattern, so a private address asks first */
	const char *question_id; /* the held request that this answers for its sandbox, or NULL */
} RuleWish;

/* Each works in the background, and says how it went. */
void rule_edits_add(RuleEdits *edits, const RuleWish *wish);
void rule_edits_remove(RuleEdits *edits, const Rule *rule);

/* Adds the key that undoes the latest change. */
void rule_edits_keys(RuleEdits *edits, Keys *keys);
