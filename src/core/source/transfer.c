#include "core/source/transfer.h"

#include <curl/curl.h>
#include <openssl/ssl.h>
#include <string.h>

#include "base/library.h"
#include "core/match/address.h"
#include "core/sandbox/settings.h"
#include "core/source/proxy.h"

#define LIBCURL(name) LIBRARY_FUNCTION("libcurl.so.4", curl_##name)

enum {
	CONNECT_SECONDS = 15,
	STALL_SECONDS = 60,
	BUFFER_SIZE = 512 * 1024,
	HEADER_BYTES_LIMIT = 128 * 1024,
};

/* Returns what went wrong, or NULL. */
static void *start_library(void *unused)
{
	const CURLcode code = LIBCURL(global_init)(CURL_GLOBAL_DEFAULT);
	return code == CURLE_OK ? NULL : g_strdup(LIBCURL(easy_strerror)(code));
}

struct Transfer {
	CURL *handle;
	char *extra_ca;
	struct curl_slist *routes;
	CURLcode result; /* of the last exchange */
	bool answered;
};

typedef struct {
	Transfer *transfer;
	const TransferSpec *spec;
	Job *job;
	Reply *reply;
	size_t header_bytes;
	GError *error;
} Attempt;

void reply_free(Reply *reply)
{
	g_hash_table_unref(reply->headers);
	g_string_free(reply->body, TRUE);
	g_free(reply);
}

const char *reply_header(const Reply *reply, const char *name)
{
	return g_hash_table_lookup(reply->headers, name);
}

bool reply_is_success(const Reply *reply)
{
	return reply->status / 100 == 2;
}

bool url_is_loopback(GUri *url)
{
	const char *host = g_uri_get_host(url);
	Address address;

	if (!host || !address_parse(&address, host))
		return !g_strcmp0(host, "localhost");
	return g_str_equal(host, "::1") ||
	       (address_is_v4(&address) && address.bytes[ADDRESS_V4_OFFSET / 8] == IN_LOOPBACKNET);
}

Transfer *transfer_new(GError **error)
{
	static GOnce once = G_ONCE_INIT;
	const char *problem = g_once(&once, start_library, NULL);
	if (problem) {
		error_set(error, ERROR_FAILED, _("cannot start libcurl: %s"), problem);
		return NULL;
	}
	g_autoptr(json_t) hosts = settings_get(SETTING_NETWORK_HOSTS, NULL, error);
	char *extra_ca = hosts ? settings_get_string(SETTING_EXTRA_CA_FILE, error) : NULL;
	if (!extra_ca)
		return NULL;

	Transfer *transfer = g_new(Transfer, 1);
	*transfer = (Transfer){ LIBCURL(easy_init)(), extra_ca };
	const char *name = NULL;
	json_t *target = NULL;
	json_object_foreach(hosts, name, target) {
		g_autofree char *route = g_strconcat(name, ":", json_string_value(target), NULL);
		transfer->routes = LIBCURL(slist_append)(transfer->routes, route);
	}
	return transfer;
}

void transfer_free(Transfer *transfer)
{
	LIBCURL(easy_cleanup)(transfer->handle);
	LIBCURL(slist_free_all)(transfer->routes);
	g_free(transfer->extra_ca);
	g_free(transfer);
}

static CURLcode on_tls_context(CURL *handle, void *context, void *data)
{
	Attempt *attempt = data;
	const char *path = attempt->transfer->extra_ca;

	if (SSL_CTX_load_verify_file(context, path))
		return CURLE_OK;
	error_set(&attempt->error, ERROR_INVALID, _("%s holds no PEM certificate"), path);
	return CURLE_SSL_CACERT_BADFILE;
}

static size_t on_header(const char *bytes, size_t one, size_t size, void *data)
{
	Attempt *attempt = data;
	Reply *reply = attempt->reply;
	g_autofree char *line = g_strndup(bytes, size);
	char *colon = strchr(line, ':');

	LIBCURL(easy_getinfo)(attempt->transfer->handle, CURLINFO_RESPONSE_CODE, &reply->status);
	if (g_str_has_prefix(line, "HTTP/")) {
		g_hash_table_remove_all(reply->headers);
	} else if (colon) {
		char *name = g_ascii_strdown(line, colon - line);
		const char *before = reply_header(reply, name);
		const char *value = g_strstrip(colon + 1);
		g_hash_table_insert(reply->headers, name,
				    before ? g_strconcat(before, ", ", value, NULL)
					   : g_strdup(value));
	}
	attempt->header_bytes += size;
	return attempt->header_bytes <= HEADER_BYTES_LIMIT ? size : 0;
}

static size_t on_body(const char *bytes, size_t one, size_t size, void *data)
{
	Attempt *attempt = data;
	const TransferSpec *spec = attempt->spec;
	Reply *reply = attempt->reply;

	if (spec->sink && reply_is_success(reply))
		return spec->sink(reply, bytes, size, spec->context, &attempt->error) ? size : 0;
	if (reply->body->len + size > TRANSFER_BODY_LIMIT)
		return error_set(&attempt->error, ERROR_INVALID,
				 _("the server's answer is larger than the limit of %zu MiB"),
				 TRANSFER_BODY_LIMIT >> 20);
	g_string_append_len(reply->body, bytes, (gssize)size);
	return size;
}

static int on_progress(void *data, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		       curl_off_t sent)
{
	Attempt *attempt = data;
	return attempt->error || !job_check(attempt->job, &attempt->error);
}

/* What network.hosts leads elsewhere needs no proxy. */
static char *choose_proxy(const Transfer *transfer, GUri *url, GError **error)
{
	g_autofree char *start = g_strdup_printf("%s:%u:", g_uri_get_host(url), url_port(url));
	for (const struct curl_slist *route = transfer->routes; route; route = route->next)
		if (g_ascii_strncasecmp(route->data, start, strlen(start)) == 0)
			return g_strdup("");
	return proxy_for(url, error);
}

static void configure(Attempt *attempt, GUri *url, const char *proxy)
{
	const Transfer *transfer = attempt->transfer;
	const TransferSpec *spec = attempt->spec;
	CURL *handle = transfer->handle;
	g_autofree char *text = g_uri_to_string_partial(url, G_URI_HIDE_USERINFO);

	LIBCURL(easy_reset)(handle);
	LIBCURL(easy_setopt)(handle, CURLOPT_URL, text);
	LIBCURL(easy_setopt)(handle, CURLOPT_PROTOCOLS_STR, "http,https");
	LIBCURL(easy_setopt)(handle, CURLOPT_USERAGENT, PACKAGE "/" PACKAGE_VERSION);
	LIBCURL(easy_setopt)(handle, CURLOPT_NOSIGNAL, 1L);
	LIBCURL(easy_setopt)(handle, CURLOPT_CONNECT_TO, transfer->routes);
	LIBCURL(easy_setopt)(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	LIBCURL(easy_setopt)(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
	LIBCURL(easy_setopt)(handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
	LIBCURL(easy_setopt)(handle, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
	LIBCURL(easy_setopt)(handle, CURLOPT_HEADERFUNCTION, on_header);
	LIBCURL(easy_setopt)(handle, CURLOPT_HEADERDATA, attempt);
	LIBCURL(easy_setopt)(handle, CURLOPT_WRITEFUNCTION, on_body);
	LIBCURL(easy_setopt)(handle, CURLOPT_WRITEDATA, attempt);
	LIBCURL(easy_setopt)(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
	LIBCURL(easy_setopt)(handle, CURLOPT_XFERINFODATA, attempt);
	LIBCURL(easy_setopt)(handle, CURLOPT_NOPROGRESS, 0L);
	LIBCURL(easy_setopt)(handle, CURLOPT_PROXY, proxy);
	LIBCURL(easy_setopt)(handle, CURLOPT_NOPROXY, "");
	LIBCURL(easy_setopt)(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	if (*transfer->extra_ca) {
		LIBCURL(easy_setopt)(handle, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
		LIBCURL(easy_setopt)(handle, CURLOPT_SSL_CTX_DATA, attempt);
	}
	if (spec->body) {
		LIBCURL(easy_setopt)(handle, CURLOPT_POSTFIELDS, spec->body);
		LIBCURL(easy_setopt)
		(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)spec->body_size);
	}
	if (g_str_equal(spec->method, "HEAD"))
		LIBCURL(easy_setopt)(handle, CURLOPT_NOBODY, 1L);
	else
		LIBCURL(easy_setopt)(handle, CURLOPT_CUSTOMREQUEST, spec->method);
}

static bool broke_off(const Transfer *transfer)
{
	const CURLcode result = transfer->result;
	return transfer->answered || result == CURLE_GOT_NOTHING || result == CURLE_RECV_ERROR ||
	       result == CURLE_SEND_ERROR || result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM;
}

bool transfer_never_began(const Transfer *transfer)
{
	return transfer->result != CURLE_OK && !broke_off(transfer);
}

bool transfer_was_hung_up(const Transfer *transfer)
{
	return !transfer->answered &&
	       (broke_off(transfer) || transfer->result == CURLE_UNSUPPORTED_PROTOCOL);
}

int64_t transfer_parse_date(const char *text)
{
	return LIBCURL(getdate)(text, NULL);
}

static void explain(const Transfer *transfer, GUri *url, const char *detail, GError **error)
{
	const char *host = g_uri_get_host(url);
	const char *cause = *detail ? detail : LIBCURL(easy_strerror)(transfer->result);

	if (transfer->result == CURLE_PEER_FAILED_VERIFICATION)
		error_set(error, ERROR_FAILED,
			  _("cannot trust %s: %s; to add an authority, use: kitbox settings set %s "
			    "FILE"),
			  host, cause, SETTING_EXTRA_CA_FILE);
	else if (broke_off(transfer))
		error_set(error, ERROR_UNREACHABLE, _("the connection to %s broke off: %s"), host,
			  cause);
	else
		error_set(error, ERROR_UNREACHABLE, _("cannot reach %s: %s"), host, cause);
}

Reply *transfer_run(Transfer *transfer, GUri *url, const char *authorization,
		    const TransferSpec *spec, Job *job, GError **error)
{
	g_autofree char *proxy = choose_proxy(transfer, url, error);
	if (!proxy)
		return NULL;
	g_autoptr(Reply) reply = g_new(Reply, 1);
	*reply = (Reply){ 0, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
			  g_string_new(NULL) };
	Attempt attempt = { transfer, spec, job, reply };
	char detail[CURL_ERROR_SIZE] = "";

	g_autofree char *proof = g_strconcat("Authorization: ", authorization, NULL);
	struct curl_slist *headers = authorization ? LIBCURL(slist_append)(NULL, proof) : NULL;
	if (spec->header)
		headers = LIBCURL(slist_append)(headers, spec->header);
	configure(&attempt, url, proxy);
	LIBCURL(easy_setopt)(transfer->handle, CURLOPT_HTTPHEADER, headers);
	LIBCURL(easy_setopt)(transfer->handle, CURLOPT_ERRORBUFFER, detail);
	transfer->result = LIBCURL(easy_perform)(transfer->handle);
	LIBCURL(easy_setopt)(transfer->handle, CURLOPT_ERRORBUFFER, NULL);
	LIBCURL(easy_setopt)(transfer->handle, CURLOPT_NOPROGRESS, 1L);
	LIBCURL(slist_free_all)(headers);
	transfer->answered = reply->status != 0;

	if (attempt.error)
		g_propagate_error(error, attempt.error);
	else if (transfer->result != CURLE_OK)
		explain(transfer, url, detail, error);
	else
		return g_steal_pointer(&reply);
	return NULL;
}
