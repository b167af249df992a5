#include "core/gateway/detour.h"

#include <string.h>

#include "core/sandbox/settings.h"

#define DIRECT "direct"

enum {
	MAX_SOCKS_TEXT = 255,
};

struct Detours {
	Detour *plain;
	Detour *other;
	GArray *exceptions; /* HostPatterns */
};

static const struct {
	const char *name;
	uint16_t port;
	bool socks;
	bool secure;
} schemes[] = {
	{ "http", 80 },
	{ "https", 443, .secure = true },
	{ "socks5", 1080, .socks = true },
	{ "socks5h", 1080, .socks = true },
};

Detour *detour_ref(Detour *detour)
{
	return g_rc_box_acquire(detour);
}

static void detour_clear(void *data)
{
	Detour *detour = data;
	g_free(detour->problem);
	g_free(detour->user);
	g_free(detour->password);
	g_free(detour->basic);
}

void detour_unref(Detour *detour)
{
	g_rc_box_release_full(detour, detour_clear);
}

static bool read_credentials(Detour *detour, GUri *uri)
{
	if (!g_uri_get_user(uri))
		return true;
	detour->user = g_strdup(g_uri_get_user(uri));
	detour->password = g_strdup(g_uri_get_password(uri) ? g_uri_get_password(uri) : "");
	g_autofree char *pair = g_strconcat(detour->user, ":", detour->password, NULL);
	detour->basic = g_base64_encode((const guchar *)pair, strlen(pair));
	return !detour->socks || (strlen(detour->user) <= MAX_SOCKS_TEXT &&
				  strlen(detour->password) <= MAX_SOCKS_TEXT);
}

static bool read_url(Detour *detour, const char *text)
{
	g_autofree char *url = g_strconcat(strstr(text, "://") ? "" : "http://", text, NULL);
	g_autoptr(GUri) uri = g_uri_parse(g_strstrip(url), G_URI_FLAGS_HAS_PASSWORD, NULL);
	for (size_t i = 0; uri && g_uri_get_host(uri) && i < G_N_ELEMENTS(schemes); i++) {
		if (!g_str_equal(g_uri_get_scheme(uri), schemes[i].name))
			continue;
		detour->socks = schemes[i].socks;
		detour->secure = schemes[i].secure;
		char host[HOST_TEXT_SIZE];
		const int port = g_uri_get_port(uri);
		host_join(g_uri_get_host(uri), port < 0 ? schemes[i].port : (uint16_t)port, host);
		return host_parse(&detour->host, host, strlen(host), 0) &&
		       read_credentials(detour, uri);
	}
	return false;
}

/* NULL for a @text that asks for no proxy. */
static Detour *detour_new(const char *text, const char *source)
{
	if (!*text || g_str_equal(text, DIRECT))
		return NULL;
	Detour *detour = g_rc_box_new0(Detour);
	if (!read_url(detour, text))
		detour->problem = g_strdup_printf(
			"%s on the host is not an http, https or socks5 URL", source);
	return detour;
}

bool detour_check(const char *text, GError **error)
{
	Detour *detour = detour_new(text, "");
	const bool sound = !detour || !detour->problem;
	g_clear_pointer(&detour, detour_unref);
	return sound ||
	       error_set(error, ERROR_INVALID,
			 _("expected an http://, https:// or socks5:// URL, or \"direct\""));
}

/* The first of the NULL-terminated @names that is set, or the last. */
static const char *first_set(const char *const *names)
{
	while (names[1] && !(g_getenv(*names) && *g_getenv(*names)))
		names++;
	return *names;
}

static Detour *choose(const char *setting, const char *lower, const char *upper)
{
	if (*setting)
		return detour_new(setting, "the setting " SETTING_PROXY);
	const char *name =
		first_set((const char *[]){ lower, upper, "all_proxy", "ALL_PROXY", NULL });
	return g_getenv(name) ? detour_new(g_getenv(name), name) : NULL;
}

/* Like other programs, this skips an entry that it cannot read. */
static void read_exceptions(GArray *exceptions, const char *list)
{
	g_auto(GStrv) entries = g_strsplit_set(list, ", \t", -1);
	for (char **entry = entries; *entry; entry++) {
		const char *name = *entry + (g_str_has_prefix(*entry, "*.") ? 2 : **entry == '.');
		HostPattern pattern;
		if (host_pattern_parse(&pattern, name, NULL))
			g_array_append_val(exceptions, pattern);
	}
}

static Detours *load(const char *proxy_key, const char *no_proxy_key, GError **error)
{
	g_autofree char *proxy = settings_get_either(proxy_key, SETTING_PROXY, error);
	g_autofree char *no_proxy =
		proxy ? settings_get_either(no_proxy_key, SETTING_NO_PROXY, error) : NULL;
	if (!no_proxy)
		return NULL;
	const char *variable = first_set((const char *[]){ "no_proxy", "NO_PROXY", NULL });
	const char *exceptions = *no_proxy ? no_proxy : g_getenv(variable);
	Detours *detours = g_new(Detours, 1);
	*detours = (Detours){ choose(proxy, "http_proxy", "HTTP_PROXY"),
			      choose(proxy, "https_proxy", "HTTPS_PROXY"),
			      g_array_new(FALSE, FALSE, sizeof(HostPattern)) };
	read_exceptions(detours->exceptions, exceptions ? exceptions : "");
	return detours;
}

Detours *detours_load(GError **error)
{
	return load(SETTING_PROXY_SANDBOX, SETTING_NO_PROXY_SANDBOX, error);
}

Detours *detours_load_own(GError **error)
{
	return load(SETTING_PROXY_OWN, SETTING_NO_PROXY_OWN, error);
}

void detours_free(Detours *detours)
{
	g_clear_pointer(&detours->plain, detour_unref);
	g_clear_pointer(&detours->other, detour_unref);
	g_array_unref(detours->exceptions);
	g_free(detours);
}

static bool is_within(const char *name, const char *domain)
{
	if (!g_str_has_suffix(name, domain))
		return false;
	const size_t extra = strlen(name) - strlen(domain);
	return extra == 0 || name[extra - 1] == '.';
}

static bool is_excepted(const HostPattern *pattern, const Host *host)
{
	if (pattern->port && pattern->port != host->port)
		return false;
	if (pattern->kind != PATTERN_RANGE)
		return pattern->kind == PATTERN_ALL ||
		       (!host->is_address && is_within(host->name, pattern->name));
	const Address masked = address_mask(&host->address, pattern->bits);
	return host->is_address && address_equal(&masked, &pattern->address);
}

/* Through a proxy these would lead to that proxy's machine, which the user did not open. */
static bool is_this_machine(const Host *host)
{
	return host->is_address
		       ? g_str_has_prefix(host->name, "127.") || g_str_equal(host->name, "::1")
		       : is_within(host->name, HOST_LOCALHOST);
}

Detour *detours_pick(const Detours *detours, const Host *host, bool plain_http)
{
	Detour *detour = plain_http ? detours->plain : detours->other;
	if (!detour || is_this_machine(host))
		return NULL;
	for (guint i = 0; i < detours->exceptions->len; i++)
		if (is_excepted(&g_array_index(detours->exceptions, HostPattern, i), host))
			return NULL;
	return detour;
}
