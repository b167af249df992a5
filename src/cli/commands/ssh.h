#pragma once

#include "cli/command.h"

/* "setup ssh [remove]", whose words setup reads as its operands. */
bool ssh_set_up(Call *call, GError **error);
