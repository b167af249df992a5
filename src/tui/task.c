#include "tui/task.h"

#include "tui/app_private.h"
#include "tui/widgets/dialog.h"

enum {
	SPINNER_MS = 150,
	PATIENCE_US = 2 * G_USEC_PER_SEC,
};

typedef enum {
	ANSWER_NO = 1, /* a queue cannot carry 0 */
	ANSWER_YES,
} Answer;

typedef enum {
	NOTE_REPORT,
	NOTE_QUESTION,
	NOTE_END,
} NoteKind;

/* From the worker to the main thread. */
typedef struct {
	NoteKind kind;
	JobEvent event;
	char *text;
} Note;

typedef struct {
	GSource source; /* ready while there are notes */
	App *app;
	View *owner; /* NULL once it has closed */
	const TaskOps *ops;
	void *data;
	Job *job;
	GThread *thread;
	GAsyncQueue *notes;
	GAsyncQueue *answers;
	GError *error; /* the worker's until NOTE_END */
	char *title;   /* NULL for a quiet one */
	char *step;
	char *warning;
	char *question; /* unanswered */
	bool cancelled;
} Task;

static void free_note(void *data)
{
	g_free(((Note *)data)->text);
	g_free(data);
}

static void post(Task *task, NoteKind kind, JobEvent event, const char *text)
{
	const Note note = { kind, event, g_strdup(text) };
	g_async_queue_push(task->notes, g_memdup2(&note, sizeof note));
	g_source_set_ready_time(&task->source, 0);
}

static void report(JobEvent event, const char *text, void *data)
{
	post(data, NOTE_REPORT, event, text);
}

static bool ask(const char *question, void *data)
{
	Task *task = data;
	if (!task->title || !job_check(task->job, NULL))
		return false;
	post(task, NOTE_QUESTION, JOB_STEP, question);
	return GPOINTER_TO_INT(g_async_queue_pop(task->answers)) == ANSWER_YES;
}

static void *work(void *data)
{
	Task *task = data;
	task->ops->work(task->data, task->job, &task->error);
	post(task, NOTE_END, JOB_STEP, NULL);
	return NULL;
}

static void answer(Task *task, Answer reply)
{
	g_clear_pointer(&task->question, g_free);
	g_async_queue_push(task->answers, GINT_TO_POINTER(reply));
}

static void cancel(void *self)
{
	Task *task = self;
	task->cancelled = true;
	job_cancel(task->job);
	answer(task, ANSWER_NO); /* in case a question is on its way */
}

static void finalize(GSource *source)
{
	Task *task = (Task *)source;
	if (task->ops->free)
		task->ops->free(task->data);
	job_free(task->job);
	g_async_queue_unref(task->notes);
	g_async_queue_unref(task->answers);
	g_clear_error(&task->error);
	g_free(task->title);
	g_free(task->step);
	g_free(task->warning);
	g_free(task->question);
}

static void retire(Task *task)
{
	g_thread_join(task->thread);
	g_ptr_array_remove(task->app->tasks, task);
	g_source_destroy(&task->source);
}

static void finish(Task *task)
{
	retire(task);
	if (task->error && (task->title || !task->cancelled))
		app_fail(task->app, task->error);
	if (task->owner && task->error && task->ops->failed)
		task->ops->failed(task->owner, task->data, task->error);
	if (task->owner && !task->error && task->ops->done)
		task->ops->done(task->owner, task->data);
	if (!task->error && task->warning)
		app_say(task->app, ROLE_WARNING, "%s", task->warning);
}

static void replace(char **text, const char *with)
{
	g_free(*text);
	*text = g_strdup(with);
}

static void take_note(Task *task, const Note *note)
{
	if (note->kind == NOTE_END) {
		finish(task);
	} else if (note->kind == NOTE_QUESTION) {
		replace(&task->question, task->cancelled ? NULL : note->text);
	} else {
		replace(note->event == JOB_WARNING ? &task->warning : &task->step, note->text);
		if (task->owner && task->ops->progress)
			task->ops->progress(task->owner, note->event, note->text);
	}
}

static gboolean dispatch(GSource *source, GSourceFunc callback, void *data)
{
	Task *task = (Task *)source;

	g_source_set_ready_time(source, -1);
	for (Note *note; (note = g_async_queue_try_pop(task->notes)); free_note(note))
		take_note(task, note);
	app_redraw(task->app);
	return G_SOURCE_CONTINUE;
}

static void start(void *view, const TaskOps *ops, void *data, char *title)
{
	static GSourceFuncs functions = { .dispatch = dispatch, .finalize = finalize };
	static const JobOps job_ops = { report, ask };
	Task *task = (Task *)g_source_new(&functions, sizeof(Task));

	task->title = title;
	task->owner = view;
	task->app = task->owner->app;
	task->ops = ops;
	task->data = data;
	task->job = job_new(&job_ops, task);
	task->notes = g_async_queue_new_full(free_note);
	task->answers = g_async_queue_new();
	g_ptr_array_add(task->app->tasks, task);
	g_source_attach(&task->source, NULL);
	task->thread = g_thread_new("task", work, task);
	g_source_unref(&task->source);
}

void task_start(void *view, const TaskOps *ops, void *data, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	start(view, ops, data, g_strdup_vprintf(format, args));
	va_end(args);
}

void task_start_quietly(void *view, const TaskOps *ops, void *data)
{
	start(view, ops, data, NULL);
}

void task_cancel_all(void *view, const TaskOps *ops)
{
	const GPtrArray *tasks = ((View *)view)->app->tasks;

	for (size_t i = 0; i < tasks->len; i++) {
		Task *task = tasks->pdata[i];
		if (task->owner == view && task->ops == ops)
			cancel(task);
	}
}

const char *task_spinner(App *app)
{
	static const char *const frames[] = { "◐", "◓", "◑", "◒" };
	app_redraw_after(app, SPINNER_MS);
	return frames[g_get_monotonic_time() / 1000 / SPINNER_MS % G_N_ELEMENTS(frames)];
}

/* The one that the status line shows: the first with a question, or else the newest. */
static Task *foremost(const App *app)
{
	Task *task = NULL;
	for (size_t i = 0; i < app->tasks->len && !(task && task->question); i++)
		if (((Task *)app->tasks->pdata[i])->title)
			task = app->tasks->pdata[i];
	return task;
}

bool tasks_are_running(const App *app)
{
	return foremost(app) != NULL;
}

static void on_answer(void *data, bool yes)
{
	Task *task = data;
	if (task->question)
		answer(task, yes ? ANSWER_YES : ANSWER_NO);
}

static void release(void *data)
{
	g_source_unref(data);
}

static void open_question(void *self)
{
	Task *task = self;
	dialog_confirm(task->app, &(Confirmation){ .title = task->title,
						   .text = task->question,
						   .answered = on_answer,
						   .data = g_source_ref(&task->source),
						   .free = release });
}

static bool has_question(const void *self)
{
	return ((const Task *)self)->question != NULL;
}

static const KeyBinding task_bindings[] = {
	{ "^Y", "answer", N_("answer"), open_question, has_question, FOOTER_ALWAYS },
	{ "Esc", "cancel", N_("cancel"), cancel, NULL, FOOTER_ALWAYS },
	{ 0 },
};

void tasks_add_keys(App *app, Keys *keys)
{
	static const Keymap keymap = { "task", N_("Work in progress"), task_bindings };
	if (foremost(app))
		keys_add(keys, &keymap, foremost(app));
}

bool tasks_draw_status(App *app, const Keys *keys, Canvas line)
{
	const Task *task = foremost(app);
	if (!task)
		return false;
	if (task->question) {
		canvas_printf(&line, ROLE_WARNING, _("? %s has a question: press %s"), task->title,
			      keys_hint(keys, "answer"));
		return true;
	}
	canvas_printf(&line, ROLE_ACCENT, "%s %s", task_spinner(app), task->title);
	if (task->cancelled || task->step)
		canvas_printf(&line, ROLE_MUTED, " · %s",
			      task->cancelled ? _("cancelling") : task->step);
	return true;
}

void tasks_disown(App *app, const View *owner)
{
	for (size_t i = 0; i < app->tasks->len; i++) {
		Task *task = app->tasks->pdata[i];
		if (task->owner == owner)
			task->owner = NULL;
	}
}

static bool ends_soon(Task *task)
{
	for (Note *note; (note = g_async_queue_timeout_pop(task->notes, PATIENCE_US));) {
		const bool ended = note->kind == NOTE_END;
		free_note(note);
		if (ended)
			return true;
	}
	return false;
}

void tasks_end_all(App *app)
{
	for (size_t i = 0; i < app->tasks->len; i++)
		cancel(app->tasks->pdata[i]);
	/* A quiet one only reads, and may be stuck on a pipe that a guest left in its workspace. */
	for (size_t i = app->tasks->len; i-- > 0;) {
		Task *task = app->tasks->pdata[i];
		if (task->title || ends_soon(task))
			retire(task);
	}
}
