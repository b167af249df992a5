#include "core/secret/login.h"

#include <netinet/in.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "core/sandbox/sandbox.h"
#include "core/secret/provider.h"
#include "core/secret/records.h"
#include "core/secret/services.h"
#include "core/secret/tokens.h"
#include "core/source/transfer.h"

enum {
	LOGIN_TIMEOUT_MS = 10 * 60 * 1000,
	REQUEST_TIMEOUT_MS = 2000, /* browsers open connections that they never use */
	REQUEST_SIZE = 16384,
};

static char *encode(const unsigned char bytes[SHA256_DIGEST_LENGTH])
{
	char *text = g_base64_encode(bytes, SHA256_DIGEST_LENGTH);
	*strchrnul(text, '=') = '\0';
	return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

static char *random_text(void)
{
	unsigned char bytes[SHA256_DIGEST_LENGTH];
	if (RAND_bytes(bytes, sizeof bytes) != 1)
		g_error("no random numbers");
	return encode(bytes);
}

/* Listens where @wanted leads, or with NULL on a free port, and sets *@redirect to that address. */
static int listen_for_browser(const char *wanted, char **redirect, GError **error)
{
	g_autoptr(GUri) url = wanted ? g_uri_parse(wanted, G_URI_FLAGS_ENCODED, NULL) : NULL;
	if (wanted && (!url || !url_is_loopback(url) || g_uri_get_port(url) <= 0)) {
		error_set(error, ERROR_INVALID, _("the redirect address is one like %s"),
			  "http://localhost:1455/callback");
		return -1;
	}
	struct sockaddr_in address = { AF_INET,
				       htons(url ? (uint16_t)g_uri_get_port(url) : 0),
				       { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof address;
	auto_fd int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
		error_set_errno(error, _("cannot listen for the browser"));
		return -1;
	}
	*redirect =
		wanted ? g_strdup(wanted)
		       : g_strdup_printf("http://127.0.0.1:%u/callback", ntohs(address.sin_port));
	return g_steal_fd(&fd);
}

/* The query of the request on @fd, or NULL. */
static json_t *read_query(int fd, Job *job)
{
	char request[REQUEST_SIZE] = "";
	for (size_t size = 0; !strstr(request, "\r\n\r\n");) {
		if (!job_wait_readable(job, fd, REQUEST_TIMEOUT_MS, NULL))
			return NULL;
		const ssize_t count = read(fd, request + size, sizeof request - 1 - size);
		if (count <= 0)
			return NULL;
		size += (size_t)count;
	}
	const char *query = request + strcspn(request, "?\r");
	bool is_json = false;
	return *query == '?' ? token_body_parse(query + 1, strcspn(query + 1, " \r"), &is_json)
			     : NULL;
}

static char *wait_for_code(int listener, const char *state, Job *job, GError **error)
{
	while (job_wait_readable(job, listener, LOGIN_TIMEOUT_MS, error)) {
		auto_fd int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		g_autoptr(json_t) query = fd < 0 ? NULL : read_query(fd, job);
		const bool ours = g_strcmp0(json_get_string(query, "state"), state) == 0;
		g_autofree char *answer = g_strdup_printf(
			"HTTP/1.0 %s\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n%s\n",
			ours ? "200 OK" : "404 Not Found",
			ours ? _("You can return to the terminal.") : "");
		send(fd, answer, strlen(answer), MSG_NOSIGNAL);
		if (!ours)
			continue;
		const char *refusal = json_get_string(query, "error");
		if (!json_get_string(query, "code"))
			error_set(error, ERROR_FAILED, _("the provider refused the login (%s)"),
				  refusal ? refusal : "-");
		return g_strdup(json_get_string(query, "code"));
	}
	return NULL;
}

static void show_address(const OauthLogin *login, const char *url, const char *redirect,
			 const char *state, const char *verifier, Job *job)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	g_autofree char *challenge =
		encode(SHA256((const unsigned char *)verifier, strlen(verifier), digest));
	g_autoptr(json_t) fields =
		json_pack("{ss so so ss ss ss so*}", "response_type", "code", "client_id",
			  json_text(login->client_id), "redirect_uri", json_text(redirect), "state",
			  state, "code_challenge", challenge, "code_challenge_method", "S256",
			  "scope", login->scope ? json_text(login->scope) : NULL);
	g_autofree char *query = token_body_format(fields, false);
	job_report(job, JOB_STEP, _("To log in, open this in a browser:\n%s%c%s"), url,
		   strchr(url, '?') ? '&' : '?', query);
}

static json_t *obtain(const OauthLogin *login, Job *job, GError **error)
{
	g_auto(Provider) provider = { 0 };
	if (!provider_find(&provider, login, job, error))
		return NULL;
	g_autofree char *redirect = NULL;
	auto_fd int listener = listen_for_browser(login->redirect_url, &redirect, error);
	if (listener < 0)
		return NULL;
	g_autofree char *state = random_text();
	g_autofree char *verifier = random_text();
	show_address(login, provider.authorize_url, redirect, state, verifier, job);
	g_autofree char *code = wait_for_code(listener, state, job, error);
	if (!code)
		return NULL;

	g_autoptr(json_t) request =
		json_pack("{ss ss so so ss}", "grant_type", "authorization_code", "code", code,
			  "client_id", json_text(login->client_id), "redirect_uri",
			  json_text(redirect), "code_verifier", verifier);
	g_autoptr(json_t) tokens = tokens_new(provider.token_url, request, false, provider.oauth);
	return tokens_exchange(tokens, request, job, error) ? g_steal_pointer(&tokens) : NULL;
}

Secret *oauth_login(const OauthLogin *login, Job *job, GError **error)
{
	g_autoptr(Sandbox) record = NULL;
	if (!service_check_name(login->service, error) ||
	    (login->sandbox && !(record = sandbox_find(login->sandbox, error))))
		return NULL;
	g_autoptr(json_t) tokens = obtain(login, job, error);
	if (!tokens)
		return NULL;

	g_autoptr(Secret) secret = secret_new(record, SECRET_OAUTH, login->service);
	const char *scope = json_get_string(tokens, TOKENS_SCOPE);
	secret->scope =
		scope || login->scope ? g_utf8_make_valid(scope ? scope : login->scope, -1) : NULL;
	g_autofree char *text = json_format(tokens, JSON_COMPACT);
	if (!secret_insert(secret, text, job, error) || !secret_publish(secret, error))
		return NULL;
	return g_steal_pointer(&secret);
}
