/*
 * What a slow core call needs from its front end: somewhere to report, someone to ask, and word
 * of cancellation. Every function here takes a NULL job, which is silent, answers no and is never
 * cancelled.
 */
#pragma once

#include "base/error.h"

typedef enum {
	JOB_STEP,   /* a new stage begins */
	JOB_DETAIL, /* the latest line from that stage; it replaces the one before */
	JOB_WARNING,
} JobEvent;

/* Called on the thread that does the work. @text has no control characters but newlines. */
typedef struct {
	void (*report)(JobEvent event, const char *text, void *data);
	bool (*confirm)(const char *question, void *data); /* NULL when nobody can answer */
} JobOps;

typedef struct Job Job;

Job *job_new(const JobOps *ops, void *data);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

void job_report(Job *job, JobEvent event, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool job_confirm(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Safe from any thread and from a signal handler. */
void job_cancel(Job *job);

/* False, with ERROR_CANCELLED, once the job is cancelled. */
bool job_check(Job *job, GError **error);

/* Becomes readable on cancellation; -1 for a NULL job. */
int job_cancel_fd(const Job *job);

/* Waits for that long. Fails on cancellation. */
bool job_sleep(Job *job, int milliseconds, GError **error);

/* Waits until @fd is readable. Fails on cancellation or after @timeout_ms (-1: no limit). */
bool job_wait_readable(Job *job, int fd, int timeout_ms, GError **error);
