/*
 * Gives free memory back to the host. The kernel's reports also cover memory that was never used,
 * which costs every new guest time and makes the host touch pages. So they run only while the host
 * holds much more than the guest uses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Switches the reports off. Call it before a template is saved. */
void balloon_prepare(void);

/*
 * @held is how many bytes of the guest's RAM the host provides. Call it first at the boot. Returns
 * whether the reports are on.
 */
bool balloon_adjust(int64_t held);
