/*
 * Network rules: the user's, which are stored, and those that a sandbox has from its kits.
 * Everywhere here @sandbox is a sandbox's name, and NULL means the global scope.
 */
#pragma once

#include <stdint.h>

#include "base/changes.h"
#include "base/json.h"
#include "core/kit/plan.h"
#include "core/policy/verdict.h"

typedef struct Sandbox Sandbox;

typedef enum {
	RULE_ALLOW,
	RULE_DENY,
} RuleAction;

typedef enum {
	RULE_FROM_USER,
	RULE_FROM_KIT,
	RULE_FROM_PRESET,
	RULE_FROM_ORGANISATION,
} RuleSource;

typedef struct {
	char *id;
	RuleAction action;
	RuleSource source; /* only the user's can be removed */
	char *pattern;
	char *methods; /* of an HTTP rule, such as "GET,HEAD" or "ANY"; else NULL */
	char *path;    /* likewise; but for a kit's, it may go on as in match/parameters.h */
	char *text;    /* all three for people, such as "GET api.example.com/v1/users" */
	char *sandbox; /* NULL for a global rule */
	char *kit;     /* NULL unless it is a kit's; all others hold in every phase */
	PolicyPhase phase;
	char *argument; /* the kit's arguments that went into it, or NULL */
	char *origin;	/* "global", "sandbox", "preset NAME", or "FILE:LINE" */
	bool approved;	/* it answered a question */
	bool inactive;	/* an allow that does not count, as under an organisation's policy */
	bool ignored;	/* inactive, and no consent to a private address either */
	char *problem;	/* from rules_add_to(): why a new allow has no effect, in words; or NULL */
} Rule;

/* The NULL-terminated host @patterns of new rules. With @methods or @path they are HTTP rules. */
typedef struct {
	RuleAction action;
	const char *const *patterns;
	const char *methods; /* with commas between; NULL means any */
	const char *path;    /* NULL means every path */
	bool approved;
} RuleDraft;

/* A rule of the user's. */
Rule *rule_new(const char *id, const char *sandbox, RuleAction action, const char *pattern);
void rule_free(Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)

/* Makes a new rule an HTTP rule. */
void rule_set_request(Rule *rule, const char *methods, const char *path);

/* What Rule.text would be. @methods and @path are both NULL, or neither. */
char *rule_format(const char *pattern, const char *methods, const char *path);

/* An empty array that owns its Rules. */
GPtrArray *rule_array_new(void);

/* "allow" or "deny". */
const char *rule_action_name(RuleAction action);

/* "local", "kit", "preset" or "org"; and "added", "approval", "default" or "provisioned". */
const char *rule_source_name(RuleSource source);
const char *rule_created_via(const Rule *rule);

/* The Rules that apply to @sandbox, or with NULL all rules: the user's first, oldest first. */
GPtrArray *rules_list(const char *sandbox, GError **error);

/* The Rules that apply to @record, at any stage; with NULL, the global ones. */
GPtrArray *rules_load(const Sandbox *record, GError **error);

/*
 * Stores a rule for each of the NULL-terminated @patterns, or none if one is malformed, and returns
 * those Rules once the running sandboxes judge by them. A rule that exists is returned as it is.
 * For the same pattern and scope, a deny replaces an allow, and an allow is refused while a deny
 * stands. @record may be at any stage, or NULL for a global rule.
 */
GPtrArray *rules_add_to(const Sandbox *record, RuleAction action, const char *const *patterns,
			GError **error);

/* The same, for rules of any kind. */
GPtrArray *rules_add_draft(const Sandbox *record, const RuleDraft *draft, GError **error);

/* The user's rule with this id, unique start of an id, or pattern in the scope of @sandbox. */
Rule *rules_find_id(const char *id, GError **error);
Rule *rules_find_pattern(const char *sandbox, const char *pattern, GError **error);

/* The same for an HTTP rule, unless @methods and @path are both NULL. */
Rule *rules_find(const char *sandbox, const char *pattern, const char *methods, const char *path,
		 GError **error);

/* Removes a rule of the user's, and returns once the running sandboxes judge without it. */
bool rules_remove(const Rule *rule, GError **error);

/* The command line that does what rules_add_to() does. */
char *rules_command(const char *sandbox, RuleAction action, const char *pattern);

/* The same for exactly one request, or with a NULL @method for its host. */
char *rules_request_command(const char *sandbox, RuleAction action, const char *pattern,
			    const char *method, const char *target);

/* The command line that adds @rule. */
char *rule_command(const Rule *rule);

/* The command line that removes a rule of the user's. */
char *rule_removal_command(const Rule *rule);

/* An entry of `policy ls --json`. */
json_t *rule_to_json(const Rule *rule);

/* Announces a stored change for @record, or with NULL for all, and waits for those that run. */
bool policy_publish(ChangeKind kind, const Sandbox *record, GError **error);
