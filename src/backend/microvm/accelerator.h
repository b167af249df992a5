/* Chooses between KVM and software emulation. */
#pragma once

#include "base/job.h"

/*
 * Whether to use KVM, and in @reason, a static sentence, why. /dev/kvm can open and still not work,
 * so it takes a trial boot of @kernel, whose result is kept until the host restarts.
 */
bool accelerator_use_kvm(const char *kernel, Job *job, const char **reason);
