#include "core/supervisor/guest.h"

#include <glib/gstdio.h>

#include <errno.h>
#include <sys/random.h>

#include "backend/channel/channel.h"
#include "base/files.h"
#include "core/sandbox/root.h"
#include "core/sandbox/settings.h"
#include "core/supervisor/contact.h"
#include "core/workspace/mounts.h"

enum {
	READ_SIZE = 64 * 1024,
	MAX_GUEST_REQUEST = 1024,
	SEED_BYTES = 48,
	SPARE_STREAMS = 16,
};

struct Guest {
	Loop *loop;
	CallHandler *serve;
	void *data;
	Machine *machine;
	Channel *channel;
	Watch machine_end;
	const char *end; /* why the guest is gone, or NULL */
	char *crash_path;
};

struct GuestCall {
	Guest *guest;
	Stream *stream; /* NULL once the call has ended */
	Buffer request;
	Buffer replies;
	Message done;
	GError *error;
	GuestOutput *output;
	Task ended;
	GuestEnd *end;
	void *data;
};

static void accept_stream(Stream *stream, void *data)
{
	const Guest *guest = data;
	call_accept(stream, MAX_GUEST_REQUEST, guest->serve, guest->data);
}

/* The cause is written down before any session can notice, so that it has something to show. */
static void note_end(const char *reason, void *data)
{
	Guest *guest = data;
	g_autoptr(GError) cause = NULL;
	guest->end = reason;
	if (!guest_check(guest, &cause))
		g_file_set_contents(guest->crash_path, cause->message, -1, NULL);
}

static void machine_ended(void *data, uint32_t events)
{
	Guest *guest = data;
	watch_stop(&guest->machine_end);
	note_end("its machine ended", guest);
}

bool guest_check(const Guest *guest, GError **error)
{
	if (!guest->end)
		return true;
	g_autofree char *words = guest->machine->backend->describe_end(guest->machine);
	return error_set(error, ERROR_FAILED, _("the guest is gone: %s%s%s"), guest->end,
			 *words ? "\n" : "", words);
}

void guest_add_readings(const Guest *guest, Buffer *fields)
{
	fields_add_number(fields, "held", guest_usage(guest).ram);
	fields_add_number(fields, "time", g_get_real_time() * 1000);
}

static bool mount_root(Guest *guest, const Sandbox *sandbox, Job *job, GError **error)
{
	unsigned char random[SEED_BYTES];
	if (getrandom(random, sizeof random, 0) != sizeof random)
		return error_set_errno(error, "getrandom");
	g_autofree char *seed = g_base64_encode(random, sizeof random);
	Buffer *fields = &guest->machine->boot;
	fields_add(fields, "seed", seed);
	fields_add(fields, "directory", root_directory(sandbox));
	fields_add(fields, "user", root_user(sandbox));
	fields_add(fields, "hostname", sandbox->name);
	guest_add_readings(guest, fields);

	return guest_ask(guest, CALL_BOOT, fields, job, error);
}

bool guest_check_files(const Sandbox *sandbox, GError **error)
{
	const Backend *backend = backend_find(sandbox->backend, error);
	g_autofree char *path =
		backend ? g_build_filename(sandbox->directory, backend->writable, NULL) : NULL;
	return path &&
	       (g_file_test(path, G_FILE_TEST_EXISTS) ||
		error_set(error, ERROR_FAILED,
			  _("the sandbox's files are missing; put %s back, or remove the sandbox"),
			  path));
}

static Machine *start_machine(const Sandbox *sandbox, const Plan *plan, Job *job, GError **error)
{
	const Backend *backend = backend_find(sandbox->backend, error);
	g_autoptr(GArray) shares = backend ? mounts_for(sandbox, plan, error) : NULL;
	if (!shares)
		return NULL;
	const MachineSpec spec = { .name = sandbox->name,
				   .directory = sandbox->directory,
				   .kernel = sandbox->kernel,
				   .layers = (const char *const *)sandbox->layers,
				   .shares = (const Share *)(void *)shares->data,
				   .share_count = shares->len,
				   .uid = root_uid(sandbox),
				   .gid = root_gid(sandbox),
				   .cpus = sandbox->cpus,
				   .memory = sandbox->memory,
				   .builder = root_is_builder(sandbox),
				   .disk_size = settings_disk_size(SETTING_ROOT_SIZE,
								   sandbox->disks.root) };
	return backend->start(&spec, job, error);
}

Guest *guest_start(const Sandbox *sandbox, const Plan *plan, Loop *loop, CallHandler *serve,
		   void *data, Job *job, GError **error)
{
	static const ChannelOps ops = { accept_stream, note_end };
	Machine *machine = start_machine(sandbox, plan, job, error);
	if (!machine)
		return NULL;

	Guest *guest = g_new(Guest, 1);
	*guest = (Guest){ loop, serve, data, machine, .machine_end = { machine_ended, guest } };
	guest->crash_path = g_build_filename(sandbox->directory, SUPERVISOR_CRASH, NULL);
	g_unlink(guest->crash_path);
	socket_widen(machine->channel_fd);
	Stream *transport = stream_from_fd(loop, g_steal_fd(&machine->channel_fd));
	guest->channel = transport ? channel_new(transport, CHANNEL_HOST, &ops, guest) : NULL;
	if (!transport || !watch_start(&guest->machine_end, loop, machine->ended_fd, EPOLLIN))
		error_set_errno(error, _("cannot watch the guest"));
	else if (mount_root(guest, sandbox, job, error))
		return guest;
	guest_free(guest);
	return NULL;
}

void guest_free(Guest *guest)
{
	watch_stop(&guest->machine_end);
	g_clear_pointer(&guest->channel, channel_free);
	guest->machine->backend->destroy(guest->machine);
	g_free(guest->crash_path);
	g_free(guest);
}

MachineUsage guest_usage(const Guest *guest)
{
	return guest->machine->backend->usage(guest->machine);
}

Stream *guest_open(Guest *guest, bool lasting, GError **error)
{
	Stream *stream = channel_open_sparing(guest->channel, lasting ? SPARE_STREAMS : 0);
	if (!stream && guest_check(guest, error))
		error_set(error, ERROR_FAILED,
			  _("the sandbox already has its limit of %d commands and connections to "
			    "its ports"),
			  CHANNEL_MAX_STREAMS - SPARE_STREAMS);
	return stream;
}

/* Acts on the replies that have arrived. False once the call has ended. */
static bool take_replies(GuestCall *call)
{
	Message *reply = &call->done;
	MessageState state = MESSAGE_PARTIAL;

	while ((state = message_take(&call->replies, reply)) == MESSAGE_WHOLE) {
		if (reply->type == REPLY_DONE)
			return false;
		if (reply->type != REPLY_STDOUT && reply->type != REPLY_STDERR)
			return contact_fail(reply, &call->error);
		if (call->output)
			call->output(reply->payload, reply->size, call->data);
	}
	return state == MESSAGE_PARTIAL ||
	       error_set(&call->error, ERROR_FAILED, _("the sandbox sent an oversized reply"));
}

static void call_ready(void *data)
{
	GuestCall *call = data;
	if (stream_write_from(call->stream, &call->request) && buffer_size(&call->request) == 0)
		stream_shutdown(call->stream);

	ssize_t count = 0;
	while ((count = stream_read_into(call->stream, &call->replies, READ_SIZE)) > 0)
		if (!take_replies(call))
			break;
	if (count < 0 && errno == EAGAIN)
		return;
	if (count <= 0 && guest_check(call->guest, &call->error))
		error_set(&call->error, ERROR_FAILED, _("the guest dropped a request"));
	stream_close(g_steal_pointer(&call->stream));
	task_queue(&call->ended, call->guest->loop);
}

static void tell_end(void *data)
{
	const GuestCall *call = data;
	if (call->end)
		call->end(call->error ? NULL : &call->done, call->error, call->data);
}

GuestCall *guest_call(Guest *guest, MessageType type, Buffer *fields, const void *input,
		      size_t size)
{
	GuestCall *call = g_new0(GuestCall, 1);
	call->guest = guest;
	call->ended = (Task){ tell_end, call };
	message_append_fields(&call->request, type, fields);
	buffer_append(&call->request, input, size);
	call->stream = guest_open(guest, false, &call->error);
	if (call->stream)
		stream_set_handler(call->stream, call_ready, call);
	else
		task_queue(&call->ended, guest->loop);
	return call;
}

void guest_call_follow(GuestCall *call, GuestOutput *output, GuestEnd *end, void *data)
{
	call->output = output;
	call->end = end;
	call->data = data;
}

static void note_expiry(void *data)
{
	*(bool *)data = true;
}

const Message *guest_call_wait(GuestCall *call, int timeout_ms, Job *job, GError **error)
{
	Guest *guest = call->guest;
	bool expired = false;
	Timer limit = { note_expiry, &expired };
	if (timeout_ms >= 0)
		timer_start(&limit, guest->loop, timeout_ms);
	while (call->stream && !expired && !guest->end && job_check(job, NULL))
		loop_turn(guest->loop);
	timer_stop(&limit);

	if (!call->stream && !call->error)
		return &call->done;
	if (call->error)
		g_propagate_error(error, g_error_copy(call->error));
	else if (job_check(job, error) && guest_check(guest, error))
		error_set(error, ERROR_FAILED, _("no answer in %g s"), timeout_ms / 1000.0);
	return NULL;
}

bool guest_ask(Guest *guest, MessageType type, Buffer *fields, Job *job, GError **error)
{
	g_autoptr(GuestCall) call = guest_call(guest, type, fields, NULL, 0);
	return guest_call_wait(call, GUEST_TIMEOUT_MS, job, error);
}

void guest_call_free(GuestCall *call)
{
	task_cancel(&call->ended);
	stream_close(call->stream);
	buffer_clear(&call->request);
	buffer_clear(&call->replies);
	g_clear_error(&call->error);
	g_free(call);
}
