/* How the CLI shows a sandbox, to people and to scripts. */
#pragma once

#include "cli/output.h"
#include "core/sandbox/sandbox.h"

/* "running" or "stopped": scripts match these, so they are not translated. */
const char *describe_status(const Sandbox *sandbox);

/* A row of `ls --json`. */
json_t *describe_json(const Sandbox *sandbox);

/* Adds to such a row what else clients of sbx read from `inspect --json`. */
void describe_for_sbx(json_t *row, const Sandbox *sandbox, const Plan *plan);

/* Adds a label and a value for each thing that the sandbox was made of. @table has two columns. */
void describe_rows(Table *table, const Sandbox *sandbox, const Plan *plan);

/* Its published ports as one word, or "". */
char *describe_ports(const Sandbox *sandbox);

/* A row of `rm --json` and the like: the @action, or the @problem that stopped it. */
json_t *describe_outcome(const char *action, const char *resource, const char *name, const char *id,
			 const GError *problem);
