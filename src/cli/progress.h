/* The CLI's Job: progress on stderr, questions on the terminal, and Ctrl-C to cancel. */
#pragma once

#include "cli/command.h"

/* --no-progress */
extern const Option progress_options[];

/*
 * The process's one job, borrowed. From the first call on, SIGINT, SIGTERM and SIGHUP cancel it
 * and a second one ends the program; a command that fails with ERROR_CANCELLED exits with 130.
 * It confirms everything under --yes, and otherwise nothing unless it can ask.
 */
Job *progress_job(const Call *call);

/* From now on it confirms everything, as under --yes. */
void progress_agree(void);

/* Whether there is a terminal to ask on, and leave to use it. */
bool progress_can_ask(const Call *call);

/* Shows @prompt and reads one line there, without the space around it. Fails if none comes. */
char *progress_ask(const Call *call, const char *prompt, GError **error);

/* True under --force, or if the user agrees to @question. Where nobody can, nothing is removed. */
bool progress_confirm_removal(const Call *call, const char *question, GError **error);

/* Takes the passing line of progress off the terminal. The output functions do so themselves. */
void progress_clear(void);

/* For --debug: from now on every step and detail gets a line, with the time since this call. */
void progress_start_debugging(const Call *call);

/* Such a line, if that was called. It is a log, and not translated. */
void progress_debug(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* From now on only warnings are reported, as under --no-progress. */
void progress_silence(void);
