/*
 * A slow core call on a thread of its own. The status line shows its progress, Esc cancels it, and
 * a question from it waits there until the user turns to it.
 */
#pragma once

#include "base/job.h"
#include "tui/view.h"

typedef struct {
	/* On the worker. It may touch nothing but @data. */
	bool (*work)(void *data, Job *job, GError **error);

	/* These run on the main thread, only while the view is open, and may be NULL. */
	void (*progress)(void *view, JobEvent event, const char *text);
	void (*done)(void *view, void *data);
	void (*failed)(void *view, void *data, const GError *error); /* after app_fail() */

	GDestroyNotify free; /* for @data; may be NULL */
} TaskOps;

/* Takes @data. The format gives the title, such as "Starting web". */
void task_start(void *view, const TaskOps *ops, void *data, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* For reading that the user did not ask for: it is not shown, and can ask nothing. */
void task_start_quietly(void *view, const TaskOps *ops, void *data);

/* Cancels the tasks of this kind that @view started. A quiet one then fails without a word. */
void task_cancel_all(void *view, const TaskOps *ops);

/* The frame of the spinner to draw now. Also asks for the next frame. */
const char *task_spinner(App *app);
