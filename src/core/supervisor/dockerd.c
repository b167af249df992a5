#include "core/supervisor/dockerd.h"

#include <string.h>

#include "base/text.h"
#include "core/sandbox/docker.h"
#include "core/sandbox/settings.h"
#include "core/supervisor/files.h"

enum {
	SHOWN_LINES = 6,
	SHOWN_BYTES = 2048,
};

/* Keeps the end of what it is given. */
static void collect(const char *bytes, size_t size, void *data)
{
	GString *text = g_string_append_len(data, bytes, (gssize)size);
	g_string_erase(text, 0, (gssize)(text->len - MIN(text->len, SHOWN_BYTES)));
}

static bool report_end(Supervisor *supervisor, const char *cause, GError **error)
{
	g_autofree char *log = guest_files_read(supervisor, GUEST_DOCKER_LOG, NULL);
	g_autoptr(GString) words = g_string_new(NULL);
	if (log)
		collect(log, strlen(log), words);
	g_string_append(words, cause);
	g_autofree char *lines = text_last_lines(words->str, SHOWN_LINES);
	g_string_printf(words, "\n%s", lines);
	g_string_replace(words, "\n", "\n  │ ", 0);
	return error_set(error, ERROR_FAILED, _("Docker did not start:%s"), words->str);
}

static bool start(Supervisor *supervisor, GError **error)
{
	g_autoptr(json_t) setting = settings_get(SETTING_STARTUP_TIMEOUT, NULL, error);
	if (!setting)
		return false;
	const int limit_s = (int)MIN(json_integer_value(setting), G_MAXINT / 1000);

	Buffer fields = { 0 };
	fields_add(&fields, "dockerd", supervisor->environment->user);
	environment_add_hook(supervisor->environment, &(const PlanHook){ .filter_env = true },
			     KIT_PHASE_RUNTIME, &fields);
	g_autoptr(GString) cause = g_string_new(NULL);
	g_autoptr(GuestCall) call = guest_call(supervisor->guest, CALL_EXEC, &fields, NULL, 0);
	guest_call_follow(call, collect, NULL, cause);

	const Message *done =
		guest_call_wait(call, limit_s > 0 ? limit_s * 1000 : -1, supervisor->job, error);
	if (done)
		return message_number(done, "code", 1) == 0 ||
		       report_end(supervisor, cause->str, error);
	g_prefix_error(error, _("Docker did not start within the %d s of the setting %s: "),
		       limit_s, SETTING_STARTUP_TIMEOUT);
	return false;
}

bool dockerd_start(Supervisor *supervisor, GError **error)
{
	if (!docker_starts(supervisor->sandbox, supervisor->plan))
		return true;
	job_report(supervisor->job, JOB_STEP, _("Starting Docker"));
	g_autoptr(GError) problem = NULL;
	if (start(supervisor, &problem))
		return true;
	if (!job_check(supervisor->job, error) || !guest_check(supervisor->guest, error))
		return false;
	if (supervisor->plan->dockerd.granted)
		return supervisor_tolerate(supervisor, g_steal_pointer(&problem), error);

	/* A label is a wish, and the agent may well do without. */
	job_report(supervisor->job, JOB_WARNING, "%s", problem->message);
	return true;
}
