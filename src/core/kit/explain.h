/* The effective descriptor line by line, with where each value came from. */
#pragma once

#include "core/kit/portable.h"

typedef struct {
	const char *text; /* one line of YAML, indented */
	/*
	 * Such as "capabilities[lifecycle@1].config.files[/etc/motd].mode". An item goes by what
	 * tells it from the others, or by "[]", so that a path does not change with its position.
	 */
	const char *path;
	const Origin *origin; /* the plan's, or NULL */
	const YamlNode *node;
} ExplainedLine;

typedef ARENA_LIST(ExplainedLine) Explanation;

/* The result lives in @arena, and borrows from @plan. */
Explanation plan_explain(const Plan *plan, Arena *arena);

/*
 * plan_effective() as a valid kit of its own: it also declares the arguments that are unanswered.
 * What v3 cannot say is added to @notes.
 */
const YamlNode *plan_descriptor(const Plan *plan, Arena *arena, PortableNotes *notes);

/* That descriptor as YAML, below its notes. @explained adds each value's kit, line and arguments.
 */
char *plan_descriptor_yaml(const Plan *plan, bool explained);

/* For people, cleaned, and on one line. */
char *portable_note_describe(const PortableNote *note);

/* [{path, value, origin}], for each value that has an origin. */
json_t *plan_explain_json(const Plan *plan);

/* For people, cleaned: "billing-api.yaml:19 (stage)", with the kit if the file does not name it. */
char *origin_describe(const Origin *origin);

/* {kit, file, line, column, argument?} */
json_t *origin_to_json(const Origin *origin);
