#include "cli/kit_args.h"

const Option kit_args_options[] = {
	{ "kit-arg", 0, "NAME=VALUE", N_("Answer a kit argument; KIT.NAME for one kit"),
	  .repeatable = true },
	{ "kit-args-file", 0, "FILE", N_("Read answers from a file, one a line"),
	  .repeatable = true },
	{ 0 },
};

const Option kit_offline_options[] = {
	{ "offline", 0, NULL, N_("Fetch nothing, and use what is cached") },
	{ 0 },
};

KitValues *kit_args_load(const Call *call, GError **error)
{
	return kit_values_load(call_values(call, "kit-args-file"), call_values(call, "kit-arg"),
			       error);
}
