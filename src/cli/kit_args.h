/* The flags that answer kits' arguments, for every command that plans kits. */
#pragma once

#include "cli/command.h"
#include "core/kit/values.h"

/* --kit-arg and --kit-args-file */
extern const Option kit_args_options[];

/* --offline, which call_set_variables() reads. */
extern const Option kit_offline_options[];

/* The answers that those flags give. */
KitValues *kit_args_load(const Call *call, GError **error);
