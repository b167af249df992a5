#include "core/policy/log_writer.h"

#include "base/changes.h"
#include "base/files.h"
#include "core/policy/log_batch.h"
#include "core/policy/log_store.h"
#include "core/sandbox/settings.h"

enum {
	GATHER_MS = 4,
	MAX_WAITING = 100000, /* decisions held in memory while the disk stalls */
};

struct LogWriter {
	char *sandbox_id;
	int64_t max_events;
	int pending_fd;
	sqlite3 *db; /* the thread's */
	GThread *thread;

	GMutex mutex; /* over all that follows */
	GCond wake;
	LogBatch *batch;
	int64_t batch_number;
	bool batch_used;
	int64_t last_id;
	bool stopping;
};

/* Waits for a batch and swaps it for the empty *@batch. Gives its number, or -1 at the end. */
static int64_t take_batch(LogWriter *writer, LogBatch **batch)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->mutex);
	while (!writer->batch_used && !writer->stopping)
		g_cond_wait(&writer->wake, &writer->mutex);
	if (!writer->batch_used)
		return -1;
	const int64_t due = g_get_monotonic_time() + GATHER_MS * G_TIME_SPAN_MILLISECOND;
	while (!writer->stopping && g_cond_wait_until(&writer->wake, &writer->mutex, due))
		;
	LogBatch *full = writer->batch;
	writer->batch = *batch;
	writer->batch_used = false;
	*batch = full;
	return writer->batch_number++;
}

static void *write_batches(void *data)
{
	LogWriter *writer = data;
	LogBatch *batch = log_batch_new();
	int64_t lost = 0;

	for (int64_t number = 0; (number = take_batch(writer, &batch)) >= 0;) {
		/* What a full disk loses is counted with the next batch that is written. */
		batch->dropped += lost;
		const bool stored = log_batch_store(batch, writer->db, writer->max_events);
		lost = stored ? 0 : batch->dropped + batch->rows->len;
		log_pending_mark(writer->pending_fd, number, false);
		if (stored)
			changes_announce(CHANGE_LOG, writer->sandbox_id);
		log_batch_empty(batch);
	}
	log_batch_free(batch);
	return NULL;
}

static bool open_files(LogWriter *writer, const char *directory, GError **error)
{
	writer->db = log_store_open(directory, error);
	/* A power cut may then lose the last decisions, but cannot damage the log. */
	if (!writer->db || !database_run(writer->db, error, "PRAGMA synchronous = NORMAL", ""))
		return false;
	g_autoptr(sqlite3_stmt) row =
		database_query(writer->db, error, "SELECT max(id) FROM events", "");
	if (!row || !database_next(row, error))
		return false;
	writer->last_id = sqlite3_column_int64(row, 0);
	writer->pending_fd = log_pending_open(directory, error);
	return writer->pending_fd >= 0;
}

/* A damaged log must not keep the user from their sandbox. */
static bool open_or_renew(LogWriter *writer, const char *directory, GError **error)
{
	g_autoptr(GError) problem = NULL;
	if (open_files(writer, directory, &problem))
		return true;
	g_clear_pointer(&writer->db, sqlite3_close_v2);
	if (error_is(problem, ERROR_INVALID) && log_store_set_aside(directory))
		return open_files(writer, directory, error);
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

LogWriter *log_writer_new(const char *sandbox_id, const char *directory, int64_t max_events,
			  GError **error)
{
	if (max_events == LOG_MAX_EVENTS) {
		g_autoptr(json_t) setting = settings_get(SETTING_LOG_MAX_EVENTS, NULL, error);
		if (!setting)
			return NULL;
		max_events = json_integer_value(setting);
	}
	LogWriter *writer = g_new0(LogWriter, 1);
	writer->sandbox_id = g_strdup(sandbox_id);
	writer->max_events = max_events;
	writer->pending_fd = -1;
	writer->batch = log_batch_new();
	g_mutex_init(&writer->mutex);
	g_cond_init(&writer->wake);

	if (open_or_renew(writer, directory, error))
		writer->thread = g_thread_try_new("log", write_batches, writer, error);
	if (writer->thread)
		return writer;
	log_writer_free(writer);
	return NULL;
}

void log_writer_free(LogWriter *writer)
{
	if (writer->thread) {
		g_mutex_lock(&writer->mutex);
		writer->stopping = true;
		g_cond_signal(&writer->wake);
		g_mutex_unlock(&writer->mutex);
		g_thread_join(writer->thread);
	}
	g_cond_clear(&writer->wake);
	g_mutex_clear(&writer->mutex);
	log_batch_free(writer->batch);
	sqlite3_close_v2(writer->db);
	fd_clear(&writer->pending_fd);
	g_free(writer->sandbox_id);
	g_free(writer);
}

/* Call with the mutex held. */
static LogBatch *use_batch(LogWriter *writer)
{
	if (!writer->batch_used) {
		writer->batch_used = true;
		log_pending_mark(writer->pending_fd, writer->batch_number, true);
		g_cond_signal(&writer->wake);
	}
	return writer->batch;
}

LogTicket log_writer_add(LogWriter *writer, const LogEntry *entry)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->mutex);
	LogBatch *batch = use_batch(writer);
	if (batch->rows->len == MAX_WAITING) {
		batch->dropped++;
		return (LogTicket){ 0 };
	}
	const LogTicket ticket = { ++writer->last_id, g_get_real_time() };
	log_batch_add(batch, ticket, entry);
	return ticket;
}

void log_writer_finish(LogWriter *writer, LogTicket ticket, const LogOutcome *outcome)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->mutex);
	if (ticket.id > 0)
		log_batch_finish(use_batch(writer), ticket, outcome);
}
