#include "core/gateway/gateway.h"

#include "core/gateway/proxy.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/settings.h"

struct Gateway {
	char *sandbox_id;
	EgressContext context;
	Proxy proxy;
};

Gateway *gateway_new(Loop *loop, const Sandbox *sandbox, GError **error)
{
	g_autoptr(Gateway) gateway = g_new0(Gateway, 1);
	gateway->sandbox_id = g_strdup(sandbox->id);
	EgressContext *context = &gateway->context;
	context->loop = loop;
	context->sandbox_name = g_strdup(sandbox->name);
	gateway->proxy.context = context;

	context->policy = policy_load(sandbox, error);
	if (context->policy)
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
	proxy_clear(&gateway->proxy);
	g_clear_pointer(&gateway->proxy.authority, authority_free);
	g_clear_pointer(&gateway->context.log, log_writer_free);
	g_clear_pointer(&gateway->context.resolver, resolver_free);
	g_clear_pointer(&gateway->context.policy, policy_free);
	g_free(gateway->context.sandbox_name);
	g_free(gateway->sandbox_id);
	g_free(gateway);
}

void gateway_accept(Gateway *gateway, Stream *stream, const GatewayClient *client, Buffer *received)
{
	proxy_accept(&gateway->proxy, stream, received);
}

void gateway_set_phase(Gateway *gateway, PolicyPhase phase)
{
	gateway->context.phase = phase;
	proxy_enforce(&gateway->proxy);
}

bool gateway_reload(Gateway *gateway, GError **error)
{
	g_clear_pointer(&gateway->context.policy, policy_free);
	g_autoptr(Sandbox) sandbox = sandbox_load(gateway->sandbox_id, error);
	if (sandbox)
		gateway->context.policy = policy_load(sandbox, error);
	proxy_enforce(&gateway->proxy);
	return gateway->context.policy != NULL;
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
