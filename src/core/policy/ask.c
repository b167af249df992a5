#include "core/policy/ask.h"

#include <string.h>
#include <unistd.h>

#include "core/match/path.h"
#include "core/policy/question_file.h"
#include "core/sandbox/sandbox.h"

enum {
	ID_LENGTH = 8,
};

typedef struct {
	AskQueue *queue;
	Question *question;
	Host host;
	Timer timer;
	GQueue holds;
} Pending;

struct AskHold {
	Pending *pending; /* NULL once it is answered */
	GList link;
	Task task;
	LoopCallback *done;
	void *data;
};

struct AskQueue {
	Loop *loop;
	char *sandbox;
	char *sandbox_id;
	GPtrArray *pending;
};

static void pending_free(void *data)
{
	Pending *pending = data;
	for (GList *link = NULL; (link = g_queue_pop_head_link(&pending->holds));) {
		AskHold *hold = link->data;
		hold->pending = NULL;
		task_queue(&hold->task, pending->queue->loop);
	}
	timer_stop(&pending->timer);
	g_autofree char *path =
		question_file_path(pending->queue->sandbox_id, pending->question->id);
	unlink(path);
	changes_announce(CHANGE_QUESTIONS, pending->queue->sandbox_id);
	question_free(pending->question);
	g_free(pending);
}

AskQueue *ask_queue_new(Loop *loop, const Sandbox *sandbox)
{
	question_files_clear(sandbox->id);
	AskQueue *queue = g_new(AskQueue, 1);
	*queue = (AskQueue){ loop, g_strdup(sandbox->name), g_strdup(sandbox->id),
			     g_ptr_array_new_with_free_func(pending_free) };
	return queue;
}

void ask_queue_free(AskQueue *queue)
{
	g_ptr_array_unref(queue->pending);
	g_free(queue->sandbox);
	g_free(queue->sandbox_id);
	g_free(queue);
}

static void on_time_up(void *data)
{
	Pending *pending = data;
	g_ptr_array_remove(pending->queue->pending, pending);
}

static void on_released(void *data)
{
	const AskHold hold = *(AskHold *)data;
	g_free(data);
	hold.done(hold.data);
}

static Question *question_new(const AskQueue *queue, const AskRequest *request, bool by_request)
{
	char host[HOST_TEXT_SIZE];
	const int64_t now = g_get_real_time();
	const Question question = {
		.sandbox = g_strdup(queue->sandbox),
		.sandbox_id = g_strdup(queue->sandbox_id),
		.pattern = g_strdup(host_format(request->host, host)),
		.method = by_request ? g_strdup(request->method) : NULL,
		.path = by_request ? path_pattern_for(request->target) : NULL,
		.program = g_strdup(request->program),
		.phase = request->phase,
		.created_at = now,
		.expires_at = now + ASK_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND,
	};
	return g_memdup2(&question, sizeof question);
}

static Pending *find_pending(const AskQueue *queue, const Question *wanted)
{
	for (guint i = 0; i < queue->pending->len; i++) {
		Pending *pending = queue->pending->pdata[i];
		const Question *question = pending->question;
		if (strcmp(question->pattern, wanted->pattern) == 0 &&
		    g_strcmp0(question->method, wanted->method) == 0 &&
		    g_strcmp0(question->path, wanted->path) == 0)
			return pending;
	}
	return NULL;
}

static Pending *add_pending(AskQueue *queue, const AskRequest *request, Question *taken)
{
	g_autoptr(Question) question = taken;
	question->id = g_uuid_string_random();
	question->id[ID_LENGTH] = '\0';
	if (queue->pending->len == ASK_MAX_QUESTIONS || (question->method && !question->path) ||
	    !question_file_write(question))
		return NULL;

	Pending *pending = g_new(Pending, 1);
	*pending = (Pending){ queue, g_steal_pointer(&question), *request->host,
			      .timer = { on_time_up, pending } };
	timer_start(&pending->timer, queue->loop, ASK_TIMEOUT_MS);
	g_ptr_array_add(queue->pending, pending);
	changes_announce(CHANGE_QUESTIONS, queue->sandbox_id);
	return pending;
}

AskHold *ask_hold(AskQueue *queue, const AskRequest *request, Decision decision, LoopCallback *done,
		  void *data)
{
	g_autoptr(Question) question =
		question_new(queue, request, decision.by_request && request->method);
	Pending *pending = find_pending(queue, question);
	if (!pending && !(pending = add_pending(queue, request, g_steal_pointer(&question))))
		return NULL;
	AskHold *hold = g_new(AskHold, 1);
	*hold = (AskHold){ pending, { hold }, { on_released, hold }, done, data };
	g_queue_push_tail_link(&pending->holds, &hold->link);
	return hold;
}

void ask_cancel(AskHold *hold)
{
	if (hold->pending)
		g_queue_unlink(&hold->pending->holds, &hold->link);
	task_cancel(&hold->task);
	g_free(hold);
}

void ask_queue_review(AskQueue *queue, const Policy *policy, PolicyPhase phase)
{
	for (guint i = queue->pending->len; i-- > 0;) {
		const Pending *pending = queue->pending->pdata[i];
		const Question *question = pending->question;
		const Decision decision = policy_decide_request(policy, phase, &pending->host, NULL,
								question->method, question->path);
		g_autofree char *path = question_file_path(queue->sandbox_id, question->id);
		if (!decision.ask || access(path, F_OK) < 0)
			g_ptr_array_remove_index(queue->pending, i);
	}
}
