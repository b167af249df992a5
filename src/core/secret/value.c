#include "core/secret/value.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/bom.h"
#include "base/files.h"
#include "base/process.h"
#include "core/secret/vault.h"

#define ONE_PASSWORD "op://"

char *value_clean(const char *text, GError **error)
{
	text += bom_length(text);
	g_autofree char *value = g_strstrip(g_strdup(text));
	const char *end = value;
	while (g_ascii_isprint(*end))
		end++;

	if (!*value)
		error_set(error, ERROR_INVALID, _("the secret is empty"));
	else if (*end == '\n' || *end == '\r')
		error_set(error, ERROR_INVALID,
			  _("the secret has several lines, and a header takes one"));
	else if (*end)
		error_set(error, ERROR_INVALID,
			  _("character %d of the secret is not printable ASCII, as a header needs"),
			  (int)(end - value) + 1);
	else if (end - value > SECRET_MAX_SIZE)
		error_set(error, ERROR_INVALID, _("the secret is longer than %d bytes"),
			  SECRET_MAX_SIZE);
	else
		return g_steal_pointer(&value);
	return NULL;
}

bool value_check_source(SecretSource source, const char *text, GError **error)
{
	if (!*text || !g_utf8_validate(text, -1, NULL))
		return error_set(error, ERROR_INVALID,
				 _("the command or reference is empty, or is not UTF-8"));
	return source == SECRET_FROM_COMMAND || g_str_has_prefix(text, ONE_PASSWORD) ||
	       g_regex_match_simple("^arn:[^:]+:secretsmanager:[^:]+:", text, 0, 0) ||
	       error_set(
		       error, ERROR_INVALID,
		       _("a reference is op://VAULT/ITEM/FIELD or an AWS Secrets Manager ARN; for "
			 "anything else, use --command"));
}

static char **make_argv(SecretSource source, const char *text)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	if (source == SECRET_FROM_COMMAND) {
		g_strv_builder_add_many(argv, "sh", "-c", text, NULL);
	} else if (g_str_has_prefix(text, ONE_PASSWORD)) {
		g_strv_builder_add_many(argv, "op", "read", text, NULL);
	} else {
		g_auto(GStrv) parts = g_strsplit(text, ":", -1);
		g_strv_builder_add_many(argv, "aws", "secretsmanager", "get-secret-value",
					"--region", parts[3], "--secret-id", text, "--query",
					"SecretString", "--output", "text", NULL);
	}
	return g_strv_builder_end(argv);
}

char *value_run(SecretSource source, const char *text, bool show_error, Job *job, GError **error)
{
	/* The current directory may be a workspace, whose files a guest has written. */
	g_autofree char *directory = g_dir_make_tmp("kitbox-secret-XXXXXX", error);
	if (!directory)
		return NULL;
	g_auto(GStrv) argv = make_argv(source, text);
	auto_fd int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	const ProcessSpec spec = { .argv = (const char *const *)argv,
				   .directory = directory,
				   .fds = &(const ProcessFd){ nowhere, STDERR_FILENO },
				   .fd_count = show_error ? 0 : 1 };
	g_autofree char *output = NULL;
	GError *failure = NULL;
	const bool ran = process_run(&spec, job, &output, &failure);
	files_remove_tree(directory, NULL);
	if (ran)
		return value_clean(output, error);
	g_propagate_prefixed_error(error, failure, _("the secret's command: "));
	return NULL;
}

char *value_fetch(const Secret *secret, Job *job, GError **error)
{
	g_autofree char *text = vault_get(secret, error);
	if (!text)
		return NULL;
	if (secret->source == SECRET_FROM_VALUE)
		return value_clean(text, error);
	return value_check_source(secret->source, text, error)
		       ? value_run(secret->source, text, false, job, error)
		       : NULL;
}
