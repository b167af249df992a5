/* Warnings about a valid kit: what will probably not do what its author meant. */
#pragma once

#include "core/kit/kit.h"

/* Adds them to @diagnostics, each with its place. Does no I/O. */
void kit_lint(const Kit *kit, Diagnostics *diagnostics);
