/* Where rules come from. Each function here appends Rules to an array. */
#pragma once

#include "core/policy/rules.h"

bool preset_add_rules(GPtrArray *rules, GError **error);

/* Sets *@governed to whether there is an organisation's policy file. */
bool organisation_add_rules(GPtrArray *rules, bool *governed, GError **error);

/* All that apply to @record, or to every sandbox with NULL. A NULL @plan means the stored one. */
typedef struct {
	GPtrArray *rules;
	bool governed;
	bool ask;
} RuleSet;

bool rule_set_load(RuleSet *set, const Sandbox *record, const Plan *plan, GError **error);

/* A global rule from elsewhere than the user. Takes @id and @origin. */
Rule *rule_new_from(RuleSource source, char *id, char *origin, RuleAction action,
		    const char *pattern);

/* The path of @rule alone. *@conditions gets those on the query, or NULL. */
char *rule_split_path(const Rule *rule, char ***conditions);

/* rule_set_request(), checked and spelt. NULL means every method, or every path. */
bool rule_narrow(Rule *rule, const char *methods, const char *path, GError **error);
