#include "cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "cli/output.h"

const Option progress_options[] = {
	{ "no-progress", 0, NULL, N_("Do not report progress") },
	{ 0 },
};

/* Signals and the terminal belong to the process, and so does this. */
static Job *the_job;
static bool detail_shown;
static bool silent;
static bool agreed;
static int64_t debugging_since;

void progress_start_debugging(const Call *call)
{
	g_autofree char *data = paths_data(NULL);
	g_autofree char *cache = paths_cache(NULL);
	debugging_since = g_get_monotonic_time();
	/* The arguments may be secrets. */
	progress_debug("%s, version %s, data in %s, cache in %s", call->path, PACKAGE_VERSION, data,
		       cache);
}

void progress_debug(const char *format, ...)
{
	if (!debugging_since)
		return;
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	output_note("debug: %6" G_GINT64_FORMAT " ms  %s",
		    (g_get_monotonic_time() - debugging_since) / G_TIME_SPAN_MILLISECOND, text);
}

void progress_agree(void)
{
	agreed = true;
}

void progress_silence(void)
{
	silent = true;
}

void progress_clear(void)
{
	if (detail_shown)
		fputs("\r\033[K", stderr);
	detail_shown = false;
}

/* Shows as much of @text as fits on one line, which the next output replaces. */
static void show_detail(const char *text)
{
	struct winsize size = { 0 };
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || !g_strcmp0(g_getenv("TERM"), "dumb"))
		return;
	g_autofree char *line = text_clean(text);
	const char *end = line;
	for (int room = size.ws_col - 5; *end; end = g_utf8_next_char(end)) {
		room -= text_char_width(g_utf8_get_char(end));
		if (room < 0)
			break;
	}
	fprintf(stderr, "\r\033[K    %.*s", (int)(end - line), line);
	detail_shown = true;
}

static void report(JobEvent event, const char *text, void *data)
{
	if (event == JOB_WARNING)
		output_warning(text);
	else if (debugging_since)
		progress_debug("%s%s", event == JOB_DETAIL ? "  " : "", text);
	else if (silent || call_has(data, "no-progress"))
		return;
	else if (event == JOB_STEP)
		output_note("  %s", text);
	else
		show_detail(text);
}

bool progress_can_ask(const Call *call)
{
	return !call_has(call, "no-input") && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

char *progress_ask(const Call *call, const char *prompt, GError **error)
{
	Job *job = progress_job(call);
	char answer[4097] = ""; /* a terminal's longest line */
	output_flush();
	progress_clear();
	fputs(prompt, stderr);
	const bool ready = job_wait_readable(job, STDIN_FILENO, -1, error);
	if (ready && read(STDIN_FILENO, answer, sizeof answer - 1) > 0)
		return g_strdup(g_strstrip(answer));
	fputc('\n', stderr);
	if (ready)
		error_set(error, ERROR_FAILED, _("no answer was given"));
	return NULL;
}

static bool confirm(const char *question, void *data)
{
	const Call *call = data;
	if (agreed || call_has(call, "yes"))
		return true;
	if (!progress_can_ask(call))
		return false;

	/* TRANSLATORS: The locale, not this catalog, says what means yes; "y" always does. */
	g_autofree char *prompt = g_strdup_printf(_("%s [y/N] "), question);
	g_autofree char *answer = progress_ask(call, prompt, NULL);
	return answer && rpmatch(answer) == 1;
}

static void cancel(int number)
{
	const int saved = errno;
	job_cancel(the_job);
	errno = saved;
}

Job *progress_job(const Call *call)
{
	static const JobOps ops = { report, confirm };
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	if (the_job)
		return the_job;

	the_job = job_new(&ops, (void *)call);
	const struct sigaction action = { .sa_handler = cancel,
					  .sa_flags = SA_RESTART | SA_RESETHAND };
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		struct sigaction before;
		sigaction(signals[i], &action, &before);
		/* As nohup asks. */
		if (signals[i] == SIGHUP && before.sa_handler == SIG_IGN)
			sigaction(SIGHUP, &before, NULL);
	}
	return the_job;
}

bool progress_confirm_removal(const Call *call, const char *question, GError **error)
{
	Job *job = progress_job(call);
	return call_has(call, "force") || job_confirm(job, "%s", question) ||
	       (job_check(job, error) &&
		error_set(error, ERROR_FAILED,
			  _("nothing was removed; --force removes without asking")));
}
