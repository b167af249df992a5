#include "backend/guest/balloon.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "backend/guest/file.h"

#define DRIVER "/sys/bus/virtio/drivers/virtio_balloon/"

enum {
	BEGIN_AT_WASTE = 64 * 1024 * 1024,
	END_AT_WASTE = 32 * 1024 * 1024,
};

static char device[32];
static bool reporting;
/* What the host held beyond the guest's use when nothing had been freed yet. */
static bool has_base;
static int64_t base;

void balloon_prepare(void)
{
	/* Free pages that a CPU keeps at hand are never reported, so it keeps the fewest. */
	write_text("/proc/sys/vm/percpu_pagelist_high_fraction", "1000000");
	glob_t found = { 0 };
	if (glob(DRIVER "virtio*", 0, NULL, &found) == 0) {
		snprintf(device, sizeof device, "%s", found.gl_pathv[0] + strlen(DRIVER));
		reporting = !write_text(DRIVER "unbind", device);
	}
	globfree(&found);
}

bool balloon_adjust(int64_t held)
{
	struct sysinfo memory;
	if (!*device || sysinfo(&memory) < 0)
		return false;
	const int64_t excess =
		held - (int64_t)((memory.totalram - memory.freeram) * memory.mem_unit);
	base = has_base ? base : excess;
	has_base = true;
	const bool wanted = excess - base > (reporting ? END_AT_WASTE : BEGIN_AT_WASTE);
	if (wanted != reporting && write_text(wanted ? DRIVER "bind" : DRIVER "unbind", device))
		reporting = wanted;
	return reporting;
}
