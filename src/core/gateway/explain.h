/* What a guest is told of a block. Agents and their hooks read it, so it is never translated. */
#pragma once

#include "core/gateway/egress.h"

/* @address is the private one that was refused, or "". */
char *explain_block(const Egress *egress, Decision decision, const char *address);
