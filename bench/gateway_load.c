/*
 * Usage: gateway_load direct|proxy|sandbox WHERE plain|tls requests|bytes PORT SECONDS
 *
 * Loads the server on 127.0.0.1:PORT, and prints requests or bytes a second. WHERE is a proxy's
 * port, or a stopped sandbox whose gateway then runs on a thread here, behind a real channel.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>

#include "backend/channel/channel.h"
#include "core/gateway/body.h"
#include "core/gateway/gateway.h"
#include "core/gateway/peer.h"
#include "core/gateway/tls.h"
#include "core/sandbox/sandbox.h"

enum {
	CLIENTS = 32,
	PIPELINED_DOWNLOADS = 1000,
};

static struct {
	Loop *loop;
	Channel *channel; /* NULL unless the way is a sandbox */
	uint16_t port;	  /* otherwise, the one to dial */
	bool tunnels;
	bool bulk;
	SSL_CTX *tls;
	char *connect;
	char *request;
	uint64_t count;
} load;

typedef struct {
	Peer peer;
	Task pump;
	bool in_tunnel;
	bool in_body;
	bool keep;
	Body body;
} Client;

static void G_GNUC_NORETURN die(const char *why)
{
	fprintf(stderr, "gateway_load: %s\n", why);
	exit(EXIT_FAILURE);
}

static Stream *dial(void)
{
	const struct sockaddr_in address = { AF_INET,
					     htons(load.port),
					     { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
		die(g_strerror(errno));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return stream_from_fd(load.loop, fd);
}

static void begin_asking(Client *client)
{
	Peer *peer = &client->peer;
	client->in_tunnel = true;
	if (load.tls) {
		SSL *session = SSL_new(load.tls);
		SSL_set_connect_state(session);
		peer_attach(peer, tls_stream_new(peer->stream, &peer->in, session), &client->pump);
	}
	for (int i = 0; i < (load.bulk ? PIPELINED_DOWNLOADS : 1); i++)
		http_write(&peer->out, load.request);
}

static void client_connect(Client *client)
{
	peer_clear(&client->peer);
	peer_attach(&client->peer, load.channel ? channel_open(load.channel) : dial(),
		    &client->pump);
	client->in_tunnel = client->in_body = client->keep = false;
	if (load.tunnels)
		http_write(&client->peer.out, load.connect);
	else
		begin_asking(client);
}

static void read_head(Client *client)
{
	HttpHead head;
	Peer *peer = &client->peer;
	const HttpProgress progress =
		http_parse_head(&head, HTTP_RESPONSE, &peer->in, &peer->scanned);
	if (progress == HTTP_MORE && !peer->ended)
		return;
	/* tinyproxy closes after each answer, and does not say that it will. */
	if (progress == HTTP_MORE && client->keep) {
		client_connect(client);
		return;
	}
	if (progress != HTTP_DONE || head.status != 200)
		die("an answer is missing, or is not 200");
	buffer_consume(&peer->in, head.size);
	client->in_body = client->in_tunnel;
	client->keep = head.keep_alive;
	client->body = body_of_response(&head, false);
	if (!client->in_tunnel)
		begin_asking(client);
}

static void read_body(Client *client)
{
	static Buffer content;
	Peer *peer = &client->peer;
	const HttpProgress progress = body_forward(&client->body, &peer->in, peer->ended, &content);
	buffer_consume(&content, buffer_size(&content));
	if (progress == HTTP_BAD)
		die(client->body.problem);
	if (progress == HTTP_MORE)
		return;
	load.count++;
	client->in_body = false;
	if (client->keep && !peer->ended)
		http_write(&peer->out, load.request);
	else
		client_connect(client);
}

static void drain(Client *client)
{
	static char piece[256 * 1024];
	const ssize_t count = stream_read(client->peer.stream, piece, sizeof piece);
	if (count == 0 || (count < 0 && errno != EAGAIN))
		die("the download broke off");
	load.count += (uint64_t)MAX(count, 0);
	if (count > 0)
		task_queue(&client->pump, load.loop);
}

static void pump(void *data)
{
	Client *client = data;
	for (bool changed = true; changed;) {
		changed = peer_flush(&client->peer);
		if (load.bulk && client->in_body) {
			drain(client);
			return;
		}
		changed |= peer_fill(&client->peer);
		if (!client->in_body)
			read_head(client);
		if (client->in_body && !load.bulk)
			read_body(client);
	}
}

typedef struct {
	const char *sandbox;
	int fd;
	Gateway *gateway;
	bool ended;
} HostSide;

static void accept_stream(Stream *stream, void *data)
{
	const HostSide *host = data;
	gateway_accept(host->gateway, stream, &(GatewayClient){ "load" }, &(Buffer){ 0 });
}

static void note_end(const char *reason, void *data)
{
	HostSide *host = data;
	host->ended = true;
}

static const ChannelOps channel_ops = { accept_stream, note_end };

static void *run_gateway(void *data)
{
	HostSide *host = data;
	Loop *loop = loop_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(Sandbox) sandbox = sandbox_find(host->sandbox, &error);
	host->gateway = sandbox ? gateway_new(loop, sandbox, &error) : NULL;
	if (!host->gateway)
		die(error->message);
	Channel *channel =
		channel_new(stream_from_fd(loop, host->fd), CHANNEL_HOST, &channel_ops, host);
	while (!host->ended)
		loop_turn(loop);
	gateway_free(host->gateway);
	channel_free(channel);
	loop_free(loop);
	return NULL;
}

static GThread *start_gateway(const char *sandbox)
{
	static HostSide host;
	int pair[2];
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
		die(g_strerror(errno));
	socket_widen(pair[0]);
	host = (HostSide){ sandbox, pair[0] };
	load.channel =
		channel_new(stream_from_fd(load.loop, pair[1]), CHANNEL_GUEST, &channel_ops, &host);
	return g_thread_new("gateway", run_gateway, &host);
}

static void wake(void *data)
{
}

/* The clock starts with the first answer, so that starting a proxy is not counted. */
static double measure(int64_t milliseconds)
{
	static Client clients[CLIENTS];
	for (int i = 0; i < (load.bulk ? 1 : CLIENTS); i++) {
		clients[i].pump = (Task){ pump, &clients[i] };
		client_connect(&clients[i]);
	}
	while (load.count == 0)
		loop_turn(load.loop);

	Timer timer = { wake };
	const int64_t start = g_get_monotonic_time();
	load.count = 0;
	for (timer_start(&timer, load.loop, milliseconds); timer.loop;)
		loop_turn(load.loop);
	return (double)load.count * G_USEC_PER_SEC / (double)(g_get_monotonic_time() - start);
}

int main(int count, char **words)
{
	if (count != 7)
		die("see the top of gateway_load.c for the arguments");
	signal(SIGPIPE, SIG_IGN);
	const bool direct = g_str_equal(words[1], "direct");
	load.loop = loop_new();
	load.port = (uint16_t)strtoul(direct ? words[5] : words[2], NULL, 10);
	load.tls = g_str_equal(words[3], "tls") ? SSL_CTX_new(TLS_client_method()) : NULL;
	load.bulk = g_str_equal(words[4], "bytes");
	load.tunnels = !direct && (load.tls || load.bulk);

	g_autofree char *host = g_strconcat("127.0.0.1:", words[5], NULL);
	const bool whole_url = !direct && !load.tunnels;
	load.connect = g_strdup_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", host, host);
	load.request =
		g_strdup_printf("GET %s%s/%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: load\r\n"
				"Accept: */*\r\nAuthorization: Bearer stand-in-for-the-key\r\n\r\n",
				whole_url ? "http://" : "", whole_url ? host : "", words[4], host);

	GThread *gateway = g_str_equal(words[1], "sandbox") ? start_gateway(words[2]) : NULL;
	printf("%.0f\n", measure((int64_t)(g_ascii_strtod(words[6], NULL) * 1000)));
	if (gateway) {
		channel_free(load.channel);
		g_thread_join(gateway);
	}
	return EXIT_SUCCESS;
}
