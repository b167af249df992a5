#include "core/supervisor/server.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backend/channel/call.h"
#include "base/socket.h"
#include "core/supervisor/contact.h"
#include "core/supervisor/publish.h"

typedef struct {
	Server *server;
	Stream *stream;
	Buffer replies;
} Waiter;

struct Server {
	Supervisor *supervisor;
	Watch listener;
	GPtrArray *waiters; /* for the start; the first is the starter */
	bool ready;
	unsigned sessions;
};

static void waiter_free(void *data)
{
	Waiter *waiter = data;
	stream_close(waiter->stream);
	buffer_clear(&waiter->replies);
	g_free(waiter);
}

static void waiter_ready(void *data)
{
	Waiter *waiter = data;
	Server *server = waiter->server;
	const Sandbox *sandbox = server->supervisor->sandbox;
	char request[256];

	/* Closing a socket with unread bytes would reset it, and lose our answer. */
	while (stream_read(waiter->stream, request, sizeof request) > 0)
		continue;
	if (stream_write_from(waiter->stream, &waiter->replies) && !waiter->stream->peer_gone)
		return;
	if (sandbox && !server->ready && supervisor_is_provisional(server->supervisor) &&
	    waiter == server->waiters->pdata[0])
		job_cancel(server->supervisor->job);
}

static void add_waiter(Server *server, Stream *stream)
{
	Waiter *waiter = g_new(Waiter, 1);
	*waiter = (Waiter){ server, stream };
	g_ptr_array_add(server->waiters, waiter);
	stream_set_handler(stream, waiter_ready, waiter);
}

static void tell_waiters(Server *server, MessageType type, const char *text)
{
	for (unsigned i = 0; i < server->waiters->len; i++) {
		Waiter *waiter = server->waiters->pdata[i];
		if (type != REPLY_DETAIL || buffer_size(&waiter->replies) == 0)
			message_append(&waiter->replies, type, text, strlen(text));
		waiter_ready(waiter);
	}
}

void server_report(Server *server, JobEvent event, const char *text)
{
	tell_waiters(server, (MessageType)(REPLY_STEP + event - JOB_STEP), text);
}

void server_set_ready(Server *server, const GError *failure)
{
	server->ready = true;
	tell_waiters(server, failure ? REPLY_ERROR : REPLY_DONE, failure ? failure->message : "");

	/* One that is slow to read stays, to be sent the rest. */
	for (unsigned i = server->waiters->len; i-- > 0;)
		if (buffer_size(&((Waiter *)server->waiters->pdata[i])->replies) == 0)
			g_ptr_array_remove_index(server->waiters, i);
}

static bool serve_wait_ready(Server *server, Call *call, GError **error)
{
	if (server->ready)
		call_done(call, NULL, 0);
	else
		add_waiter(server, call_steal_stream(call));
	return true;
}

static bool serve_reload(Server *server, Call *call, GError **error)
{
	const Supervisor *supervisor = server->supervisor;
	if (!gateway_reload(supervisor->gateway, error) ||
	    !environment_load_secrets(supervisor->environment, supervisor->sandbox,
				      supervisor->plan, error))
		return false;
	call_done(call, NULL, 0);
	return true;
}

static bool serve_check(Server *server, Call *call, GError **error)
{
	g_autofree char *answer = gateway_check(server->supervisor->gateway,
						message_field(&call->request, "question"), error);
	if (!answer)
		return false;
	Buffer fields = { 0 };
	fields_add(&fields, "answer", answer);
	message_append_fields(&call->replies, REPLY_DONE, &fields);
	call_finish(call);
	return true;
}

static bool serve_change(Server *server, Call *call, GError **error)
{
	if (server->supervisor->change)
		return error_set(error, ERROR_FAILED, _("another change is under way"));
	server->supervisor->change = call;
	return true;
}

static bool serve_publish(Server *server, Call *call, GError **error)
{
	if (!publish_update(server->supervisor, error))
		return false;
	call_done(call, NULL, 0);
	return true;
}

static bool serve_status(Server *server, Call *call, GError **error)
{
	Buffer fields = { 0 };
	fields_add_number(&fields, "started", server->supervisor->started_at);
	fields_add_number(&fields, "sessions", server->sessions);
	fields_add_number(&fields, "steady-cpu", server->supervisor->cpu_percent);
	fields_add_number(&fields, "steady-memory", server->supervisor->memory);
	if (server->supervisor->guest) {
		const MachineUsage usage = guest_usage(server->supervisor->guest);
		fields_add_number(&fields, "cpu", usage.cpu_time);
		fields_add_number(&fields, "memory", usage.memory);
	}
	message_append_fields(&call->replies, REPLY_DONE, &fields);
	call_finish(call);
	return true;
}

/* Joins the client to kitbox-init, which gets @fields and then the client's own. */
static bool pass_to_guest(Server *server, Call *call, Buffer *fields, RelayDone *done,
			  GError **error)
{
	if (!server->ready)
		return error_set(error, ERROR_FAILED, _("the sandbox is still starting"));
	/* What a command wrote after the shutdown had written out the files would be lost. */
	if (!server->listener.loop)
		return error_set(error, ERROR_FAILED, _("the sandbox stopped"));
	Stream *guest =
		guest_open(server->supervisor->guest, call->request.type == CALL_EXEC, error);
	if (!guest)
		return false;

	Buffer first = { 0 };
	buffer_append(fields, call->request.payload, call->request.size);
	message_append_fields(&first, (MessageType)call->request.type, fields);
	buffer_append(&first, buffer_data(&call->input), buffer_size(&call->input));
	relay_start(call_steal_stream(call), NULL, guest, &first, done, server);
	return true;
}

static void session_ended(uint64_t sent, uint64_t received, void *data)
{
	Server *server = data;
	server->sessions--;
}

static bool serve_exec(Server *server, Call *call, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	environment_add_session(server->supervisor->environment, &fields);
	if (!pass_to_guest(server, call, &fields, session_ended, error))
		return false;
	server->sessions++;
	return true;
}

static bool serve_in_guest(Server *server, Call *call, GError **error)
{
	return pass_to_guest(server, call, &(Buffer){ 0 }, NULL, error);
}

/* Each takes the call, or fails and leaves it. */
static const struct {
	MessageType type;
	bool (*serve)(Server *server, Call *call, GError **error);
} services[] = {
	{ CALL_WAIT_READY, serve_wait_ready }, { CALL_RELOAD, serve_reload },
	{ CALL_CHECK, serve_check },	       { CALL_CHANGE, serve_change },
	{ CALL_FREEZE, serve_in_guest },       { CALL_PUBLISH, serve_publish },
	{ CALL_STATUS, serve_status },	       { CALL_EXEC, serve_exec },
	{ CALL_SIGNAL, serve_in_guest },
};

static bool serve(Call *call, GError **error)
{
	if (message_number(&call->request, "protocol", 0) == SUPERVISOR_PROTOCOL)
		for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
			if (services[i].type == call->request.type)
				return services[i].serve(call->data, call, error);
	return error_set(
		error, ERROR_UNSUPPORTED,
		_("another version of kitbox started this sandbox; stop it and try again"));
}

void server_refuse(Call *call, const GError *error)
{
	message_append(&call->replies, REPLY_ERROR, error->message, strlen(error->message));
	call_finish(call);
}

static void dispatch(Call *call)
{
	g_autoptr(GError) error = NULL;
	if (!serve(call, &error))
		server_refuse(call, error);
}

static void accept_client(void *data, uint32_t events)
{
	Server *server = data;
	const int fd = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC);
	Stream *stream = fd < 0 ? NULL : stream_from_fd(server->supervisor->loop, fd);
	if (stream)
		call_accept(stream, MESSAGE_MAX_SIZE, dispatch, server);
}

Server *server_new(Supervisor *supervisor, int starter_fd)
{
	Stream *starter = stream_from_fd(supervisor->loop, starter_fd);
	if (!starter)
		return NULL;
	Server *server = g_new(Server, 1);
	*server = (Server){ supervisor,
			    { accept_client, server },
			    g_ptr_array_new_with_free_func(waiter_free) };
	add_waiter(server, starter);
	return server;
}

bool server_listen(Server *server, GError **error)
{
	const Supervisor *supervisor = server->supervisor;
	const int fd = socket_listen(supervisor->sandbox->directory, SUPERVISOR_SOCKET, error);
	return fd >= 0 && (watch_start(&server->listener, supervisor->loop, fd, EPOLLIN) ||
			   error_set_errno(error, "epoll_ctl"));
}

void server_stop_listening(Server *server)
{
	if (!server->listener.loop)
		return;
	watch_stop(&server->listener);
	close(server->listener.fd);
}

void server_free(Server *server, const GError *failure)
{
	if (failure && !server->ready)
		tell_waiters(server, REPLY_ERROR, failure->message);
	g_ptr_array_unref(server->waiters);
	g_free(server);
}
