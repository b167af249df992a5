/* Keeps what a job reports. */
#pragma once

#include "base/job.h"

/*
 * Until it is called with NULL, appends each report to @lines, of which the last 256 KiB or so
 * stay. Meanwhile only the calling thread may report. A NULL @job has nothing to keep.
 */
void job_transcribe(Job *job, GString *lines);
