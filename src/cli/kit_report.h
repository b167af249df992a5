/* How the CLI shows kits and what they ask for, to people and to scripts. */
#pragma once

#include "core/kit/plan.h"

/* @plan was made from @kits. */
void kit_report_print(const GPtrArray *kits, const Plan *plan);
json_t *kit_report_json(const GPtrArray *kits, const Plan *plan);
