/* Turns a child of kitbox-init into the command of an exec request. */
#pragma once

#include "backend/channel/protocol.h"

/* Call it with the standard streams in place. A failure is reported on stderr and by exit code. */
_Noreturn void launch(const Message *request, bool terminal);
