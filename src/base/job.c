#include "base/job.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/text.h"
#include "base/transcript.h"

enum {
	TRANSCRIPT_LIMIT = 256 * 1024,
};

struct Job {
	const JobOps *ops;
	void *data;
	atomic_bool cancelled;
	int cancel_fd;
	GString *transcript;
};

Job *job_new(const JobOps *ops, void *data)
{
	Job *job = g_new0(Job, 1);
	job->ops = ops;
	job->data = data;
	job->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return job;
}

void job_free(Job *job)
{
	close(job->cancel_fd);
	g_free(job);
}

G_GNUC_PRINTF(1, 0) static char *format_clean(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	return text_clean_lines(text);
}

void job_transcribe(Job *job, GString *lines)
{
	if (job)
		job->transcript = lines;
}

static void transcribe(GString *lines, const char *text)
{
	if (lines->len > 2 * (size_t)TRANSCRIPT_LIMIT)
		g_string_erase(lines, 0,
			       strchr(lines->str + lines->len - TRANSCRIPT_LIMIT, '\n') + 1 -
				       lines->str);
	g_string_append_printf(lines, "%s\n", text);
}

void job_report(Job *job, JobEvent event, const char *format, ...)
{
	if (!job || !job->ops->report)
		return;
	va_list args;
	va_start(args, format);
	g_autofree char *text = format_clean(format, args);
	va_end(args);
	if (job->transcript)
		transcribe(job->transcript, text);
	job->ops->report(event, text, job->data);
}

bool job_confirm(Job *job, const char *format, ...)
{
	if (!job || !job->ops->confirm)
		return false;
	va_list args;
	va_start(args, format);
	g_autofree char *question = format_clean(format, args);
	va_end(args);
	return job->ops->confirm(question, job->data);
}

void job_cancel(Job *job)
{
	if (!job)
		return;
	job->cancelled = true;
	eventfd_write(job->cancel_fd, 1);
}

bool job_check(Job *job, GError **error)
{
	return !job || !job->cancelled || error_set(error, ERROR_CANCELLED, _("cancelled"));
}

int job_cancel_fd(const Job *job)
{
	return job ? job->cancel_fd : -1;
}

bool job_sleep(Job *job, int milliseconds, GError **error)
{
	poll(&(struct pollfd){ job_cancel_fd(job), POLLIN }, 1, milliseconds);
	return job_check(job, error);
}

bool job_wait_readable(Job *job, int fd, int timeout_ms, GError **error)
{
	struct pollfd fds[] = { { fd, POLLIN }, { job_cancel_fd(job), POLLIN } };
	const int ready = (int)TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), timeout_ms));
	if (ready < 0)
		return error_set_errno(error, "poll");
	if (ready == 0)
		return error_set(error, ERROR_FAILED, _("no answer in %g s"), timeout_ms / 1000.0);
	return job_check(job, error);
}
