/* The default backend: each sandbox has its own kernel, in QEMU's microvm machine. */
#pragma once

#include "backend/backend.h"

extern const Backend microvm_backend;
