#include "core/image/mirror.h"

#include <string.h>

#include "base/files.h"
#include "base/process.h"

#define SUITE "trixie"
#define SOURCE "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s " SUITE "%s main"

enum {
	MAX_MIRROR_LIST = 1 << 20,
};

void mirror_free(Mirror *mirror)
{
	g_free(mirror->archive);
	g_free(mirror->security);
	g_free(mirror);
}

/* @text as Mirror keeps a URI, or NULL if a guest could not use it. */
static char *web_uri(const char *text)
{
	g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
	if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || strpbrk(text, " \t\r\n") ||
	    !g_strv_contains((const char *[]){ "http", "https", NULL }, g_uri_get_scheme(uri)))
		return NULL;

	char *plain = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY |
							   G_URI_HIDE_FRAGMENT);
	while (g_str_has_suffix(plain, "/"))
		plain[strlen(plain) - 1] = '\0';
	return plain;
}

/* The same for the URI of an apt source, which in Debian's cloud images names a list of them. */
static char *source_uri(const char *source)
{
	static const char list_scheme[] = "mirror+file:";
	if (!g_str_has_prefix(source, list_scheme))
		return web_uri(source);

	g_autofree char *path = g_canonicalize_filename(source + strlen(list_scheme), "/");
	g_autofree char *list = files_read(path, MAX_MIRROR_LIST, NULL, NULL);
	g_auto(GStrv) lines = g_strsplit(list ? list : "", "\n", -1);
	char *uri = NULL;
	for (char **line = lines; *line && !uri; line++)
		uri = web_uri(g_strdelimit(*line, " \t\r", '\0'));
	return uri;
}

static bool same_server(const char *one, const char *other)
{
	g_autoptr(GUri) a = g_uri_parse(one, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
	g_autoptr(GUri) b = g_uri_parse(other, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
	return a && b && g_ascii_strcasecmp(g_uri_get_host(a), g_uri_get_host(b)) == 0 &&
	       g_uri_get_port(a) == g_uri_get_port(b);
}

/* Fills @mirror from those of apt's sources that @selector, an argument of apt-get, leaves. */
static void ask_apt(Mirror *mirror, const char *selector)
{
	const char *argv[] = { "apt-get", "indextargets",	  "--format=$(RELEASE) $(REPO_URI)",
			       selector,  "Identifier: Packages", "Component: main",
			       NULL };
	g_autofree char *output = NULL;
	if (!process_run(&(ProcessSpec){ .argv = argv }, NULL, &output, NULL))
		return;

	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 2);
		g_autofree char *uri = g_strv_length(words) == 2 ? source_uri(words[1]) : NULL;
		if (!uri)
			continue;
		if (!mirror->archive && !strchr(words[0], '-'))
			mirror->archive = g_steal_pointer(&uri);
		else if (!mirror->security && g_str_has_suffix(words[0], "-security"))
			mirror->security = g_steal_pointer(&uri);
	}
	/* A guest may reach one server, and its packages must match the sources that it has. */
	if (mirror->security &&
	    !(mirror->archive && same_server(mirror->archive, mirror->security)))
		g_clear_pointer(&mirror->security, g_free);
}

static bool host_is_debian(void)
{
	g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);
	return g_strcmp0(id, "debian") == 0;
}

Mirror *mirror_load(GError **error)
{
	g_autoptr(Mirror) mirror = g_new0(Mirror, 1);
	const char *chosen = g_getenv("KITBOX_MIRROR");

	if (chosen && *chosen) {
		mirror->archive = web_uri(chosen);
		if (mirror->archive)
			return g_steal_pointer(&mirror);
		error_set(error, ERROR_INVALID, _("KITBOX_MIRROR is not an http or https URI"));
		return NULL;
	}

	ask_apt(mirror, "Origin: Debian");
	/* Before its first update apt knows no origins. Signatures still keep strangers out. */
	if (!mirror->archive && host_is_debian())
		ask_apt(mirror, "--no-release-info");
	if (mirror->archive)
		return g_steal_pointer(&mirror);
	error_set(error, ERROR_NOT_FOUND,
		  _("apt's sources name no Debian mirror\nSet KITBOX_MIRROR to the URI of one."));
	return NULL;
}

static char *format_sources(const Mirror *mirror)
{
	GString *sources = g_string_new(NULL);
	g_string_append_printf(sources, SOURCE, mirror->archive, "");
	if (mirror->security)
		g_string_append_printf(sources, "\n" SOURCE, mirror->security, "-security");
	return g_string_free(sources, FALSE);
}

static bool export_settings(char ***environment, const char *variable, const char *const *argv,
			    GError **error)
{
	g_autofree char *settings = NULL;
	if (!process_run(&(ProcessSpec){ .argv = argv }, NULL, &settings, error))
		return false;
	*environment = g_environ_setenv(*environment, variable, settings, TRUE);
	return true;
}

bool mirror_export(const Mirror *mirror, char ***environment, GError **error)
{
	static const char *const trust[] = {
		"apt-config", "dump", "Acquire::Check-Date", "Acquire::Check-Valid-Until", NULL,
	};
	static const char *const access[] = {
		"apt-config",	      "dump",
		"Acquire::http",      "Acquire::https",
		"Acquire::Retries",   "Acquire::ForceIPv4",
		"Acquire::ForceIPv6", NULL,
	};
	g_autofree char *sources = format_sources(mirror);
	*environment = g_environ_setenv(*environment, "APT_SOURCES", sources, TRUE);
	return export_settings(environment, "APT_TRUST", trust, error) &&
	       export_settings(environment, "APT_ACCESS", access, error);
}
