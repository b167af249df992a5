/* Child processes. They start by exec, in a session of their own, with only the fds given. */
#pragma once

#include <stdint.h>

#include "base/job.h"

/* Makes the parent's @source the child's @target. Unmapped standard streams are /dev/null. */
typedef struct {
	int source;
	int target;
} ProcessFd;

typedef struct {
	const char *const *argv; /* argv[0] is looked up as by process_find() */
	const char *const *envp; /* NULL inherits */
	const char *directory;	 /* NULL inherits */
	const char *name;	 /* what a failure calls it; NULL for argv[0] */
	const ProcessFd *fds;
	size_t fd_count;
	uint64_t file_size_limit; /* a write past it fails with EFBIG; 0 for none */
} ProcessSpec;

typedef struct {
	GPid pid;
	int pidfd; /* readable once the child has ended */
	bool reaped;
	int exit_code; /* once reaped; 128 + N for signal N */
	GPid keeper;
	int lifeline;
} Process;

/* The path of a program in PATH or in the sbin directories, or NULL. */
char *process_find(const char *name);

/* The child is killed when the starting thread ends, and its whole group if this process dies. */
Process *process_start(const ProcessSpec *spec, GError **error);

/* Starts a process that is not our child, and so lives on by itself. */
bool process_detach(const ProcessSpec *spec, GError **error);

/* Waits for the end, at most @timeout_ms (-1: no limit). True when exit_code is known. */
bool process_wait(Process *process, int timeout_ms);

/* Kills the child's process group unless the child was reaped, then frees @process. */
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

/* Adds the CPU time, in microseconds, and the private memory of @pid and its descendants. */
void process_add_usage(GPid pid, int64_t *cpu_time, int64_t *memory);

/*
 * Runs a program to its end. Each line that it writes to an unmapped stdout or stderr is reported
 * as JOB_DETAIL, and the last ones are in the error if it fails. With @output, stdout is collected
 * there instead. Cancelling @job interrupts the program, and kills it if it lingers.
 */
bool process_run(const ProcessSpec *spec, Job *job, char **output, GError **error);
