/* Looks for work in a directory that only the guest has. */
#pragma once

#include "backend/channel/protocol.h"

/* Runs in a child of its own, and exits with a SurveyVerdict. */
_Noreturn void survey_run(const Message *request);
