#include "core/image/packer.h"

#include "core/image/squash.h"

enum {
	MOST_THREADS = 8,
	PROGRESS_US = 100000,
};

typedef struct {
	char *path, *diff_id;
	Layer *layer;
	GError *error;
} Task;

struct Packer {
	LayerSink sink;
	GThread *threads[MOST_THREADS];
	unsigned thread_count;
	GPtrArray *tasks;
	GAsyncQueue *waiting, *ended; /* of tasks */
};

static void task_free(void *data)
{
	Task *task = data;
	g_free(task->path);
	g_free(task->diff_id);
	g_clear_pointer(&task->layer, layer_free);
	g_clear_error(&task->error);
	g_free(task);
}

/* Takes tasks until it is handed the packer itself. */
static void *work(void *data)
{
	Packer *packer = data;
	for (void *item; (item = g_async_queue_pop(packer->waiting)) != packer;) {
		Task *task = item;
		task->layer = layer_read(task->path, task->diff_id, &packer->sink, &task->error);
		g_async_queue_push(packer->ended, task);
	}
	return NULL;
}

Packer *packer_new(int fd)
{
	Packer *packer = g_new0(Packer, 1);
	packer->sink.fd = fd;
	packer->sink.end = SQUASH_CONTENT_START;
	packer->waiting = g_async_queue_new();
	packer->tasks = g_ptr_array_new_with_free_func(task_free);
	packer->ended = g_async_queue_new();
	return packer;
}

void packer_free(Packer *packer)
{
	packer->sink.stopped = true;
	for (unsigned i = 0; i < packer->thread_count; i++)
		g_async_queue_push_front(packer->waiting, packer);
	for (unsigned i = 0; i < packer->thread_count; i++)
		g_thread_join(packer->threads[i]);
	g_async_queue_unref(packer->waiting);
	g_async_queue_unref(packer->ended);
	g_ptr_array_unref(packer->tasks);
	g_free(packer);
}

void packer_add(Packer *packer, const char *path, const char *diff_id)
{
	Task *task = g_memdup2(&(Task){ g_strdup(path), g_strdup(diff_id) }, sizeof *task);
	g_ptr_array_add(packer->tasks, task);
	g_async_queue_push(packer->waiting, task);
	if (packer->thread_count < MIN(g_get_num_processors(), MOST_THREADS))
		packer->threads[packer->thread_count++] = g_thread_new("unpack", work, packer);
}

static bool blame(const Packer *packer, const Task *task, GError **error)
{
	unsigned index = 0;
	g_ptr_array_find(packer->tasks, task, &index);
	g_prefix_error(error, _("layer %u: "), index + 1);
	return false;
}

static bool wait_for_layers(Packer *packer, Job *job, GError **error)
{
	for (unsigned left = packer->tasks->len; left > 0;) {
		Task *task = g_async_queue_timeout_pop(packer->ended, PROGRESS_US);
		if (!job_check(job, error))
			return false;
		if (!task) {
			g_autofree char *size = g_format_size(packer->sink.end);
			job_report(job, JOB_DETAIL, _("unpacked %s"), size);
		} else if (task->error) {
			g_propagate_error(error, g_steal_pointer(&task->error));
			return blame(packer, task, error);
		} else {
			left--;
		}
	}
	return true;
}

bool packer_finish(Packer *packer, Job *job, GError **error)
{
	if (!wait_for_layers(packer, job, error))
		return false;
	g_autoptr(Tree) tree = tree_new();
	for (unsigned i = 0; i < packer->tasks->len; i++) {
		const Task *task = packer->tasks->pdata[i];
		if (!job_check(job, error))
			return false;
		if (!tree_apply(tree, task->layer, error))
			return blame(packer, task, error);
	}
	return squash_finish(packer->sink.fd, packer->sink.end, tree, error);
}
