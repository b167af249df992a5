/* Keyless signatures, all through cosign. */
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "core/sandbox/settings.h"
#include "core/source/bundle.h"
#include "core/source/cache.h"

#define PROGRAM "cosign"

bool keyless_check_available(GError **error)
{
	g_autofree char *path = process_find(PROGRAM);
	return path || error_set(error, ERROR_UNSUPPORTED,
				 _("keyless signatures need the program cosign, which is not "
				   "installed; install it, or use a key with --key"));
}

static char *write_into(const char *directory, const char *name, GBytes *bytes, GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	return files_write(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
			   0600, error)
		       ? g_steal_pointer(&path)
		       : NULL;
}

static void add_option(GStrvBuilder *words, const char *name, const char *value)
{
	g_autofree char *word = g_strconcat("--", name, "=", value, NULL);
	if (value && *value)
		g_strv_builder_add(words, word);
}

/* Runs cosign's @command on @message, with the bundle at "bundle" in @scratch. */
static bool run(const char *command, GStrvBuilder *options, const char *scratch, GBytes *message,
		const Signer *signer, Job *job, GError **error)
{
	g_autofree char *root = settings_get_string(SETTING_TRUSTED_ROOT, error);
	g_autofree char *file = root ? write_into(scratch, "message", message, error) : NULL;
	if (!file || !keyless_check_available(error))
		return false;

	g_autofree char *bundle = g_build_filename(scratch, "bundle", NULL);
	g_auto(GStrv) own = g_strv_builder_end(options);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add_many(words, PROGRAM, command, "--new-bundle-format", NULL);
	g_strv_builder_addv(words, (const char **)own);
	add_option(words, "trusted-root", signer ? NULL : root);
	add_option(words, "bundle", bundle);
	g_strv_builder_add(words, file);
	g_auto(GStrv) argv = g_strv_builder_end(words);

	/* cosign reads any option from COSIGN_NAME, which could quietly weaken a check. */
	g_auto(GStrv) environment = g_get_environ();
	g_auto(GStrv) names = g_listenv();
	for (char **name = names; !signer && *name; name++) {
		if (g_str_has_prefix(*name, "COSIGN_"))
			environment = g_environ_unsetenv(environment, *name);
	}
	const int dialogue = signer ? signer->dialogue_fd : 0;
	const ProcessSpec spec = { (const char *const *)argv, (const char *const *)environment,
				   .fds = &(ProcessFd){ dialogue, STDERR_FILENO },
				   .fd_count = dialogue ? 1 : 0 };
	return process_run(&spec, job, NULL, error);
}

GBytes *keyless_sign(GBytes *message, const Signer *signer, Job *job, GError **error)
{
	auto_fd int hold = cache_hold(error);
	g_autoptr(Scratch) scratch = hold < 0 ? NULL : cache_scratch_new(error);
	if (!scratch)
		return NULL;

	/* A token goes by file, since anyone can read a command line. */
	auto_fd int token =
		signer->token ? files_in_memory(signer->token, strlen(signer->token), error) : -1;
	g_autofree char *token_path = g_strdup_printf("/proc/%d/fd/%d", getpid(), token);
	g_autoptr(GStrvBuilder) options = g_strv_builder_new();
	g_strv_builder_add(options, "--yes");
	add_option(options, "identity-token", signer->token ? token_path : signer->token_file);
	if (signer->skip_log)
		g_strv_builder_add_many(options, "--use-signing-config=false",
					"--tlog-upload=false", NULL);
	if ((signer->token && token < 0) ||
	    !run("sign-blob", options, scratch, message, signer, job, error))
		return NULL;

	g_autofree char *path = g_build_filename(scratch, "bundle", NULL);
	char *text = files_read(path, BUNDLE_SIZE_LIMIT, NULL, error);
	return text ? g_bytes_new_take(text, strlen(text)) : NULL;
}

bool keyless_verify(GBytes *message, GBytes *bundle, const json_t *signer, bool ignore_log,
		    Job *job, GError **error)
{
	g_autoptr(json_t) ignored = settings_get(SETTING_IGNORE_TLOG, NULL, error);
	auto_fd int hold = ignored ? cache_hold(error) : -1;
	g_autoptr(Scratch) scratch = hold < 0 ? NULL : cache_scratch_new(error);
	g_autofree char *path = scratch ? write_into(scratch, "bundle", bundle, error) : NULL;
	g_autoptr(GStrvBuilder) options = g_strv_builder_new();

	add_option(options, "certificate-identity", json_get_string(signer, "identity"));
	add_option(options, "certificate-identity-regexp",
		   json_get_string(signer, "identityRegexp"));
	add_option(options, "certificate-oidc-issuer", json_get_string(signer, "issuer"));
	add_option(options, "certificate-oidc-issuer-regexp",
		   json_get_string(signer, "issuerRegexp"));
	if (ignore_log || json_is_true(ignored))
		g_strv_builder_add_many(options, "--insecure-ignore-tlog",
					"--use-signed-timestamps", NULL);
	return path && run("verify-blob", options, scratch, message, NULL, job, error);
}
