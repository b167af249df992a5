#include "core/secret/wants.h"

#include "core/sandbox/store.h"
#include "core/secret/bindings.h"

typedef struct {
	const Sandbox *record;
	Wants *wants;
	GPtrArray *bindings;
} Loading;

static PlanInject usual_inject(const Service *service, const char *domain)
{
	if (service && g_strv_contains(service->git_hosts, domain))
		return (PlanInject){ domain, "authorization", .username = service->git_user,
				     .basic = true };
	if (service && service->header)
		return (PlanInject){ domain, service->header, "%s" };
	return (PlanInject){ domain, "authorization", "Bearer %s" };
}

static PlanInject complete_inject(Arena *arena, const Service *service, PlanInject inject)
{
	if (!inject.header && !inject.format && !inject.username)
		return usual_inject(service, inject.domain);
	inject.basic |= inject.username && !inject.format;
	inject.username = inject.username ? inject.username : "";
	inject.format = inject.format ? inject.format : "%s";
	char *header = arena_strdup(arena, inject.header ? inject.header : "authorization");
	for (char *at = header; *at; at++)
		*at = g_ascii_tolower(*at);
	inject.header = header;
	return inject;
}

/* Indexes the service's bindings, and returns their domains. */
static const char **index_bindings(const Loading *loading, Want *want)
{
	Arena *arena = loading->wants->arena;
	want->bound = host_index_new();
	arena_defer(arena, (GDestroyNotify)host_index_free, want->bound);
	const char **domains = arena_alloc(arena, (loading->bindings->len + 1) * sizeof *domains);
	for (guint i = 0, count = 0; i < loading->bindings->len; i++) {
		const Binding *binding = loading->bindings->pdata[i];
		HostPattern pattern;
		if (g_str_equal(binding->service, want->credential.service) &&
		    host_pattern_parse(&pattern, binding->domain, NULL)) {
			host_index_add(want->bound, &pattern,
				       binding->builtin ? want->service : NULL);
			domains[count++] = arena_strdup(arena, binding->domain);
		}
	}
	return domains;
}

static bool has_passthrough(const Sandbox *record, const char *service)
{
	g_autoptr(sqlite3) db = store_open(NULL);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(
			     db, NULL,
			     "SELECT 1 FROM passthroughs WHERE sandbox_id = ? AND service = ?",
			     "ss", record->id, service)
		   : NULL;
	return row && database_next(row, NULL);
}

static void complete_oauth(const Loading *loading, Want *want, const char *const *domains)
{
	PlanOauth *oauth = &want->credential.oauth;
	const char *service = want->credential.service;
	want->passthrough = oauth->passthrough && has_passthrough(loading->record, service);
	if (!want->passthrough)
		want->tokens = secrets_pick(loading->wants->secrets, SECRET_OAUTH, service);
	if (!oauth->resource_hosts || !*oauth->resource_hosts)
		oauth->resource_hosts = domains;
	if (!oauth->access_sentinel || !*oauth->access_sentinel)
		oauth->access_sentinel = want->sentinel;
	if (!oauth->refresh_sentinel || !*oauth->refresh_sentinel)
		oauth->refresh_sentinel = SERVICE_SENTINEL "-refresh";
}

static Want *add_want(const Loading *loading, const PlanCredential *credential)
{
	Wants *wants = loading->wants;
	const Service *service = service_find(credential->service);
	Want *want = arena_append(wants->arena, &wants->list);
	want->credential = *credential;
	want->credential.inject.items = NULL;
	want->credential.inject.count = 0;
	want->service = service;
	want->sentinel = service && service->sentinel ? service->sentinel : SERVICE_SENTINEL;
	const char **domains = index_bindings(loading, want);

	LIST_EACH(inject, credential->inject)
		*arena_append(wants->arena, &want->credential.inject) =
			complete_inject(wants->arena, service, *inject);
	/* With no list, a key goes wherever its service is bound, in the service's usual header. */
	if (credential->api_key && credential->inject.count == 0)
		for (const char **domain = domains; *domain; domain++)
			*arena_append(wants->arena, &want->credential.inject) =
				usual_inject(service, *domain);
	if (credential->api_key)
		want->key = secrets_pick(wants->secrets, SECRET_KEY, credential->service);
	if (credential->oauth.declared)
		complete_oauth(loading, want, domains);
	return want;
}

static void add_builtin(const Loading *loading, const Plan *plan, const Service *service)
{
	LIST_EACH(credential, plan->credentials)
		if (g_str_equal(credential->service, service->name))
			return;
	const GPtrArray *secrets = loading->wants->secrets;
	const PlanCredential credential = {
		.service = service->name,
		.runtime = true,
		.api_key = secrets_pick(secrets, SECRET_KEY, service->name) != NULL,
		.oauth.declared = secrets_pick(secrets, SECRET_OAUTH, service->name) != NULL,
	};
	if (credential.api_key || credential.oauth.declared)
		add_want(loading, &credential)->implicit = true;
}

Wants *wants_load(const Sandbox *record, const Plan *plan, GError **error)
{
	g_autoptr(Wants) wants = g_new0(Wants, 1);
	wants->arena = arena_new();
	if (!plan) {
		Plan *stored = sandbox_load_plan(record, error);
		if (!stored)
			return NULL;
		arena_defer(wants->arena, (GDestroyNotify)plan_free, stored);
		plan = stored;
	}
	wants->secrets = secrets_load(record, error);
	if (!wants->secrets)
		return NULL;
	if (wants->secrets->len == 0 && plan->credentials.count == 0)
		return g_steal_pointer(&wants);
	g_autoptr(GPtrArray) bindings = bindings_list(NULL, error);
	if (!bindings)
		return NULL;

	const Loading loading = { record, wants, bindings };
	LIST_EACH(credential, plan->credentials)
		add_want(&loading, credential);
	const KitSource *workload = plan->workload ? plan_find_kit(plan, plan->workload) : NULL;
	if (workload && workload->builtin && g_str_equal(plan->workload, KIT_SHELL))
		for (const Service *service = services_builtin; service->name; service++)
			add_builtin(&loading, plan, service);
	return g_steal_pointer(&wants);
}

void wants_free(Wants *wants)
{
	g_clear_pointer(&wants->secrets, g_ptr_array_unref);
	arena_free(wants->arena);
	g_free(wants);
}

bool want_has_phase(const Want *want, PolicyPhase phase)
{
	return phase == POLICY_RUNTIME ? want->credential.runtime : want->credential.install;
}

static void note_match(HostPatternKind kind, const void *value, void *data)
{
	*(bool *)data = true;
}

bool want_is_bound(const Want *want, const Host *host)
{
	bool bound = false;
	host_index_match(want->bound, host, note_match, &bound);
	return bound;
}

static void note_builtin(HostPatternKind kind, const void *value, void *data)
{
	*(bool *)data |= value != NULL;
}

bool want_overrules(const Want *want, const PlanInject *inject, const Host *host, PlanInject *usual)
{
	if (!want->service || g_str_equal(inject->header, "authorization") ||
	    g_strcmp0(inject->header, want->service->header) == 0)
		return false;
	bool own = false;
	host_index_match(want->bound, host, note_builtin, &own);
	*usual = usual_inject(want->service, host->name);
	usual->domain = inject->domain;
	return own;
}

static void add_domain(GPtrArray *domains, const Want *want, const char *domain, bool bound)
{
	HostPattern pattern;
	if (!domain || !host_pattern_parse(&pattern, domain, NULL) ||
	    g_ptr_array_find_with_equal_func(domains, domain, g_str_equal, NULL))
		return;
	Host host = host_pattern_sample(&pattern);
	host.port = host.port ? host.port : 443;
	if (want_is_bound(want, &host) == bound)
		g_ptr_array_add(domains, (char *)domain);
}

GPtrArray *want_domains(const Want *want, SecretKind kind, bool bound)
{
	GPtrArray *domains = g_ptr_array_new();
	const PlanOauth *oauth = &want->credential.oauth;
	if (kind == SECRET_KEY) {
		LIST_EACH(inject, want->credential.inject)
			add_domain(domains, want, inject->domain, bound);
	} else if (oauth->declared) {
		add_domain(domains, want, oauth->token_host, bound);
		for (const char *const *host = oauth->resource_hosts; *host; host++)
			add_domain(domains, want, *host, bound);
	}
	return domains;
}

const Secret *want_secret(const Want *want)
{
	const Secret *const choices[] = { want->key, want->tokens };
	for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
		g_autoptr(GPtrArray) bound =
			choices[i] ? want_domains(want, choices[i]->kind, true) : NULL;
		if (bound && bound->len > 0)
			return choices[i];
	}
	return NULL;
}
