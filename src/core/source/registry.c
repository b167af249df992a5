#include "core/source/registry.h"

#include <string.h>
#include <time.h>

#include "core/sandbox/settings.h"
#include "core/source/login.h"
#include "core/source/proxy.h"

#define URL_FLAGS G_URI_FLAGS_ENCODED

enum {
	REDIRECT_LIMIT = 10,
	RETRY_LIMIT = 4,
	FIRST_RETRY_MS = 200,
	RETRY_AFTER_LIMIT = 120, /* seconds */
	HTTP_BAD_REQUEST = 400,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_TOO_MANY_REQUESTS = 429,
};

struct Registry {
	char *host; /* that logins are filed under */
	char *repository;
	char *place;
	char *scope;
	char *token_key;
	GUri *base;
	bool scheme_known;
	bool had_login;
	Transfer *transfer;
};

/* The latest Authorization value for each place and access. */
static GHashTable *tokens;
G_LOCK_DEFINE_STATIC(tokens);

static char *token_recall(const Registry *registry)
{
	G_LOCK(tokens);
	char *token = tokens ? g_strdup(g_hash_table_lookup(tokens, registry->token_key)) : NULL;
	G_UNLOCK(tokens);
	return token;
}

static void token_keep(const Registry *registry, char *token)
{
	G_LOCK(tokens);
	if (!tokens)
		tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_hash_table_insert(tokens, g_strdup(registry->token_key), token);
	G_UNLOCK(tokens);
}

static bool set_base(Registry *registry, const char *scheme, GError **error)
{
	const bool hub = g_str_equal(registry->host, OCI_DEFAULT_HOST);
	g_autofree char *text =
		g_strdup_printf("%s://%s/v2/%s/", scheme,
				hub ? OCI_DEFAULT_ENDPOINT : registry->host, registry->repository);

	g_clear_pointer(&registry->base, g_uri_unref);
	registry->base = g_uri_parse(text, URL_FLAGS, error);
	return registry->base != NULL;
}

/* Points @registry at @repository below @endpoint, which has the form of the mirror setting. */
static bool set_endpoint(Registry *registry, const char *endpoint, const char *repository,
			 GError **error)
{
	const bool plain = g_str_has_prefix(endpoint, "http://");
	const bool has_scheme = plain || g_str_has_prefix(endpoint, "https://");
	g_auto(GStrv) parts =
		g_strsplit(has_scheme ? strstr(endpoint, "//") + 2 : endpoint, "/", 2);

	registry->host = oci_host_parse(parts[0] ? parts[0] : "", error);
	if (!registry->host)
		return false;
	registry->repository = g_build_path("/", parts[1] ? parts[1] : "", repository, NULL);
	registry->place = g_strconcat(registry->host, "/", registry->repository, NULL);
	g_autoptr(OciName) checked = oci_name_parse(registry->place, error);
	if (!checked || !set_base(registry, "https", error))
		return false;

	const bool loopback = url_is_loopback(registry->base);
	if (plain && !loopback)
		return error_set(error, ERROR_INVALID,
				 _("plain HTTP is for loopback addresses only; use https://"));
	registry->scheme_known = has_scheme || !loopback;
	return (registry->scheme_known && !plain) || set_base(registry, "http", error);
}

bool registry_check_mirror(const char *mirror, GError **error)
{
	g_autoptr(Registry) registry = g_new0(Registry, 1);
	return !*mirror || set_endpoint(registry, mirror, "library/debian", error);
}

Registry *registry_open(const OciName *name, RegistryAccess access, GError **error)
{
	g_autofree char *mirror = g_str_equal(name->host, OCI_DEFAULT_HOST)
					  ? settings_get_string(SETTING_REGISTRY_MIRROR, error)
					  : g_strdup("");
	g_autoptr(Registry) registry = g_new0(Registry, 1);

	if (!mirror ||
	    !set_endpoint(registry, *mirror ? mirror : name->host, name->repository, error))
		return NULL;
	registry->scope = g_strconcat("repository:", registry->repository,
				      access == REGISTRY_PUSH ? ":pull,push" : ":pull", NULL);
	registry->token_key = g_strconcat(registry->host, " ", registry->scope, NULL);
	return g_steal_pointer(&registry);
}

void registry_free(Registry *registry)
{
	g_clear_pointer(&registry->transfer, transfer_free);
	g_clear_pointer(&registry->base, g_uri_unref);
	g_free(registry->host);
	g_free(registry->repository);
	g_free(registry->place);
	g_free(registry->scope);
	g_free(registry->token_key);
	g_free(registry);
}

const char *registry_place(const Registry *registry)
{
	return registry->place;
}

char *registry_cache_key(const Registry *registry, const char *version)
{
	return g_strconcat(registry->place, strchr(version, ':') ? "@" : ":", version, NULL);
}

static bool same_origin(GUri *a, GUri *b)
{
	return g_str_equal(g_uri_get_scheme(a), g_uri_get_scheme(b)) &&
	       !g_ascii_strcasecmp(g_uri_get_host(a), g_uri_get_host(b)) &&
	       url_port(a) == url_port(b);
}

/* Follows a link that a server gave. Only a registry on loopback may lead to loopback. */
static GUri *follow(const Registry *registry, GUri *from, const char *link, GError **error)
{
	g_autoptr(GUri) url = g_uri_parse_relative(from, link, URL_FLAGS, NULL);
	const char *scheme = url && g_uri_get_host(url) ? g_uri_get_scheme(url) : "";
	const bool local = *scheme && url_is_loopback(url);

	if ((g_str_equal(scheme, "https") || (g_str_equal(scheme, "http") && local)) &&
	    (!local || url_is_loopback(registry->base)))
		return g_steal_pointer(&url);
	/* A query is often a signed pass, which no message should show. */
	error_set(error, ERROR_INVALID,
		  _("%s points to \"%.*s\"; only HTTPS addresses off this machine are followed"),
		  registry->host, (int)strcspn(link, "?"), link);
	return NULL;
}

static bool is_redirect(const Reply *reply)
{
	return reply->status / 100 == 3 && reply_header(reply, "location");
}

/* Asks at @path from @home, and follows redirects. Only @home's origin gets @authorization. */
static Reply *travel(Registry *registry, GUri *home, const char *path, const char *authorization,
		     const TransferSpec *spec, Job *job, GError **error)
{
	g_autoptr(GUri) url = follow(registry, home, path, error);

	for (unsigned hops = 0; url && hops <= REDIRECT_LIMIT; hops++) {
		const bool at_home = same_origin(url, home);
		g_autoptr(Reply) reply = transfer_run(
			registry->transfer, url, at_home ? authorization : NULL, spec, job, error);
		/* Nor may another server name the place where the login is to be shown. */
		if (reply && !at_home)
			g_hash_table_remove(reply->headers, "www-authenticate");
		/* A POST's body may be a secret, so it goes only where it was sent. */
		if (!reply || !is_redirect(reply) ||
		    (spec->body_size && g_str_equal(spec->method, "POST")))
			return g_steal_pointer(&reply);
		g_autoptr(GUri) from = g_steal_pointer(&url);
		url = follow(registry, from, reply_header(reply, "location"), error);
	}
	if (url)
		error_set(error, ERROR_FAILED, _("%s redirects more than %d times"), registry->host,
			  REDIRECT_LIMIT);
	return NULL;
}

/* A registry on loopback may speak either protocol. The first, anonymous, request finds out. */
static Reply *send_once(Registry *registry, const RegistryRequest *request, Job *job,
			GError **error)
{
	TransferSpec spec = request->transfer;
	if (request->prepare)
		request->prepare(&spec);

	if (!registry->scheme_known) {
		g_autoptr(GError) problem = NULL;
		g_autoptr(Reply) reply =
			travel(registry, registry->base, request->path, NULL, &spec, job, &problem);
		if (reply ? reply->status == HTTP_BAD_REQUEST &&
				    !reply_header(reply, "docker-distribution-api-version")
			  : transfer_was_hung_up(registry->transfer)) {
			set_base(registry, "https", NULL);
		} else if (!reply || reply->status != HTTP_UNAUTHORIZED) {
			registry->scheme_known = reply != NULL;
			if (problem)
				g_propagate_error(error, g_steal_pointer(&problem));
			return g_steal_pointer(&reply);
		}
		registry->scheme_known = true;
	}
	g_autofree char *token = token_recall(registry);
	return travel(registry, registry->base, request->path, token, &spec, job, error);
}

static bool is_passing(const Reply *reply)
{
	return reply->status == HTTP_TOO_MANY_REQUESTS ||
	       (reply->status / 100 == 5 && reply->status != 501);
}

static bool refuse(const Registry *registry, const Reply *reply, GError **error)
{
	g_autoptr(json_t) body = json_parse(reply->body->str, NULL);
	const char *message =
		json_get_string(json_array_get(json_object_get(body, "errors"), 0), "message");
	g_autofree char *answer = g_strdup_printf("HTTP %ld%s%.200s", reply->status,
						  message ? ", " : "", message ? message : "");

	if (reply->status == HTTP_NOT_FOUND)
		return error_set(error, ERROR_NOT_FOUND, _("not found in %s (%s)"), registry->place,
				 answer);
	if (reply->status != HTTP_UNAUTHORIZED && reply->status != HTTP_FORBIDDEN)
		return error_set(error, is_passing(reply) ? ERROR_UNREACHABLE : ERROR_FAILED,
				 _("%s refused the request (%s)"), registry->host, answer);
	return error_set(
		error, ERROR_FAILED,
		registry->had_login
			? _("%s does not exist, or your login gives no such access (%s); to "
			    "log in again, use docker, podman or skopeo: login %s")
			: _("%s does not exist, or needs a login (%s); to log in, use "
			    "docker, podman or skopeo: login %s"),
		registry->place, answer, registry->host);
}

static char *basic_authorization(const Login *login)
{
	if (!login || !login->user)
		return NULL;
	g_autofree char *pair = g_strconcat(login->user, ":", login->secret, NULL);
	g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
	return g_strconcat("Basic ", encoded, NULL);
}

static void add_parameter(GString *form, const char *name, const char *value)
{
	if (!value)
		return;
	g_string_append_printf(form, "%s%s=", form->len ? "&" : "", name);
	g_string_append_uri_escaped(form, value, NULL, FALSE);
}

static Reply *ask_for_token(Registry *registry, GHashTable *challenge, const Login *login, Job *job,
			    GError **error)
{
	const char *realm = g_hash_table_lookup(challenge, "realm");
	g_autoptr(GUri) home = follow(registry, registry->base, realm ? realm : "", error);
	if (!home)
		return NULL;

	g_autoptr(GString) form = g_string_new(NULL);
	add_parameter(form, "service", g_hash_table_lookup(challenge, "service"));
	add_parameter(form, "scope", registry->scope);
	if (login && !login->user) {
		add_parameter(form, "grant_type", "refresh_token");
		add_parameter(form, "client_id", PACKAGE);
		add_parameter(form, "refresh_token", login->secret);
		const TransferSpec post = { "POST", .body = form->str, .body_size = form->len };
		return travel(registry, home, "", NULL, &post, job, error);
	}
	const char *own = g_uri_get_query(home);
	g_autofree char *query = g_strconcat("?", form->str, own ? "&" : NULL, own, NULL);
	g_autofree char *basic = basic_authorization(login);
	return travel(registry, home, query, basic, &(TransferSpec){ "GET" }, job, error);
}

static bool is_header_text(const char *text)
{
	while (g_ascii_isgraph(*text))
		text++;
	return !*text;
}

/* Answers the challenge in @denial, so that the request can be sent again. */
static bool authorize(Registry *registry, const Reply *denial, Job *job, GError **error)
{
	const char *header = reply_header(denial, "www-authenticate");
	g_autoptr(Login) login = login_find(registry->host, registry->repository, job);
	g_autoptr(GHashTable) challenge = login_parse_challenge(header, "bearer");

	registry->had_login = login != NULL;
	if (!challenge) {
		char *basic = basic_authorization(login);
		token_keep(registry, basic);
		return basic || refuse(registry, denial, error);
	}
	g_autoptr(Reply) reply = ask_for_token(registry, challenge, login, job, error);
	if (!reply || !reply_is_success(reply))
		return reply && refuse(registry, reply, error);

	g_autoptr(json_t) answer = json_parse(reply->body->str, NULL);
	const char *token = json_get_string(answer, "token");
	token = token && *token ? token : json_get_string(answer, "access_token");
	if (!token || !is_header_text(token))
		return error_set(error, ERROR_FAILED, _("the token service of %s gave no token"),
				 registry->host);
	token_keep(registry, g_strconcat("Bearer ", token, NULL));
	return true;
}

static Reply *send_authorized(Registry *registry, const RegistryRequest *request, Job *job,
			      GError **error)
{
	g_autoptr(Reply) reply = send_once(registry, request, job, error);

	if (!reply || reply->status != HTTP_UNAUTHORIZED ||
	    !reply_header(reply, "www-authenticate"))
		return g_steal_pointer(&reply);
	return authorize(registry, reply, job, error) ? send_once(registry, request, job, error)
						      : NULL;
}

/* The seconds that Retry-After asks for, as a number or a date; or 0. */
static int64_t retry_after(const Reply *reply)
{
	const char *text = reply ? reply_header(reply, "retry-after") : NULL;
	int64_t seconds = 0;

	if (!text || g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &seconds, NULL))
		return seconds;
	return MAX(transfer_parse_date(text) - time(NULL), 0);
}

Reply *registry_request(Registry *registry, const RegistryRequest *request, Job *job,
			GError **error)
{
	if (!registry->transfer)
		registry->transfer = transfer_new(error);

	for (unsigned retries = 0; registry->transfer; retries++) {
		g_autoptr(GError) problem = NULL;
		g_autoptr(Reply) reply = send_authorized(registry, request, job, &problem);
		if (reply && reply_is_success(reply))
			return g_steal_pointer(&reply);
		if (reply)
			refuse(registry, reply, &problem);

		const int64_t seconds = retry_after(reply);
		if (seconds > RETRY_AFTER_LIMIT)
			g_prefix_error(&problem, _("try again in %lld seconds: "),
				       (long long)seconds);
		if (!error_is(problem, ERROR_UNREACHABLE) ||
		    transfer_never_began(registry->transfer) || request->hasty ||
		    retries == RETRY_LIMIT || seconds > RETRY_AFTER_LIMIT) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return NULL;
		}
		job_report(job, JOB_DETAIL, _("trying again: %s"), problem->message);
		if (!job_sleep(job, MAX((int)seconds * 1000, FIRST_RETRY_MS << retries), error))
			return NULL;
	}
	return NULL;
}
