/* The git program talks to the remote, with the user's credentials and SSH configuration. */
#include <openssl/x509.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "core/sandbox/settings.h"
#include "core/source/git_commit.h"
#include "core/source/proxy.h"
#include "core/source/unpack.h"

#define SECTION "git"
#define FETCHED "refs/kitbox/fetched"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define CA_LIMIT ((size_t)16 << 20)
#define ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum {
	COMMIT_LENGTH = 40,
	SHORT_COMMIT_LENGTH = 7,
};

typedef struct {
	const Reference *reference;
	const char *repository;
	char **environment;
	Job *job;
	unsigned limit; /* of one fetch, in MiB */
} Remote;

static bool is_hex(const char *text, size_t least)
{
	const size_t length = text ? strspn(text, HEX_DIGITS) : 0;
	return text && length >= least && length <= COMMIT_LENGTH && !text[length];
}

/* git takes one file of authorities, so the extra ones are joined to those that it would use. */
static bool trust_extra_ca(char ***environment, const char *scratch, GError **error)
{
	g_autofree char *extra_path = settings_get_string(SETTING_EXTRA_CA_FILE, error);
	if (!extra_path || !*extra_path)
		return extra_path != NULL;

	const char *chosen = g_getenv("GIT_SSL_CAINFO");
	g_autofree char *usual =
		files_read(chosen ? chosen : X509_get_default_cert_file(), CA_LIMIT, NULL, NULL);
	g_autofree char *extra = files_read(extra_path, CA_LIMIT, NULL, error);
	g_autofree char *both = g_strconcat(extra, "\n", usual, NULL);
	g_autofree char *path = g_build_filename(scratch, "authorities.pem", NULL);
	*environment = g_environ_setenv(*environment, "GIT_SSL_CAINFO", path, TRUE);
	return extra && files_create(path, both, error);
}

/* In the environment, since the proxy's URL may hold a password. */
static bool set_proxy(char ***environment, const Reference *reference, GError **error)
{
	static const char *const names[] = { "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy",
					     "NO_PROXY" };
	if (!g_str_has_prefix(reference->url, "https://"))
		return true;
	g_autoptr(GUri) url = g_uri_parse(reference->url, G_URI_FLAGS_ENCODED, error);
	g_autofree char *proxy = url ? proxy_for(url, error) : NULL;
	if (!proxy)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		*environment = g_environ_unsetenv(*environment, names[i]);
	*environment = g_environ_setenv(*environment, "https_proxy", proxy, TRUE);
	return true;
}

static char **make_environment(void)
{
	/* These are set when a git hook runs kitbox, and would lead into that repository. */
	static const char *const dropped[] = { "GIT_WORK_TREE",	       "GIT_INDEX_FILE",
					       "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR",
					       "GIT_NAMESPACE",	       "GIT_DEFAULT_HASH",
					       "GIT_QUARANTINE_PATH" };
	char **environment = g_get_environ();

	for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
		environment = g_environ_unsetenv(environment, dropped[i]);
	environment = g_environ_setenv(environment, "GIT_ALLOW_PROTOCOL", "https:ssh", TRUE);
	environment = g_environ_setenv(environment, "GIT_TERMINAL_PROMPT", "0", TRUE);
	environment = g_environ_setenv(environment, "GIT_HTTP_LOW_SPEED_LIMIT", "1", FALSE);
	environment = g_environ_setenv(environment, "GIT_HTTP_LOW_SPEED_TIME", "60", FALSE);
	return g_environ_setenv(environment, "LC_ALL", "C", TRUE);
}

static bool says_unreachable(const char *message)
{
	static const char *const signs[] = { "Could not resolve", "Failed to connect",
					     "Couldn't connect",  "Connection refused",
					     "timed out",	  "Network is unreachable",
					     "No route to host",  "returned error: 5" };

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		if (strstr(message, signs[i]))
			return true;
	}
	return false;
}

static bool run(const Remote *remote, const char *const *words, char **output, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add_many(builder, "git", "--git-dir", remote->repository, "-c",
				"maintenance.auto=false", "-c", "core.hooksPath=/dev/null", NULL);
	/* A fetch is then one file, whose size the kernel can limit. */
	g_strv_builder_add_many(builder, "-c", "fetch.unpackLimit=1", NULL);
	g_strv_builder_addv(builder, (const char **)words);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	const ProcessSpec spec = { (const char *const *)argv,
				   (const char *const *)remote->environment,
				   .file_size_limit = (uint64_t)remote->limit << 20 };
	g_autoptr(GError) problem = NULL;

	if (process_run(&spec, remote->job, output, &problem))
		return true;
	if (strstr(problem->message, "File too large"))
		return error_set(
			error, ERROR_INVALID,
			_("fetching the repository passed the limit of %u MiB; the setting "
			  "%s raises it"),
			remote->limit, SETTING_GIT_FETCH_LIMIT);
	if (says_unreachable(problem->message))
		problem->code = ERROR_UNREACHABLE;
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

/* Maps the full name of each branch and tag, and HEAD, to its commit. */
static GHashTable *list_refs(const Remote *remote, GError **error)
{
	g_autofree char *output = NULL;
	const char *const *words =
		remote->reference->ref ? ARGS("ls-remote", "--", remote->reference->url)
				       : ARGS("ls-remote", "--", remote->reference->url, "HEAD");
	if (!run(remote, words, &output, error))
		return NULL;

	GHashTable *refs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (strspn(*line, HEX_DIGITS) != COMMIT_LENGTH || (*line)[COMMIT_LENGTH] != '\t')
			continue;
		/* The line "NAME^{}" follows a tag's own, and gives its commit. */
		const char *name = *line + COMMIT_LENGTH + 1;
		g_hash_table_insert(refs, g_strndup(name, strcspn(name, "^")),
				    g_strndup(*line, COMMIT_LENGTH));
	}
	return refs;
}

static bool refuse_ref(const char *ref, GHashTable *refs, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, refs);
	for (void *name; g_hash_table_iter_next(&iter, &name, NULL);) {
		if (g_str_has_prefix(name, "refs/heads/") || g_str_has_prefix(name, "refs/tags/"))
			g_ptr_array_add(names, strchr((char *)name + strlen("refs/"), '/') + 1);
	}
	g_ptr_array_sort(names, text_compare_pointed);
	g_autofree char *list = text_list((const char *const *)names->pdata, GIT_LISTED_LIMIT);
	if (!*list)
		return error_set(error, ERROR_NOT_FOUND,
				 _("the repository has no default branch; name one with #ref="));
	return error_set(error, ERROR_NOT_FOUND,
			 _("the repository has no \"%s\"; its branches and tags are: %s"), ref,
			 list);
}

/* Sets *@name to the full name that @ref means, or to NULL. */
static bool choose_ref(const char *ref, GHashTable *refs, char **name, GError **error)
{
	g_autofree char *tag = g_strconcat("refs/tags/", ref, NULL);
	g_autofree char *branch = g_strconcat("refs/heads/", ref, NULL);
	const char *tagged = g_hash_table_lookup(refs, tag);
	const char *head = g_hash_table_lookup(refs, branch);

	if (tagged && head && !g_str_equal(tagged, head))
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" is both a tag and a branch; write %s or %s"), ref, tag,
				 branch);
	if (g_hash_table_contains(refs, ref))
		*name = g_strdup(ref);
	else if (tagged || head)
		*name = g_strdup(tagged ? tag : branch);
	return true;
}

static bool is_cached(const char *commit, void *data)
{
	g_autofree char *path = cache_path(SECTION, commit);
	return is_hex(commit, COMMIT_LENGTH) && g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool fetch_one(const Remote *remote, const char *name, GError **error)
{
	g_autofree char *refspec = g_strconcat(name, ":" FETCHED, NULL);
	return run(remote,
		   ARGS("fetch", "--quiet", "--no-tags", "--depth=1", "--", remote->reference->url,
			refspec),
		   NULL, error);
}

/* Moves the repository into the cache, under the commit that @revision names, and returns that. */
static char *keep(const Remote *remote, const char *revision, GError **error)
{
	g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
	g_autofree char *commit = NULL;

	if (!run(remote, ARGS("rev-parse", "--verify", peeled), &commit, error))
		return NULL;
	g_autofree char *path = cache_path(SECTION, g_strstrip(commit));
	return cache_commit(remote->repository, path, error) ? g_steal_pointer(&commit) : NULL;
}

/* For a commit that is abbreviated, or that the server does not hand out by itself. */
static char *search_history(const Remote *remote, GHashTable *refs, GError **error)
{
	const char *ref = remote->reference->ref;

	/* Asking for a depth rules out dumb HTTP, whose many small files no limit would hold. */
	if (!run(remote,
		 ARGS("fetch", "--quiet", "--no-tags", "--depth=2147483647", "--",
		      remote->reference->url, "refs/heads/*:refs/kitbox/heads/*",
		      "refs/tags/*:refs/kitbox/tags/*"),
		 NULL, error))
		return NULL;
	char *commit = keep(remote, ref, NULL);
	if (!commit && job_check(remote->job, error))
		refuse_ref(ref, refs, error);
	return commit;
}

static char *fetch_from(const Remote *remote, GError **error)
{
	const char *ref = remote->reference->ref ? remote->reference->ref : "HEAD";
	const bool is_commit = is_hex(ref, COMMIT_LENGTH);
	g_autofree char *name = NULL;
	g_autoptr(GError) problem = NULL;

	if (is_commit && fetch_one(remote, ref, &problem))
		return keep(remote, ref, error);
	if (error_is(problem, ERROR_INVALID)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return NULL;
	}
	g_autoptr(GHashTable) refs = list_refs(remote, error);
	if (!refs || (!is_commit && !choose_ref(ref, refs, &name, error)))
		return NULL;
	if (name && is_cached(g_hash_table_lookup(refs, name), NULL))
		return g_strdup(g_hash_table_lookup(refs, name));
	if (name)
		return fetch_one(remote, name, error) ? keep(remote, FETCHED, error) : NULL;
	if (is_hex(ref, SHORT_COMMIT_LENGTH))
		return search_history(remote, refs, error);
	refuse_ref(ref, refs, error);
	return NULL;
}

static char *fetch(const char *known, void *data, Job *job, GError **error)
{
	g_autoptr(json_t) limit = settings_get(SETTING_GIT_FETCH_LIMIT, NULL, error);
	g_autoptr(Scratch) scratch = limit ? cache_scratch_new(error) : NULL;
	g_auto(GStrv) environment = make_environment();
	if (!scratch || !trust_extra_ca(&environment, scratch, error) ||
	    !set_proxy(&environment, data, error))
		return NULL;

	g_autofree char *repository = g_build_filename(scratch, "repository", NULL);
	const Remote remote = { data, repository, environment, job,
				(unsigned)MIN(json_integer_value(limit), G_MAXINT32) };
	return run(&remote, ARGS("init", "--quiet", "--bare", "--template="), NULL, error)
		       ? fetch_from(&remote, error)
		       : NULL;
}

char *unpack_git(const Reference *reference, PullPolicy pull, char **pin, Job *job, GError **error)
{
	const char *ref = reference->ref;
	g_autofree char *name = g_strconcat(reference->url, ref ? "#ref=" : NULL, ref, NULL);
	const CacheLookup lookup = { name, is_hex(ref, COMMIT_LENGTH), is_cached, fetch,
				     (void *)reference };

	*pin = cache_resolve(&lookup, pull, job, error);
	if (!*pin)
		return NULL;
	g_autofree char *folder =
		g_path_get_basename(*reference->path ? reference->path : reference->source);
	g_autofree char *key = g_strjoin(" ", "git", *pin, folder, "/", reference->path, NULL);
	char *stored = fileset_find_stored(key);
	g_autofree char *repository = cache_path(SECTION, *pin);
	g_autoptr(Fileset) tree =
		stored ? NULL : commit_read(repository, *pin, reference->path, job, error);
	return tree ? fileset_store(tree, key, folder, error) : stored;
}
