#include "core/supervisor/pulse.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/changes.h"
#include "core/supervisor/contact.h"

enum {
	INTERVAL_MS = 4000,
	SHORT_INTERVAL_MS = 1000, /* while the guest gives memory back */
	PATIENCE_MS = 8000,
};

struct Pulse {
	Supervisor *supervisor;
	char *mark; /* the file that says "unresponsive" */
	GuestCall *call;
	Timer timer;
};

static void answered(const Message *done, const GError *problem, void *data)
{
	Pulse *pulse = data;
	const bool soon = done && message_number(done, "soon", 0);
	g_clear_pointer(&pulse->call, guest_call_free);
	timer_start(&pulse->timer, pulse->supervisor->loop, soon ? SHORT_INTERVAL_MS : INTERVAL_MS);
	if (unlink(pulse->mark) == 0)
		changes_announce(CHANGE_SANDBOXES, pulse->supervisor->sandbox->id);
}

static void beat(void *data)
{
	Pulse *pulse = data;
	if (pulse->call) {
		mknod(pulse->mark, S_IFREG | 0600, 0);
		changes_announce(CHANGE_SANDBOXES, pulse->supervisor->sandbox->id);
		return;
	}
	Buffer fields = { 0 };
	guest_add_readings(pulse->supervisor->guest, &fields);
	pulse->call = guest_call(pulse->supervisor->guest, CALL_CLOCK, &fields, NULL, 0);
	guest_call_follow(pulse->call, NULL, answered, pulse);
	timer_start(&pulse->timer, pulse->supervisor->loop, PATIENCE_MS);
}

Pulse *pulse_start(Supervisor *supervisor)
{
	Pulse *pulse = g_new(Pulse, 1);
	*pulse = (Pulse){ supervisor,
			  g_build_filename(supervisor->sandbox->directory, SUPERVISOR_UNRESPONSIVE,
					   NULL),
			  .timer = { beat, pulse } };
	answered(NULL, NULL, pulse);
	return pulse;
}

void pulse_stop(Pulse *pulse)
{
	timer_stop(&pulse->timer);
	g_clear_pointer(&pulse->call, guest_call_free);
	unlink(pulse->mark);
	g_free(pulse->mark);
	g_free(pulse);
}
