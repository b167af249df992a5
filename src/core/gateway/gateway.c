#include "core/gateway/gateway.h"

#include "core/gateway/proxy.h"
#include "core/policy/check.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/settings.h"

struct Gateway {
	char *sandbox_id;
	EgressContext context;
	Proxy proxy;
};

/* With no policy, everything is blocked. */
static bool load_policy(EgressContext *context, const Sandbox *sandbox, GError **error)
{
	g_autoptr(json_t) stall = settings_get(SETTING_STALL_TIMEOUT, NULL, error);
	context->stall_seconds = (int)json_integer_value(stall);
	context->detours = stall ? detours_load(error) : NULL;
	if (context->detours)
		context->policy = policy_load(sandbox, error);
	return context->policy != NULL;
}

static void forget_policy(EgressContext *context)
{
	g_clear_pointer(&context->policy, policy_free);
	g_clear_pointer(&context->detours, detours_free);
	trust_clear(&context->trust);
}

Gateway *gateway_new(Loop *loop, const Sandbox *sandbox, GError **error)
{
	g_autoptr(Gateway) gateway = g_new0(Gateway, 1);
	gateway->sandbox_id = g_strdup(sandbox->id);
	EgressContext *context = &gateway->context;
	context->loop = loop;
	context->sandbox_name = g_strdup(sandbox->name);
	context->questions = ask_queue_new(loop, sandbox);
	gateway->proxy.context = context;

	if (load_policy(context, sandbox, error))
		context->credentials = credentials_new(loop, sandbox, error);
	if (context->credentials)
		context->resolver = resolver_new(loop, error);
	if (context->resolver)
		context->log =
			log_writer_new(sandbox->id, sandbox->directory, LOG_MAX_EVENTS, error);
	if (context->log)
		gateway->proxy.authority = authority_open(sandbox->directory, error);
	return gateway->proxy.authority ? g_steal_pointer(&gateway) : NULL;
}

void gateway_free(Gateway *gateway)
{
	EgressContext *context = &gateway->context;
	proxy_clear(&gateway->proxy);
	g_clear_pointer(&gateway->proxy.authority, authority_free);
	g_clear_pointer(&context->log, log_writer_free);
	g_clear_pointer(&context->resolver, resolver_free);
	g_clear_pointer(&context->credentials, credentials_free);
	ask_queue_free(context->questions);
	forget_policy(context);
	g_free(context->sandbox_name);
	g_free(gateway->sandbox_id);
	g_free(gateway);
}

void gateway_accept(Gateway *gateway, Stream *stream, const GatewayClient *client, Buffer *received)
{
	proxy_accept(&gateway->proxy, stream, client, received);
}

static void apply_change(Gateway *gateway)
{
	const EgressContext *context = &gateway->context;
	ask_queue_review(context->questions, context->policy, context->phase);
	proxy_enforce(&gateway->proxy);
}

void gateway_set_phase(Gateway *gateway, PolicyPhase phase)
{
	gateway->context.phase = phase;
	apply_change(gateway);
}

bool gateway_reload(Gateway *gateway, GError **error)
{
	EgressContext *context = &gateway->context;
	forget_policy(context);
	g_autoptr(Sandbox) sandbox = sandbox_load(gateway->sandbox_id, error);
	const bool loaded = sandbox && credentials_reload(context->credentials, sandbox, error) &&
			    load_policy(context, sandbox, error);
	apply_change(gateway);
	return loaded;
}

char *gateway_check(const Gateway *gateway, const char *question, GError **error)
{
	const EgressContext *context = &gateway->context;
	return policy_check_answer(question, context->policy, context->detours, context->resolver,
				   error);
}

const char *gateway_ca_pem(const Gateway *gateway)
{
	return authority_pem(gateway->proxy.authority);
}

char *gateway_extra_ca_pem(GError **error)
{
	g_autofree char *path = settings_get_string(SETTING_EXTRA_CA_FILE, error);
	if (!path)
		return NULL;
	char *pem = *path ? certificates_read(path, error) : g_strdup("");
	if (!pem)
		g_prefix_error(error, "%s: ", SETTING_EXTRA_CA_FILE);
	return pem;
}
