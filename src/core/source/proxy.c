#include "core/source/proxy.h"

#include <string.h>

#include "core/gateway/detour.h"

uint16_t url_port(GUri *url)
{
	const int port = g_uri_get_port(url);
	return port >= 0 ? (uint16_t)port : g_str_equal(g_uri_get_scheme(url), "https") ? 443 : 80;
}

static char *format(const Detour *detour, GError **error)
{
	if (detour->problem) {
		error_set(error, ERROR_INVALID, "%s", detour->problem);
		return NULL;
	}
	const char *scheme = detour->socks ? "socks5h" : detour->secure ? "https" : "http";
	char place[HOST_TEXT_SIZE];
	host_format(&detour->host, place);
	if (!detour->user)
		return g_strdup_printf("%s://%s", scheme, place);
	g_autofree char *user = g_uri_escape_string(detour->user, NULL, FALSE);
	g_autofree char *password = g_uri_escape_string(detour->password, NULL, FALSE);
	return g_strdup_printf("%s://%s:%s@%s", scheme, user, password, place);
}

char *proxy_for(GUri *url, GError **error)
{
	char text[HOST_TEXT_SIZE];
	Host host;
	host_join(g_uri_get_host(url), url_port(url), text);
	if (!host_parse(&host, text, strlen(text), 0)) {
		error_set(error, ERROR_INVALID, _("%s is not a host's name or address"), text);
		return NULL;
	}
	Detours *detours = detours_load_own(error);
	if (!detours)
		return NULL;
	const Detour *detour =
		detours_pick(detours, &host, g_str_equal(g_uri_get_scheme(url), "http"));
	char *proxy = detour ? format(detour, error) : g_strdup("");
	detours_free(detours);
	return proxy;
}
