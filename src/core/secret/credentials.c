/* Which secrets a request may have. injection.c puts them in. */
#include <string.h>

#include "core/match/path.h"
#include "core/secret/injection.h"

static void snapshot_clear(void *data)
{
	Snapshot *snapshot = data;
	host_index_free(snapshot->routes);
	wants_free(snapshot->wants);
}

void snapshot_release(Snapshot *snapshot)
{
	g_rc_box_release_full(snapshot, snapshot_clear);
}

static void add_route(Snapshot *snapshot, const char *domain, Route route)
{
	HostPattern pattern;
	if (!domain || !host_pattern_parse(&pattern, domain, NULL))
		return;
	Route *kept = arena_make(snapshot->wants->arena, Route);
	*kept = route;
	host_index_add(snapshot->routes, &pattern, kept);
}

static void add_routes(Snapshot *snapshot, Want *want)
{
	LIST_EACH(inject, want->credential.inject)
		add_route(snapshot, inject->domain, (Route){ ROUTE_KEY, want, inject });
	const PlanOauth *oauth = &want->credential.oauth;
	if (!oauth->declared || want->passthrough)
		return;
	add_route(snapshot, oauth->token_host, (Route){ ROUTE_TOKEN_ENDPOINT, want });
	for (const char *const *host = oauth->resource_hosts; *host; host++)
		add_route(snapshot, *host, (Route){ ROUTE_RESOURCE, want });
}

bool credentials_reload(Credentials *credentials, const Sandbox *sandbox, GError **error)
{
	g_clear_pointer(&credentials->snapshot, snapshot_release);
	Wants *wants = wants_load(sandbox, NULL, error);
	if (!wants)
		return false;
	Snapshot *snapshot = credentials->snapshot = g_rc_box_new(Snapshot);
	*snapshot = (Snapshot){ wants, host_index_new() };

	LIST_EACH(want, wants->list)
		add_routes(snapshot, want);
	for (guint i = 0; i < wants->secrets->len; i++) {
		const Secret *secret = wants->secrets->pdata[i];
		const RouteKind kind =
			secret->kind == SECRET_REGISTRY ? ROUTE_REGISTRY : ROUTE_CUSTOM;
		if (secret->hosts &&
		    secrets_pick(wants->secrets, secret->kind, secret->name) == secret)
			for (char **host = secret->hosts; *host; host++)
				add_route(snapshot, *host, (Route){ kind, .custom = secret });
	}
	supply_keep(credentials->supply, wants->secrets);
	return true;
}

Credentials *credentials_new(Loop *loop, const Sandbox *sandbox, GError **error)
{
	Supply *supply = supply_new(loop, error);
	if (!supply)
		return NULL;
	Credentials *credentials = g_new(Credentials, 1);
	*credentials = (Credentials){
		loop, { .id = g_strdup(sandbox->id), .name = g_strdup(sandbox->name) }, supply
	};
	if (credentials_reload(credentials, sandbox, error))
		return credentials;
	credentials_free(credentials);
	return NULL;
}

void credentials_free(Credentials *credentials)
{
	supply_free(credentials->supply);
	g_clear_pointer(&credentials->snapshot, snapshot_release);
	g_free(credentials->record.id);
	g_free(credentials->record.name);
	g_free(credentials);
}

typedef struct {
	PolicyPhase phase;
	bool covered;
} Coverage;

static void note_cover(HostPatternKind kind, const void *value, void *data)
{
	const Route *route = value;
	Coverage *coverage = data;
	coverage->covered |= !route->want || !route->want->implicit ||
			     want_has_phase(route->want, coverage->phase);
}

bool credentials_cover(const Credentials *credentials, PolicyPhase phase, const Host *host)
{
	Coverage coverage = { phase };
	if (credentials->snapshot)
		host_index_match(credentials->snapshot->routes, host, note_cover, &coverage);
	return coverage.covered;
}

static bool is_loopback(const Host *host)
{
	return host_is_localhost(host) || g_str_equal(host->name, "::1") ||
	       (host->is_address && g_str_has_prefix(host->name, "127."));
}

/* An odd spelling counts as the endpoint, so that its answer cannot slip past. */
static bool is_token_path(const PlanOauth *oauth, const char *target)
{
	RequestPath wanted;
	RequestPath path;
	if (!oauth->token_path || !*oauth->token_path ||
	    !request_path_parse(&wanted, oauth->token_path) || !request_path_parse(&path, target))
		return true;
	request_path_split(&wanted);
	request_path_split(&path);
	return strcmp(wanted.text, path.text) == 0;
}

typedef struct {
	Request *request;
	const CredentialRequest *asked;
} Routing;

/* Why @route gives this request nothing, or CREDENTIAL_NONE and its *@secret. */
static CredentialOutcome judge(const Route *route, const CredentialRequest *asked,
			       const Secret **secret)
{
	const Want *want = route->want;
	*secret = !want ? route->custom : route->kind == ROUTE_KEY ? want->key : want->tokens;
	if (want && !want_has_phase(want, asked->phase))
		return CREDENTIAL_WRONG_PHASE;
	if (!*secret)
		return CREDENTIAL_NO_SECRET;
	if (want && !want_is_bound(want, asked->host))
		return CREDENTIAL_NOT_BOUND;
	return asked->tls || is_loopback(asked->host) ? CREDENTIAL_NONE : CREDENTIAL_INSECURE;
}

static void note_endpoint(Request *request, const CredentialRequest *asked)
{
	char host[HOST_TEXT_SIZE];
	request->injection.token_endpoint = true;
	request->endpoint_url = arena_printf(
		request->arena, "%s://%s%.*s", asked->tls ? "https" : "http",
		host_format(asked->host, host), (int)strcspn(asked->target, "?"), asked->target);
}

static const Route *settle_header(Request *request, const Route *route, const Host *host)
{
	PlanInject usual;
	if (route->kind != ROUTE_KEY || !want_overrules(route->want, route->inject, host, &usual))
		return route;
	PlanInject *inject = arena_make(request->arena, PlanInject);
	*inject = usual;
	Route *settled = arena_make(request->arena, Route);
	*settled = (Route){ ROUTE_KEY, route->want, inject };
	return settled;
}

static void take_route(HostPatternKind kind, const void *value, void *data)
{
	const Route *route = value;
	const Routing *routing = data;
	Request *request = routing->request;
	const CredentialRequest *asked = routing->asked;
	const bool endpoint = route->kind == ROUTE_TOKEN_ENDPOINT;
	if (endpoint && (request->injection.token_endpoint ||
			 !is_token_path(&route->want->credential.oauth, asked->target)))
		return;

	if (route->kind == ROUTE_REGISTRY && !registry_route_takes(route->custom, asked->target))
		return;
	request->for_content |= route->kind == ROUTE_REGISTRY && registry_is_content(asked->target);

	const Secret *secret = NULL;
	const CredentialOutcome refusal = judge(route, asked, &secret);
	request_note(request, refusal ? refusal : CREDENTIAL_NO_PLACEHOLDER,
		     route->want ? route->want->credential.service : route->custom->name);
	/* New tokens are kept from the guest whether or not there are old ones for it. */
	const bool captures = endpoint && want_has_phase(route->want, asked->phase) &&
			      (asked->tls || is_loopback(asked->host));
	if (captures)
		note_endpoint(request, asked);
	if (captures || !refusal)
		*arena_append(request->arena, &request->parts) =
			(Part){ request, settle_header(request, route, asked->host),
				refusal ? NULL : secret };
}

static int by_kind(const void *first, const void *second)
{
	return (int)((const Part *)first)->route->kind - (int)((const Part *)second)->route->kind;
}

/* A service is served in one way: at its token endpoint, else by its key, else by its tokens. */
static void drop_outranked(Request *request)
{
	Part *parts = request->parts.items;
	if (request->parts.count < 2)
		return;
	qsort(parts, request->parts.count, sizeof *parts, by_kind);
	size_t kept = 0;
	LIST_EACH(part, request->parts) {
		bool outranked = false;
		for (size_t i = 0; i < kept; i++)
			outranked |= part->route->want &&
				     parts[i].route->want == part->route->want &&
				     parts[i].route->kind != part->route->kind;
		if (!outranked)
			parts[kept++] = *part;
	}
	request->parts.count = kept;
}

Injection *credentials_prepare(Credentials *credentials, const CredentialRequest *asked,
			       Task *owner)
{
	if (!credentials_cover(credentials, asked->phase, asked->host))
		return NULL;
	Arena *arena = arena_new();
	Request *request = arena_make(arena, Request);
	*request = (Request){ .credentials = credentials,
			      .snapshot = g_rc_box_acquire(credentials->snapshot),
			      .arena = arena,
			      .owner = owner };
	host_index_match(request->snapshot->routes, asked->host, take_route,
			 &(Routing){ request, asked });
	drop_outranked(request);
	request_gather(request);
	return &request->injection;
}
