/* The options of commands that build a kit. */
#pragma once

#include "cli/command.h"
#include "core/image/build.h"

/* --build-arg, --secret, --base and --no-cache */
extern const Option build_options[];

/* Borrows from @call. */
BuildOptions build_options_read(const Call *call);
