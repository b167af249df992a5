/* What the checks share. */
#pragma once

#include "base/yaml.h"
#include "core/kit/mention.h"
#include "core/kit/plan.h"

/* What a piece of text becomes. */
typedef enum {
	LANDS_ELSEWHERE,
	LANDS_IN_COMMAND,
	LANDS_IN_HOST,
	LANDS_IN_FILE,
	LANDS_IN_VARIABLE,
} Landing;

/* A scalar or a shipped file that mentions arguments. */
typedef struct {
	const char *text;
	Landing landing;
	const char *file_name; /* of the file that it fills, or NULL */
	const YamlNode *node;  /* NULL for a shipped file */
	const KitFile *shipped;
	ARENA_LIST(Mention) mentions;
} Passage;

typedef struct {
	const Kit *kit;
	const Plan *plan; /* of the kit alone, with its defaults; NULL if they make none */
	Arena *arena;
	Diagnostics *diagnostics;
	ARENA_LIST(Passage) passages;
} Linter;

void linter_find_passages(Linter *linter);

/* A plan of the kit alone. */
Plan *linter_plan(const Linter *linter, const KitValues *values, GError **error);

/* Whether more warnings would not be shown. */
bool linter_is_full(const Linter *linter);

/* Each takes @message. A place in another kit, such as a parent, is not this author's to mend. */
void linter_warn(const Linter *linter, YamlMark mark, char *message);
void linter_warn_at_origin(const Linter *linter, const Origin *origin, char *message);
void linter_warn_at_mention(const Linter *linter, const Passage *passage, const Mention *mention,
			    char *message);

/* The checks. */
void lint_arguments(const Linter *linter);
void lint_expansions(const Linter *linter);
void lint_network(const Linter *linter);
void lint_pins(const Linter *linter);
