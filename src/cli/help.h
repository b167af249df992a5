/* --help, made from the command table. */
#pragma once

#include "cli/command.h"

void help_print(const Call *call);
