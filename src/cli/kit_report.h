/* How the CLI shows kits and what they ask for, to people and to scripts. */
#pragma once

#include "core/kit/plan.h"

/* @plan was made from @kits. For one v1 or v2 kit, the JSON has the fields that sbx prints. */
void kit_report_print(const GPtrArray *kits, const Plan *plan);
json_t *kit_report_json(const GPtrArray *kits, const Plan *plan);

void kit_report_print_permissions(const Plan *plan);

/* The value that @arg of @kit got, or NULL. */
const char *kit_report_value(const Plan *plan, const Kit *kit, const KitArg *arg);
