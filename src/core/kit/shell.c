/* The built-in workload is an ordinary descriptor, so nothing after this file treats it apart. */
#include <string.h>

#include "base/yaml.h"
#include "core/kit/kit.h"

static const char head[] = "# syntax=docker/sandbox-kit:3\n"
			   "schemaVersion: \"3\"\n"
			   "kind: workload\n"
			   "displayName: Shell\n"
			   "description: Debian with bash, curl and git\n";

#define POLICY                                                                                     \
	"capabilities:\n"                                                                          \
	"  - type: com.docker.sandbox/network-policy@1\n"                                          \
	"    description: The package mirror that the image was made from\n"                       \
	"    config:\n"                                                                            \
	"      install:\n"                                                                         \
	"        allow: [%s]\n"                                                                    \
	"      runtime:\n"                                                                         \
	"        allow: [%s]\n"

/* The quoted "host:port" of an http or https URI, or NULL. */
static char *mirror_rule(const char *mirror_uri)
{
	g_autoptr(GUri) uri = mirror_uri ? g_uri_parse(mirror_uri, G_URI_FLAGS_NONE, NULL) : NULL;
	const char *host = uri ? g_uri_get_host(uri) : NULL;

	if (!host || !*host)
		return NULL;
	const bool secure = g_str_equal(g_uri_get_scheme(uri), "https");
	if (!secure && !g_str_equal(g_uri_get_scheme(uri), "http"))
		return NULL;

	const int usual_port = secure ? 443 : 80;
	const int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : usual_port;
	g_autofree char *rule =
		g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
	return yaml_quote(rule);
}

Kit *kit_shell(const char *mirror_uri, GError **error)
{
	g_autofree char *rule = mirror_rule(mirror_uri);
	g_autofree char *text = rule ? g_strdup_printf("%s" POLICY, head, rule, rule) : NULL;
	const KitSource source = {
		.reference = KIT_SHELL,
		.handle = KIT_SHELL,
		.file = KIT_SHELL ".yaml",
		.text = text ? text : head,
		.entrypoint = (const char *const[]){ "bash", "-l", NULL },
		.builtin = true,
		.provides =
			(const char *const[]){ "deb/apt", "deb/bash", "deb/ca-certificates",
					       "deb/curl", "deb/git", "deb/jq", "deb/sudo", NULL },
	};
	return kit_decode(&source, NULL, error);
}
