#include "core/source/login.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "core/secret/registries.h"
#include "core/source/oci_name.h"

#define HUB_SERVER "https://index.docker.io/v1/" /* what Docker files Docker Hub under */
#define FILE_LIMIT ((size_t)4 << 20)

static Login *login_new(const char *user, const char *secret)
{
	Login *login = g_new(Login, 1);
	*login = (Login){ g_strdup(user), g_strdup(secret) };
	return login;
}

void login_free(Login *login)
{
	g_free(login->user);
	g_free(login->secret);
	g_free(login);
}

static Login *ask_helper(const char *helper, const char *server, Job *job)
{
	g_autofree char *program = g_strconcat("docker-credential-", helper, NULL);
	g_autofree char *output = NULL;
	g_autoptr(GError) problem = NULL;
	auto_fd int input = files_in_memory(server, strlen(server), NULL);
	const ProcessSpec spec = { .argv = (const char *const[]){ program, "get", NULL },
				   .fds = &(ProcessFd){ input, STDIN_FILENO },
				   .fd_count = 1 };

	/* A helper says that it has no such login by failing. */
	if (!process_run(&spec, job, &output, &problem)) {
		if (error_is(problem, ERROR_NOT_FOUND))
			job_report(job, JOB_WARNING, "%s", problem->message);
		return NULL;
	}
	g_autoptr(json_t) answer = json_parse(output, NULL);
	const char *user = json_get_string(answer, "Username");
	const char *secret = json_get_string(answer, "Secret");
	if (!user || !secret || !*secret)
		return NULL;
	return login_new(g_str_equal(user, "<token>") ? NULL : user, secret);
}

static Login *read_entry(const json_t *entry)
{
	const char *token = json_get_string(entry, "identitytoken");
	const char *encoded = json_get_string(entry, "auth");
	const char *user = json_get_string(entry, "username");
	const char *password = json_get_string(entry, "password");

	if (token && *token)
		return login_new(NULL, token);
	if (!encoded)
		return user && password ? login_new(user, password) : NULL;
	size_t size = 0;
	g_autofree char *bytes = (char *)g_base64_decode(encoded, &size);
	g_autofree char *pair = g_strndup(bytes, size);
	g_auto(GStrv) parts = g_strsplit(pair ? pair : "", ":", 2);
	return g_strv_length(parts) == 2 ? login_new(parts[0], parts[1]) : NULL;
}

/* How closely a key of "auths" fits: 0 for not at all. podman's keys may go on into a path. */
static size_t fit(const char *key, const char *host, const char *repository)
{
	const char *scheme = strstr(key, "://");
	g_auto(GStrv) parts = g_strsplit(scheme ? scheme + 3 : key, "/", 2);
	g_autofree char *own = parts[0] ? oci_host_parse(parts[0], NULL) : NULL;

	if (g_strcmp0(own, host))
		return 0;
	if (scheme || !parts[1] || !*parts[1])
		return 1;
	const size_t length = strlen(parts[1]);
	return g_str_has_prefix(repository, parts[1]) && strchr("/", repository[length])
		       ? 1 + length
		       : 0;
}

static Login *find_entry(const json_t *config, const char *host, const char *repository)
{
	const json_t *best = NULL;
	size_t best_fit = 0;
	const char *key = NULL;
	json_t *entry = NULL;

	json_object_foreach(json_object_get(config, "auths"), key, entry) {
		const size_t own = fit(key, host, repository);
		if (own > best_fit) {
			best = entry;
			best_fit = own;
		}
	}
	return read_entry(best);
}

static Login *find_in_file(const char *path, const char *host, const char *repository, Job *job)
{
	if (access(path, F_OK) < 0)
		return NULL;
	/* The parser's own message would quote the file. */
	g_autoptr(json_t) config = json_read(path, FILE_LIMIT);
	if (!config) {
		job_report(job, JOB_WARNING,
			   _("%s cannot be read as JSON, so its logins are not used"), path);
		return NULL;
	}

	const char *server = g_str_equal(host, OCI_DEFAULT_HOST) ? HUB_SERVER : host;
	const json_t *helpers = json_object_get(config, "credHelpers");
	const char *const choices[] = { json_get_string(helpers, server),
					json_get_string(helpers, host),
					json_get_string(config, "credsStore") };
	const char *helper = NULL;
	for (size_t i = 0; !helper && i < G_N_ELEMENTS(choices); i++)
		helper = choices[i];
	Login *login = helper && *helper ? ask_helper(helper, server, job) : NULL;
	return login ? login : find_entry(config, host, repository);
}

static const char *variable(const char *name)
{
	const char *value = g_getenv(name);
	return value && *value ? value : NULL;
}

static GPtrArray *login_files(void)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	const char *chosen = variable("REGISTRY_AUTH_FILE");
	const char *runtime = variable("XDG_RUNTIME_DIR");
	const char *docker = variable("DOCKER_CONFIG");

	if (chosen) {
		g_ptr_array_add(paths, g_strdup(chosen));
	} else {
		g_ptr_array_add(
			paths, runtime ? g_build_filename(runtime, "containers/auth.json", NULL)
				       : g_strdup_printf("/run/containers/%u/auth.json", getuid()));
		g_ptr_array_add(paths, g_build_filename(g_get_user_config_dir(),
							"containers/auth.json", NULL));
	}
	g_ptr_array_add(paths,
			docker ? g_build_filename(docker, "config.json", NULL)
			       : g_build_filename(g_get_home_dir(), ".docker/config.json", NULL));
	return paths;
}

static GMutex lent_lock;
static GData *lent; /* Logins, by host */

void login_lend(const char *host, const char *user, const char *secret)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lent_lock);
	if (secret)
		g_datalist_set_data_full(&lent, host,
					 login_new(user ? user : REGISTRY_TOKEN_USER, secret),
					 (GDestroyNotify)login_free);
	else
		g_datalist_remove_data(&lent, host);
}

static Login *find_lent(const char *host)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lent_lock);
	const Login *login = g_datalist_get_data(&lent, host);
	return login ? login_new(login->user, login->secret) : NULL;
}

Login *login_find(const char *host, const char *repository, Job *job)
{
	g_autoptr(GPtrArray) paths = login_files();
	Login *login = find_lent(host);
	g_autofree char *user = NULL;
	g_autofree char *stored = login ? NULL : registries_get(host, &user, job);
	if (stored)
		login = login_new(user ? user : REGISTRY_TOKEN_USER, stored);

	for (unsigned i = 0; !login && i < paths->len; i++)
		login = find_in_file(paths->pdata[i], host, repository, job);
	return login;
}

/* Reads a token or a quoted string, and moves *@text past it. */
static char *take_value(const char **text)
{
	const char *next = *text;

	if (*next != '"') {
		*text += strcspn(next, ", \t");
		return g_strndup(next, *text - next);
	}
	GString *value = g_string_new(NULL);
	for (next++; *next && *next != '"'; next++) {
		next += *next == '\\' && next[1];
		g_string_append_c(value, *next);
	}
	*text = *next ? next + 1 : next;
	return g_string_free(value, FALSE);
}

GHashTable *login_parse_challenge(const char *header, const char *scheme)
{
	GHashTable *found = NULL;

	while (*(header += strspn(header, ", \t"))) {
		const size_t length = strcspn(header, "=, \t");
		g_autofree char *word = g_ascii_strdown(header, (gssize)length);
		header += length + strspn(header + length, " \t");
		if (*header == '=') {
			header += 1 + strspn(header + 1, " \t");
			g_autofree char *value = take_value(&header);
			if (found)
				g_hash_table_insert(found, g_steal_pointer(&word),
						    g_steal_pointer(&value));
		} else if (found) {
			break;
		} else if (g_str_equal(word, scheme)) {
			found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		}
	}
	return found;
}
