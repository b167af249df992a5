#include "core/supervisor/hooks.h"

#include "base/text.h"

enum {
	KEPT_OUTPUT = 4096,
	SHOWN_LINES = 12,
	STARTUP_TIMEOUT_MS = 300000,
};

typedef struct {
	Job *job;
	GString *tail;
} Output;

static void note_output(const char *bytes, size_t size, void *data)
{
	Output *output = data;
	const size_t kept = MIN(size, KEPT_OUTPUT);
	for (const char *at = bytes + size - kept; at < bytes + size; at++)
		if (*at)
			g_string_append_c(output->tail, *at);
	if (output->tail->len > KEPT_OUTPUT)
		g_string_erase(output->tail, 0, (gssize)(output->tail->len - KEPT_OUTPUT));
	g_autofree char *line = text_last_lines(output->tail->str, 1);
	job_report(output->job, JOB_DETAIL, "%s", line);
}

static char *describe(const PlanHook *hook, KitPhase phase)
{
	g_autofree char *place = origin_format(&hook->origin);
	return g_strdup_printf(phase == KIT_PHASE_INSTALL ? _("install hook %u of kit \"%s\" (%s)")
							  : _("startup hook %u of kit \"%s\" (%s)"),
			       hook->index, hook->origin.kit,
			       hook->description ? hook->description : place);
}

static GuestCall *start(Supervisor *supervisor, const PlanHook *hook, KitPhase phase)
{
	const Environment *environment = supervisor->environment;
	Buffer fields = { 0 };
	for (const char *const *arg = hook->argv; *arg; arg++)
		fields_add(&fields, "arg", *arg);
	fields_add(&fields, "user", hook->user);
	/* An installer's leavings do not belong in the user's workspace. */
	fields_add(&fields, "directory",
		   phase == KIT_PHASE_INSTALL ? environment->image_directory
					      : environment->workspace);
	environment_add_hook(environment, hook, &fields);
	return guest_call(supervisor->guest, CALL_EXEC, &fields, NULL, 0);
}

static bool run(Supervisor *supervisor, const PlanHook *hook, KitPhase phase, GError **error)
{
	g_autofree char *name = describe(hook, phase);
	job_report(supervisor->job, JOB_STEP, _("Running %s"), name);
	if (hook->background) {
		g_ptr_array_add(supervisor->background, start(supervisor, hook, phase));
		return true;
	}

	g_autoptr(GString) tail = g_string_new(NULL);
	Output output = { supervisor->job, tail };
	g_autoptr(GuestCall) call = start(supervisor, hook, phase);
	guest_call_on_output(call, note_output, &output);
	const Message *done = guest_call_wait(
		call, phase == KIT_PHASE_INSTALL ? -1 : STARTUP_TIMEOUT_MS, supervisor->job, error);
	if (!done) {
		g_prefix_error(error, "%s: ", name);
		return false;
	}
	const int code = (int)message_number(done, "code", 1);
	g_autofree char *last = text_last_lines(tail->str, SHOWN_LINES);
	return code == 0 || error_set(error, ERROR_FAILED, _("%s failed with exit code %d%s%s"),
				      name, code, *last ? ":\n" : "", last);
}

bool hooks_run_install(Supervisor *supervisor, GError **error)
{
	LIST_EACH(hook, supervisor->plan->install)
		if (!run(supervisor, hook, KIT_PHASE_INSTALL, error))
			return false;
	return true;
}

bool hooks_run_startup(Supervisor *supervisor, GError **error)
{
	LIST_EACH(hook, supervisor->plan->startup) {
		GError *problem = NULL;
		if (!run(supervisor, hook, KIT_PHASE_RUNTIME, &problem) &&
		    !supervisor_tolerate(supervisor, problem, error))
			return false;
	}
	return true;
}
