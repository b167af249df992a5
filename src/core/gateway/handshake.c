#include "core/gateway/handshake.h"

#include <errno.h>

#include "core/gateway/http.h"
#include "core/gateway/tls.h"

enum {
	TIMEOUT_MS = 30000,
	MAX_STEPS = 8,

	/* RFC 1928 and 1929 */
	SOCKS_VERSION = 5,
	SOCKS_NO_LOGIN = 0,
	SOCKS_LOGIN = 2,
	SOCKS_LOGIN_VERSION = 1,
	SOCKS_CONNECT = 1,
	SOCKS_IPV4 = 1,
	SOCKS_NAME = 3,
	SOCKS_IPV6 = 4,
};

/* True when it is done. Otherwise it waits, unless it has set the problem. */
typedef bool Step(Handshake *handshake);

struct Handshake {
	HandshakePlan plan;
	Stream *stream;
	Step *steps[MAX_STEPS];
	size_t step;
	bool begun; /* this step has run before */
	Buffer in;
	Buffer out;
	size_t scanned;
	char *problem;
	Timer timer;
	HandshakeDone *done;
	void *data;
};

static bool G_GNUC_PRINTF(2, 3) fail(Handshake *handshake, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	handshake->problem = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return false;
}

static bool secure(Handshake *handshake, const Host *host, const char *protocols, const char *who)
{
	if (!handshake->begun) {
		g_autoptr(GError) error = NULL;
		SSL *session = trust_connect_to(handshake->plan.trust, host, protocols, &error);
		if (!session)
			return fail(handshake, "%s", error->message);
		const Task handler = handshake->stream->handler;
		handshake->stream = tls_stream_new(handshake->stream, &(Buffer){ 0 }, session);
		stream_set_handler(handshake->stream, handler.run, handler.data);
	}
	if (tls_stream_handshake(handshake->stream))
		return true;
	return errno != EAGAIN && fail(handshake, "cannot verify %s over TLS: %s", who,
				       tls_stream_problem(handshake->stream));
}

static bool secure_detour(Handshake *handshake)
{
	return secure(handshake, &handshake->plan.detour->host, TLS_HTTP1, "the upstream proxy");
}

static bool secure_host(Handshake *handshake)
{
	return secure(handshake, handshake->plan.host, handshake->plan.protocols, "the server");
}

/* Sends what waits, and reads until the answer has @size bytes: what follows is the host's. */
static bool converse(Handshake *handshake, size_t size)
{
	ssize_t count = stream_write_from(handshake->stream, &handshake->out);
	while (count > 0 && buffer_size(&handshake->in) < size)
		count = stream_read_into(handshake->stream, &handshake->in,
					 size - buffer_size(&handshake->in));
	if (count > 0 || (count < 0 && errno == EAGAIN))
		return count > 0;
	return fail(handshake, "the upstream proxy closed the connection");
}

static bool connect_by_http(Handshake *handshake)
{
	if (!handshake->begun) {
		char host[HOST_TEXT_SIZE];
		host_format(handshake->plan.host, host);
		const char *basic = handshake->plan.detour->basic;
		g_autofree char *request =
			g_strconcat("CONNECT ", host, " HTTP/1.1\r\nHost: ", host,
				    basic ? "\r\nProxy-Authorization: Basic " : "",
				    basic ? basic : "", "\r\n\r\n", NULL);
		http_write(&handshake->out, request);
	}
	HttpHead head;
	HttpProgress progress = HTTP_MORE;
	while (progress == HTTP_MORE && converse(handshake, buffer_size(&handshake->in) + 1))
		progress =
			http_parse_head(&head, HTTP_RESPONSE, &handshake->in, &handshake->scanned);
	if (progress == HTTP_BAD)
		return fail(handshake, "the upstream proxy's answer is malformed: %s",
			    head.problem);
	return progress == HTTP_DONE &&
	       (head.status / 100 == 2 ||
		fail(handshake, "the upstream proxy answered %d", head.status));
}

static void write_counted(Buffer *output, const char *text)
{
	buffer_append(output, &(uint8_t){ (uint8_t)strlen(text) }, 1);
	http_write(output, text);
}

static uint8_t answer_byte(const Handshake *handshake, size_t index)
{
	return (uint8_t)buffer_data(&handshake->in)[index];
}

static bool expect_socks_answer(Handshake *handshake, uint8_t wanted, const char *what)
{
	return converse(handshake, 2) &&
	       (answer_byte(handshake, 1) == wanted ||
		fail(handshake, "the upstream proxy refused %s (SOCKS code %u)", what,
		     answer_byte(handshake, 1)));
}

static bool greet_socks(Handshake *handshake)
{
	const uint8_t method = handshake->plan.detour->user ? SOCKS_LOGIN : SOCKS_NO_LOGIN;
	if (!handshake->begun)
		buffer_append(&handshake->out, (uint8_t[]){ SOCKS_VERSION, 1, method }, 3);
	return expect_socks_answer(handshake, method, "this way of logging in");
}

static bool log_in_to_socks(Handshake *handshake)
{
	if (!handshake->begun) {
		buffer_append(&handshake->out, &(uint8_t){ SOCKS_LOGIN_VERSION }, 1);
		write_counted(&handshake->out, handshake->plan.detour->user);
		write_counted(&handshake->out, handshake->plan.detour->password);
	}
	return expect_socks_answer(handshake, 0, "the user name or password");
}

static bool connect_by_socks(Handshake *handshake)
{
	if (!handshake->begun) {
		const Host *host = handshake->plan.host;
		buffer_append(&handshake->out,
			      (uint8_t[]){ SOCKS_VERSION, SOCKS_CONNECT, 0, SOCKS_NAME }, 4);
		write_counted(&handshake->out, host->name);
		buffer_append(&handshake->out, &(uint16_t){ htons(host->port) }, 2);
	}
	if (!expect_socks_answer(handshake, 0, "the connection") || !converse(handshake, 5))
		return false;
	const uint8_t type = answer_byte(handshake, 3);
	const size_t address = type == SOCKS_IPV4   ? sizeof(struct in_addr)
			       : type == SOCKS_IPV6 ? sizeof(struct in6_addr)
						    : 1U + answer_byte(handshake, 4);
	return converse(handshake, 4 + address + 2);
}

void handshake_cancel(Handshake *handshake)
{
	timer_stop(&handshake->timer);
	stream_close(handshake->stream);
	buffer_clear(&handshake->in);
	buffer_clear(&handshake->out);
	g_free(handshake->problem);
	g_free(handshake);
}

static void finish(Handshake *handshake)
{
	g_autofree char *problem = g_steal_pointer(&handshake->problem);
	Stream *stream = problem ? NULL : g_steal_pointer(&handshake->stream);
	HandshakeDone *done = handshake->done;
	void *data = handshake->data;
	handshake_cancel(handshake);
	if (stream)
		stream_set_handler(stream, NULL, NULL);
	done(stream, problem, data);
}

static void advance(void *data)
{
	Handshake *handshake = data;
	while (handshake->steps[handshake->step] && handshake->steps[handshake->step](handshake)) {
		handshake->step++;
		handshake->begun = false;
		buffer_clear(&handshake->in);
	}
	handshake->begun = true;
	if (handshake->problem || !handshake->steps[handshake->step])
		finish(handshake);
}

static void on_timeout(void *data)
{
	fail(data, "the handshake took more than 30 seconds");
	finish(data);
}

Handshake *handshake_start(Stream *stream, const HandshakePlan *plan, HandshakeDone *done,
			   void *data)
{
	Handshake *handshake = g_new(Handshake, 1);
	*handshake = (Handshake){ *plan, stream, .timer = { on_timeout, handshake }, done, data };

	const Detour *detour = plan->detour;
	Step **next = handshake->steps;
	if (detour && detour->secure)
		*next++ = secure_detour;
	if (detour && detour->socks)
		*next++ = greet_socks;
	if (detour && detour->socks && detour->user)
		*next++ = log_in_to_socks;
	if (detour && plan->through)
		*next++ = detour->socks ? connect_by_socks : connect_by_http;
	if (plan->protocols)
		*next = secure_host;

	timer_start(&handshake->timer, stream->loop, TIMEOUT_MS);
	stream_set_handler(stream, advance, handshake);
	return handshake;
}
