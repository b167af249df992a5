/* What the container backend needs of the host. */
#pragma once

#include "backend/backend.h"

/* As a backend's diagnose. It has no use for @kernel. */
void checks_report(const char *kernel, CheckReport *report, void *data);
