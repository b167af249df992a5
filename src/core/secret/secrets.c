/* Checking and setting what the user gives. records.c stores it. */
#include "core/secret/secrets.h"

#include <string.h>

#include "base/text.h"
#include "core/sandbox/request.h"
#include "core/secret/bindings.h"
#include "core/secret/records.h"
#include "core/secret/services.h"
#include "core/secret/value.h"

#define DEFAULT_PLACEHOLDER "sbx-cs-{rand}"

enum {
	RANDOM_LENGTH = 16,
};

static bool matches(const char *pattern, const char *text)
{
	return g_utf8_validate(text, -1, NULL) &&
	       g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

static char *fill_placeholder(const char *form)
{
	g_autofree char *seed = g_uuid_string_random();
	g_autofree char *random = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
	random[RANDOM_LENGTH] = '\0';
	GString *text = g_string_new(form);
	g_string_replace(text, "{rand}", random, 0);
	return g_string_free(text, FALSE);
}

/* No placeholder may be part of another that the same sandbox can have. */
static bool check_distinct(const Secret *secret, const GPtrArray *others, GError **error)
{
	for (guint i = 0; i < others->len; i++) {
		const Secret *other = others->pdata[i];
		if (other->placeholder && strcmp(other->name, secret->name) != 0 &&
		    (strstr(other->placeholder, secret->placeholder) ||
		     strstr(secret->placeholder, other->placeholder)))
			return error_set(error, ERROR_EXISTS,
					 _("that placeholder cannot be told from the one of %s"),
					 other->name);
	}
	return true;
}

static bool describe_custom(Secret *secret, const SecretDraft *draft, GError **error)
{
	if (!matches("^[A-Za-z_][A-Za-z0-9_]*$", draft->name))
		return error_set(error, ERROR_INVALID,
				 _("a variable's name is letters, digits and _, such as MY_TOKEN"));
	if (!draft->hosts || !*draft->hosts)
		return error_set(error, ERROR_INVALID, _("name a host that the secret may go to"));
	secret->hosts = bindings_spell(draft->hosts, error);
	g_autoptr(GPtrArray) others = secret->hosts ? secrets_list(draft->sandbox, error) : NULL;
	if (!others)
		return false;

	/* Running programs hold the old placeholder, so a new value keeps it. */
	const char *form = draft->placeholder;
	for (guint i = 0; !draft->placeholder && i < others->len; i++) {
		const Secret *other = others->pdata[i];
		if (other->placeholder && strcmp(other->name, secret->name) == 0 &&
		    (draft->sandbox || !other->sandbox))
			form = other->placeholder;
	}
	secret->placeholder = fill_placeholder(form ? form : DEFAULT_PLACEHOLDER);
	if (!matches("^[!-~]{8,512}$", secret->placeholder))
		return error_set(error, ERROR_INVALID,
				 _("a placeholder is 8 to 512 ASCII characters, with no spaces"));
	return check_distinct(secret, others, error);
}

Secret *secret_new_for(const char *sandbox, const Sandbox *record, SecretKind kind,
		       const char *name, GError **error)
{
	const bool awaited = sandbox && sandbox_check_name_free(sandbox, NULL);
	g_autoptr(Sandbox) named = NULL;
	if (awaited ? !request_check_name(sandbox, error)
		    : sandbox && !(named = sandbox_find(sandbox, error)))
		return NULL;
	Secret *secret = secret_new(named ? named : record, kind, name);
	if (awaited)
		secret->sandbox = g_strdup(sandbox);
	return secret;
}

static Secret *describe(const SecretDraft *draft, GError **error)
{
	g_autoptr(Secret) secret =
		secret_new_for(draft->sandbox, draft->record, draft->kind, draft->name, error);
	if (!secret)
		return NULL;
	secret->source = draft->source;
	secret->refresh = draft->refresh;
	if (draft->kind == SECRET_CUSTOM ? !describe_custom(secret, draft, error)
					 : !service_check_name(draft->name, error))
		return NULL;
	return g_steal_pointer(&secret);
}

bool secret_parse_refresh(const char *text, int64_t *seconds)
{
	double time = 0;
	const bool valid = g_str_equal(text, "on-demand") || text_parse_duration(text, &time, NULL);
	*seconds = (int64_t)time;
	return valid;
}

bool secrets_check(const SecretDraft *draft, GError **error)
{
	g_autoptr(Secret) secret = describe(draft, error);
	return secret != NULL;
}

static char *check_text(const SecretDraft *draft, Job *job, GError **error)
{
	if (draft->source == SECRET_FROM_VALUE)
		return value_clean(draft->text, error);
	g_autofree char *text = g_strstrip(g_strdup(draft->text));
	if (!value_check_source(draft->source, text, error))
		return NULL;
	g_autofree char *value =
		draft->unverified ? NULL
				  : value_run(draft->source, text, draft->show_error, job, error);
	return value || draft->unverified ? g_steal_pointer(&text) : NULL;
}

Secret *secrets_set(const SecretDraft *draft, Job *job, GError **error)
{
	g_autoptr(Secret) secret = describe(draft, error);
	g_autofree char *text = secret ? check_text(draft, job, error) : NULL;
	if (!text)
		return NULL;
	if (secret->placeholder && strstr(secret->placeholder, text)) {
		error_set(error, ERROR_INVALID, _("the placeholder must not hold the secret"));
		return NULL;
	}
	if (!secret_insert(secret, text, job, error) || !secret_publish(secret, error))
		return NULL;
	return g_steal_pointer(&secret);
}
