#include "core/source/reference.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "core/image/mixins.h"
#include "core/sandbox/settings.h"
#include "core/source/directory.h"
#include "core/source/fileset.h"

#define AGENTS_REPOSITORY "docker.io/sbx/"

static const char *const agents[] = { "claude", "codex",	"copilot", "cursor",
				      "devin",	"docker-agent", "droid",   "gemini",
				      "kiro",	"opencode",	KIT_SHELL, NULL };

void reference_free(Reference *reference)
{
	g_clear_pointer(&reference->name, oci_name_free);
	g_free(reference->path);
	g_free(reference->url);
	g_free(reference->ref);
	g_free(reference->source);
	g_free(reference->shortcut);
	g_free(reference);
}

char *reference_redact(const char *text)
{
	const char *scheme = strstr(text, "://");
	const char *at =
		scheme ? g_strrstr_len(scheme, (gssize)strcspn(scheme + 3, "/") + 3, "@") : NULL;
	const char *colon = at ? memchr(scheme + 1, ':', at - scheme - 1) : NULL;

	return colon ? g_strdup_printf("%.*s:***%s", (int)(colon - text), text, at)
		     : g_strdup(text);
}

static bool has_control(const char *text)
{
	while (*text && !g_ascii_iscntrl(*text))
		text++;
	return *text;
}

static bool parse_fragment(Reference *reference, const char *fragment, GError **error)
{
	g_auto(GStrv) pairs = g_strsplit(fragment ? fragment : "", "&", -1);
	g_autofree char *dir = NULL;

	for (char **pair = pairs; *pair; pair++) {
		char **slot = g_str_has_prefix(*pair, "ref=")	? &reference->ref
			      : g_str_has_prefix(*pair, "dir=") ? &dir
								: NULL;
		if (!**pair)
			continue;
		if (!slot || *slot)
			return error_set(error, ERROR_INVALID,
					 _("unexpected \"%s\"; after \"#\" write ref=REF&dir=DIR"),
					 *pair);
		*slot = g_uri_unescape_string(strchr(*pair, '=') + 1, NULL);
		if (!*slot || has_control(*slot))
			return error_set(error, ERROR_INVALID, _("\"%s\" is not URL-encoded text"),
					 *pair);
	}
	if (reference->ref && (strchr("-+", *reference->ref) || strpbrk(reference->ref, " :*")))
		return error_set(error, ERROR_INVALID, _("\"%s\" is not a branch, tag or commit"),
				 reference->ref);
	reference->path = fileset_clean_path(dir ? dir : "", error);
	return reference->path != NULL;
}

/* "host/path" with no ".git", if the path is one that every server reads the same way. */
static char *git_source(GUri *url, GError **error)
{
	const char *name = g_uri_get_host(url);
	g_autofree char *bare = g_strdup_printf(strchr(name, ':') ? "[%s]" : "%s", name);
	g_autofree char *authority = g_uri_get_port(url) < 0
					     ? g_strdup(bare)
					     : g_strdup_printf("%s:%d", bare, g_uri_get_port(url));
	g_autofree char *host = oci_host_parse(authority, error);
	g_autofree char *path = g_strdup(g_uri_get_path(url));
	if (!host)
		return NULL;

	if (g_str_has_suffix(path, "/"))
		path[strlen(path) - 1] = '\0';
	if (g_str_has_suffix(path, ".git"))
		path[strlen(path) - strlen(".git")] = '\0';
	g_autofree char *clean = *path ? fileset_clean_path(path + 1, NULL) : NULL;
	if (clean && *clean && g_str_equal(clean, path + 1) && !strchr(path, '%'))
		return g_strconcat(host, path, NULL);
	error_set(
		error, ERROR_INVALID,
		_("expected a repository's path, with no empty, \".\", \"..\" or %%-encoded part"));
	return NULL;
}

static bool parse_git(Reference *reference, const char *text, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text + strlen("git+"), "#", 2);
	g_autoptr(GUri) url = g_uri_parse(parts[0], G_URI_FLAGS_ENCODED, NULL);
	const char *user = url ? g_uri_get_userinfo(url) : NULL;

	if (user && strchr(user, ':'))
		return error_set(error, ERROR_INVALID,
				 _("a reference is recorded and shown, so it cannot hold a "
				   "password; give that to a git credential helper"));
	/* git gets the text as it is, so nothing may be in it that two parsers could differ on. */
	if (!url || !g_uri_get_host(url) || strpbrk(parts[0], "%?\\") ||
	    strchr(parts[0], '@') != strrchr(parts[0], '@') || (user && *user == '-'))
		return error_set(error, ERROR_INVALID,
				 _("expected git+https://HOST/PATH or git+ssh://USER@HOST/PATH, "
				   "with \"/\" after the host and no %%-encoding"));
	reference->kind = REFERENCE_GIT;
	reference->url = g_strdup(parts[0]);
	reference->source = git_source(url, error);
	return reference->source && parse_fragment(reference, parts[1], error);
}

static bool parse_oci(Reference *reference, const char *text, GError **error)
{
	reference->kind = REFERENCE_OCI;
	reference->name = oci_name_parse(text, error);
	if (reference->name)
		reference->source =
			g_strconcat(reference->name->host, "/", reference->name->repository, NULL);
	return reference->name != NULL;
}

static bool is_zip(const char *path, const struct stat *status)
{
	char magic[4] = "";
	auto_fd int fd = S_ISREG(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	return fd >= 0 && (g_str_has_suffix(path, ".zip") ||
			   (read(fd, magic, sizeof magic) > 0 && !memcmp(magic, "PK\3\4", 4)));
}

static bool is_explicit_path(const char *text)
{
	return *text == '/' || *text == '.';
}

static bool is_word(const char *text)
{
	return !is_explicit_path(text) && !strchr(text, '/');
}

static bool refuse_word(const char *word, bool exists, GError **error)
{
	const char *nearest = text_nearest(word, agents);
	g_autofree char *names = text_list(agents, G_N_ELEMENTS(agents));

	if (exists)
		return error_set(error, ERROR_NOT_FOUND,
				 _("no agent has that name; for the local kit, write ./%s"), word);
	if (nearest)
		return error_set(error, ERROR_NOT_FOUND,
				 _("there is no such directory or agent; did you mean \"%s\"?"),
				 nearest);
	return error_set(error, ERROR_NOT_FOUND,
			 _("there is no such directory or agent; the agents are: %s"), names);
}

static char *path_from(const char *base, const char *text)
{
	return base && *text != '/' ? g_build_filename(base, text, NULL) : g_strdup(text);
}

static bool parse_form(Reference *reference, const char *text, ReferenceRole role, const char *base,
		       GError **error)
{
	if (g_str_has_prefix(text, "git+https://") || g_str_has_prefix(text, "git+ssh://"))
		return parse_git(reference, text, error);
	if (g_str_has_prefix(text, "oci://"))
		return parse_oci(reference, text, error);

	g_autofree char *path = path_from(base, text);
	struct stat status;
	const bool exists = *text && stat(path, &status) == 0;
	if (exists && (is_explicit_path(text) || role != REFERENCE_AS_WORKLOAD)) {
		reference->kind = is_zip(path, &status) ? REFERENCE_ZIP : REFERENCE_DIRECTORY;
		reference->path = g_steal_pointer(&path);
		return true;
	}
	if (is_explicit_path(text) || (!exists && g_str_has_suffix(text, ".zip")))
		return error_set(error, ERROR_NOT_FOUND, "%s", g_strerror(errno));
	if (strstr(text, "://") || (strchr(text, '@') && strchr(text, '@') < strchr(text, '/')))
		return error_set(error, ERROR_INVALID,
				 _("a URL is a kit only as git+https://HOST/PATH, "
				   "git+ssh://USER@HOST/PATH or oci://HOST/REPOSITORY"));
	return is_word(text) ? refuse_word(text, exists, error) : parse_oci(reference, text, error);
}

/* Sets *@target to what the word @name stands for, or to NULL. */
static bool expand_name(const char *name, char **target, bool *is_builtin, GError **error)
{
	g_autoptr(json_t) shortcuts = settings_get(SETTING_SHORTCUTS, NULL, error);

	*target = g_strdup(json_get_string(shortcuts, name));
	*is_builtin = !*target && g_strv_contains(agents, name);
	if (*is_builtin && !g_str_equal(name, KIT_SHELL))
		*target = g_strconcat(AGENTS_REPOSITORY, name, ":latest", NULL);
	return shortcuts != NULL;
}

static const char *unalias(const char *name)
{
	return g_str_equal(name, "cagent") ? "docker-agent" : name;
}

bool reference_is_name(const char *text)
{
	g_autofree char *target = NULL;
	bool is_builtin = false;
	return is_word(text) && expand_name(unalias(text), &target, &is_builtin, NULL) &&
	       (target || is_builtin);
}

char **reference_names(void)
{
	g_autoptr(json_t) shortcuts = settings_get(SETTING_SHORTCUTS, NULL, NULL);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	const char *name = NULL;
	json_t *target = NULL;
	g_strv_builder_addv(names, (const char **)agents);
	json_object_foreach(shortcuts, name, target)
		if (!g_strv_contains(agents, name))
			g_strv_builder_add(names, name);
	return g_strv_builder_end(names);
}

/* Many projects have a folder called docker or python, so only a kit there takes the name. */
static bool is_builtin_mixin(const char *text, ReferenceRole role, const char *path)
{
	if (!mixins_find(text) || reference_is_name(text))
		return false;
	g_autofree char *local =
		role == REFERENCE_AS_WORKLOAD ? NULL : directory_find_descriptor(path, NULL);
	return !local;
}

Reference *reference_parse(const char *text, ReferenceRole role, const char *base, GError **error)
{
	g_autoptr(Reference) reference = g_new0(Reference, 1);
	g_autofree char *path = path_from(base, text);
	g_autofree char *target = NULL;
	const bool local_wins = role == REFERENCE_AS_KIT && !g_str_equal(text, KIT_SHELL) &&
				access(path, F_OK) == 0;

	if (is_builtin_mixin(text, role, path))
		return g_steal_pointer(&reference);
	if (is_word(text) && !local_wins &&
	    !expand_name(unalias(text), &target, &reference->is_builtin, error))
		return NULL;
	if (target)
		reference->shortcut = g_strdup(unalias(text));
	else if (reference->is_builtin)
		return g_steal_pointer(&reference);
	return parse_form(reference, target ? target : text, target ? REFERENCE_AS_WORKLOAD : role,
			  base, error)
		       ? g_steal_pointer(&reference)
		       : NULL;
}

char *reference_handle(const Reference *reference)
{
	if (reference->shortcut)
		return g_strdup(reference->shortcut);
	return g_path_get_basename(reference->path && *reference->path ? reference->path
								       : reference->source);
}

bool reference_check_shortcuts(const json_t *value, GError **error)
{
	const char *name = NULL;
	json_t *target = NULL;

	if (!json_is_object(value))
		return error_set(error, ERROR_INVALID, _("expected a JSON object, such as %s"),
				 "{\"claude\": \"acme/claude:2\"}");
	json_object_foreach((json_t *)value, name, target) {
		const char *text = json_string_value(target);
		g_autoptr(Reference) reference = g_new0(Reference, 1);
		if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-_")])
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" is not a name of lower-case letters, digits, "
					   "\"-\" and \"_\""),
					 name);
		if (!text || *text == '.' || is_word(text))
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" must lead to a remote kit or an absolute path"),
					 name);
		if (*text != '/' &&
		    !parse_form(reference, text, REFERENCE_AS_WORKLOAD, NULL, error))
			return false;
	}
	return true;
}
