/* The stored secrets and where each may go. No value is ever shown. */
#pragma once

#include "tui/view.h"

extern const ViewOps secrets_view;
