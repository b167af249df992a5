#include "cli/build_options.h"

const Option build_options[] = {
	{ "build-arg", 0, "NAME=VALUE", N_("Answer a build argument, by the kit's name for it"),
	  .repeatable = true },
	{ "secret", 0, "id=ID,src=FILE", N_("Offer the recipe a secret; or id=ID,env=VARIABLE"),
	  .repeatable = true },
	{ "base", 0, "IMAGE", N_("Pull a base image with your login, and give it to the recipe"),
	  .repeatable = true },
	{ "no-cache", 0, NULL, N_("Build again, even if nothing has changed") },
	{ 0 },
};

BuildOptions build_options_read(const Call *call)
{
	return (BuildOptions){ call_values(call, "build-arg"), call_values(call, "secret"),
			       call_has(call, "no-cache"), call_values(call, "base") };
}
