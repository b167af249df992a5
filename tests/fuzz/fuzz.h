/* What each fuzz target defines. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Runs one input and returns 0. A broken promise aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
