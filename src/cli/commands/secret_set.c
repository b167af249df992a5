/* kitbox secret set, set-custom and import */
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "cli/commands/secret.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/secret/bindings.h"
#include "core/secret/login.h"
#include "core/secret/registries.h"
#include "core/secret/services.h"

static const Option source_options[] = {
	{ "command", 0, "COMMAND", N_("Get the value from this shell command when it is needed") },
	{ "ref", 0, "REFERENCE", N_("Get it from op://... or an AWS Secrets Manager ARN") },
	{ "refresh", 0, "DURATION|on-demand", N_("Reuse such a value for this long, such as 10m") },
	{ "no-verify", 0, NULL, N_("Do not try the command or reference now") },
	{ "show-error", 0, NULL, N_("If it fails, show what it wrote to stderr") },
	{ "force", 'f', NULL, N_("Replace a stored secret without asking") },
	{ 0 },
};

static const Option service_options[] = {
	{ "token", 't', "VALUE" },
	{ "oauth", 0, NULL, N_("Log in with a browser") },
	{ "authorize-url", 0, "URL", N_("For --oauth: where to log in, unless the provider says") },
	{ "token-url", 0, "URL", N_("For --oauth: the token endpoint, unless a kit names it") },
	{ "client-id", 0, "ID", N_("For --oauth: the application to log in as") },
	{ "scope", 0, "SCOPES", N_("For --oauth: what to ask for") },
	{ "redirect-url", 0, "URL",
	  N_("For --oauth: the loopback address that it is registered with") },
	{ 0 },
};

static const Option registry_options[] = {
	{ "registry", 0, "HOST", N_("Store a login for pulls from this registry, and pushes") },
	{ "username", 0, "NAME", N_("For --registry: the user") },
	{ "password-stdin" },
	{ "all-sandboxes", 0, NULL, N_("For --registry: let every sandbox use it too") },
	{ "registry-auth-endpoint", 0, "URL",
	  N_("For --registry: its token service, if on another host") },
	{ 0 },
};

/* The login that Codex itself uses. */
static const OauthLogin openai_login = {
	.authorize_url = "https://auth.openai.com/oauth/authorize",
	.token_url = "https://auth.openai.com/oauth/token",
	.client_id = "app_EMoamEEZ73f0CkXaXp7hrann",
	.scope = "openid profile email offline_access",
	.redirect_url = "http://localhost:1455/auth/callback",
};

static const Option custom_options[] = {
	{ "host", 0, "PATTERN", N_("A host that the secret may go to"), true },
	{ "env", 0, "NAME", N_("The variable that holds its placeholder") },
	{ "placeholder", 0, "TEXT", N_("That placeholder; {rand} in it is filled in") },
	{ "value", 0, "VALUE" },
	{ "value-stdin" },
	{ 0 },
};

static const Option import_options[] = {
	{ "all", 0, NULL, N_("Import each one that is set, without asking") },
	{ "force", 'f', NULL, N_("Also replace stored secrets") },
	{ "dry-run", 0, NULL, N_("Only say what would be imported") },
	{ 0 },
};

/* Reads stdin to its end, or for @one_line to a newline. */
static char *read_input(Job *job, bool one_line, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char chunk[4096];
	for (ssize_t count = 1; count > 0 && text->len <= 2 * (size_t)SECRET_MAX_SIZE &&
				!(one_line && strchr(text->str, '\n'));) {
		if (!job_wait_readable(job, STDIN_FILENO, -1, error))
			return NULL;
		if ((count = read(STDIN_FILENO, chunk, sizeof chunk)) < 0) {
			error_set_errno(error, _("cannot read the secret"));
			return NULL;
		}
		g_string_append_len(text, chunk, count);
	}
	if (strlen(text->str) == text->len)
		return g_strdup(text->str);
	error_set(error, ERROR_INVALID,
		  _("the secret has NUL bytes; if its file is UTF-16, save it as UTF-8"));
	return NULL;
}

static char *ask_value(const Call *call, const char *name, GError **error)
{
	Job *job = progress_job(call);
	struct termios before;
	if (tcgetattr(STDIN_FILENO, &before) < 0)
		return read_input(job, false, error);
	if (call_has(call, "no-input")) {
		error_set(error, ERROR_INVALID, _("with --no-input, give the secret on stdin"));
		return NULL;
	}
	struct termios hidden = before;
	hidden.c_lflag &= ~(tcflag_t)ECHO;
	tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
	fprintf(stderr, _("Secret for %s (not shown): "), name);
	char *text = read_input(job, true, error);
	/* The rest of a paste must not reach the shell. */
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &before);
	fputc('\n', stderr);
	return text;
}

static bool read_refresh(const Call *call, int64_t *seconds, GError **error)
{
	const char *text = call_value(call, "refresh");
	return !text || secret_parse_refresh(text, seconds) ||
	       error_set(error, ERROR_INVALID,
			 _("--refresh is on-demand, or a time such as 90s, 10m or 1h30m"));
}

static bool is_stored(const char *sandbox, SecretKind kind, const char *name)
{
	g_autoptr(GPtrArray) secrets = secrets_list(sandbox, NULL);
	for (guint i = 0; !sandbox && secrets && i < secrets->len; i++)
		if (((Secret *)secrets->pdata[i])->sandbox)
			g_ptr_array_set_size(secrets, (int)i);
	const Secret *secret = secrets ? secrets_pick(secrets, kind, name) : NULL;
	return secret && !secret->sandbox == !sandbox;
}

/* Takes @secret, which may be NULL. */
static bool report_stored(Secret *taken)
{
	g_autoptr(Secret) secret = taken;
	if (!secret)
		return false;
	output_line(secret->vault == VAULT_KEYRING
			    ? _("Stored %s for %s, in the keyring")
			    : _("Stored %s for %s, in a file that only you can read"),
		    secret->name, secret_describe_users(secret));
	if (secret->sandbox && !secret->sandbox_id)
		output_note(_("No sandbox is called %s yet; the next of that name gets it."),
			    secret->sandbox);
	if (secret->kind == SECRET_REGISTRY)
		return true;
	if (secret->placeholder) {
		output_line(_("New sessions have %s=%s"), secret->name, secret->placeholder);
		return true;
	}
	g_autoptr(GPtrArray) bindings = bindings_list(secret->name, NULL);
	if (bindings && bindings->len == 0)
		output_note(_("It goes nowhere until you bind it. Creating a sandbox with a kit "
			      "that needs it asks, "
			      "or run: kitbox secret bind %s DOMAIN"),
			    secret->name);
	return true;
}

/* @given is the value from the command line, or NULL. */
static bool store(const Call *call, SecretDraft *draft, const char *given, GError **error)
{
	const char *command = call_value(call, "command");
	const char *reference = call_value(call, "ref");
	if ((given != NULL) + (command != NULL) + (reference != NULL) > 1)
		return error_set(error, ERROR_INVALID, _("give the value in one way only"));
	if (!command && !reference && call_has(call, "refresh"))
		return error_set(error, ERROR_INVALID, _("--refresh goes with --command or --ref"));
	if (!read_refresh(call, &draft->refresh, error) || !secrets_check(draft, error))
		return false;
	Job *job = progress_job(call);
	if (progress_can_ask(call) && !call_has(call, "force") &&
	    is_stored(draft->sandbox, draft->kind, draft->name) &&
	    !job_confirm(job, _("Replace the stored secret %s?"), draft->name))
		return error_set(error, ERROR_FAILED, _("the stored secret stays"));

	if (given)
		output_warning(_("other programs and your shell's history can see a command line; "
				 "prefer the prompt or stdin"));
	draft->source = command	    ? SECRET_FROM_COMMAND
			: reference ? SECRET_FROM_REFERENCE
				    : SECRET_FROM_VALUE;
	const char *text = command ? command : reference ? reference : given;
	g_autofree char *typed = text ? NULL : ask_value(call, draft->name, error);
	draft->text = text ? text : typed;
	draft->unverified = call_has(call, "no-verify");
	draft->show_error = call_has(call, "show-error");
	return draft->text && report_stored(secrets_set(draft, job, error));
}

static const char *value_or(const Call *call, const char *name, const char *usual)
{
	return call_has(call, name) ? call_value(call, name) : usual;
}

static bool log_in(const Call *call, const char *sandbox, const char *service, GError **error)
{
	const bool known = g_str_equal(service, "openai") && !call_has(call, "client-id");
	const OauthLogin usual = known ? openai_login : (OauthLogin){ 0 };
	const OauthLogin login = {
		.sandbox = sandbox,
		.service = service,
		.authorize_url = value_or(call, "authorize-url", usual.authorize_url),
		.token_url = value_or(call, "token-url", usual.token_url),
		.client_id = value_or(call, "client-id", usual.client_id),
		.scope = value_or(call, "scope", usual.scope),
		.redirect_url = value_or(call, "redirect-url", usual.redirect_url),
	};
	if (call_has(call, "token") || call_has(call, "command") || call_has(call, "ref"))
		return error_set(error, ERROR_INVALID, _("give the value in one way only"));
	if (!login.client_id)
		return error_set(
			error, ERROR_INVALID,
			_("--oauth needs --client-id. Or log in with the agent "
			  "inside its sandbox: the gateway keeps those tokens on the host"));
	return report_stored(oauth_login(&login, progress_job(call), error));
}

static bool store_registry(const Call *call, GError **error)
{
	const char *host = call_value(call, "registry");
	if (call->arg_count > 0 || call_has(call, "command") || call_has(call, "ref") ||
	    call_has(call, "oauth"))
		return error_set(error, ERROR_INVALID,
				 _("--registry takes --username, and the password at the prompt or "
				   "on stdin"));
	/* With --registry, -g is the old spelling of --all-sandboxes. */
	const RegistryDraft draft = { host, call_value(call, "username"),
				      call_value(call, "sandbox"),
				      call_has(call, "all-sandboxes") || call_has(call, "global"),
				      call_value(call, "registry-auth-endpoint") };
	if (draft.sandbox && draft.all_sandboxes)
		return error_set(error, ERROR_INVALID,
				 _("give --sandbox or --all-sandboxes, not both"));
	if (call_has(call, "global"))
		output_warning(_("-g is an old spelling of --all-sandboxes: every sandbox can use "
				 "this login"));
	if (!registries_check(&draft, error))
		return false;
	g_autofree char *password = call_has(call, "token") ? g_strdup(call_value(call, "token"))
							    : ask_value(call, host, error);
	return password &&
	       report_stored(registries_set(&draft, password, progress_job(call), error));
}

static char *ask_service(const Call *call, GError **error)
{
	guint64 count = 0;
	for (; services_builtin[count].name; count++)
		output_note("%3u) %s", (unsigned)count + 1, services_builtin[count].name);
	g_autofree char *answer = progress_ask(call, _("Service (a number, or any name): "), error);
	guint64 number = 0;
	return answer && g_ascii_string_to_unsigned(answer, 10, 1, count, &number, NULL)
		       ? g_strdup(services_builtin[number - 1].name)
		       : g_steal_pointer(&answer);
}

static bool run_set(Call *call, GError **error)
{
	if (call_has(call, "registry"))
		return store_registry(call, error);
	if (call_has(call, "registry-auth-endpoint") || call_has(call, "all-sandboxes"))
		return error_set(
			error, ERROR_INVALID,
			_("--all-sandboxes and --registry-auth-endpoint go with --registry"));
	if (call->arg_count == 0 && !progress_can_ask(call))
		return error_set(error, ERROR_INVALID,
				 _("name a service, such as openai, or give --registry"));
	const char *sandbox = NULL;
	const char *service = NULL;
	if (!secret_read_new_scope(call, &sandbox, &service, error))
		return false;
	g_autofree char *chosen = service ? NULL : ask_service(call, error);
	if (!service && !(service = chosen))
		return false;
	if (call_has(call, "oauth"))
		return log_in(call, sandbox, service, error);
	SecretDraft draft = { sandbox, SECRET_KEY, service, .refresh = SECRET_DEFAULT_REFRESH };
	return store(call, &draft, call_value(call, "token"), error);
}

static bool run_set_custom(Call *call, GError **error)
{
	const char *sandbox = NULL;
	if (!secret_read_new_scope(call, &sandbox, NULL, error))
		return false;
	if (!call_has(call, "env"))
		return error_set(error, ERROR_INVALID, _("name the variable, with --env NAME"));
	g_auto(GStrv) hosts = call_list(call, "host");
	SecretDraft draft = { sandbox, SECRET_CUSTOM, call_value(call, "env"),
			      .hosts = (const char *const *)hosts,
			      .placeholder = call_value(call, "placeholder") };
	return store(call, &draft, call_value(call, "value"), error);
}

static const char *find_variable(const Service *service)
{
	for (const char *const *name = service->variables; *name; name++) {
		const char *value = g_getenv(*name);
		if (value && *value && !strstr(value, SERVICE_SENTINEL) &&
		    g_strcmp0(value, service->sentinel) != 0)
			return *name;
	}
	return NULL;
}

static bool import(const Call *call, const char *sandbox, const Service *service,
		   const char *variable, GError **error)
{
	const bool agreed = call->arg_count > 0 || call_has(call, "all") || call_has(call, "yes");
	if (!call_has(call, "force") && is_stored(sandbox, SECRET_KEY, service->name)) {
		output_line(_("Kept the stored %s; --force replaces it with %s"), service->name,
			    variable);
		return true;
	}
	if (call_has(call, "dry-run")) {
		output_line(_("Would import %s from %s"), service->name, variable);
		return true;
	}
	if (!agreed && !progress_can_ask(call))
		return error_set(error, ERROR_INVALID, _("name a service, or give --all"));
	Job *job = progress_job(call);
	if (!agreed && !job_confirm(job, _("Import %s from %s?"), service->name, variable))
		return job_check(job, error);
	const SecretDraft draft = { sandbox, SECRET_KEY, service->name,
				    .text = g_getenv(variable) };
	if (report_stored(secrets_set(&draft, job, error)))
		return true;
	g_prefix_error(error, "%s: ", variable);
	return false;
}

static bool run_import(Call *call, GError **error)
{
	const char *sandbox = NULL;
	const char *name = NULL;
	if (!secret_read_scope(call, &sandbox, &name, error))
		return false;
	const Service *only = name ? service_find(name) : NULL;
	if (name && !only)
		return error_set(error, ERROR_NOT_FOUND,
				 _("only built-in services can be imported; \"kitbox secret bind\" "
				   "lists them"));
	if (only && !find_variable(only))
		return error_set(error, ERROR_NOT_FOUND, _("%s is not set"), only->variables[0]);

	bool any = false;
	for (const Service *service = services_builtin; service->name; service++) {
		const char *variable = !only || service == only ? find_variable(service) : NULL;
		any |= variable != NULL;
		if (variable && !import(call, sandbox, service, variable, error))
			return false;
	}
	if (!any)
		output_line("%s", _("No variable of a built-in service is set."));
	return true;
}

const Command secret_set_commands[] = {
	{
		.name = "set",
		.operands = "[SERVICE]",
		.summary = N_("Store a service's key, or log in to it"),
		.details = N_("The value is asked for, or read from stdin. Sandboxes get a "
			      "stand-in, and the "
			      "gateway adds the real one to requests for the service's domains."),
		.max_args = 2,
		.options = { secret_scope_options, source_options, service_options,
			     registry_options },
		.run = run_set,
	},
	{
		.name = "set-custom",
		.summary = N_("Store a secret that stands behind a placeholder"),
		.details = N_("The value is asked for, or read from stdin. Sandboxes get a "
			      "placeholder in the "
			      "variable, and the gateway replaces it in the headers of requests to "
			      "those hosts."),
		.max_args = 1,
		.options = { custom_options, secret_scope_options, source_options },
		.run = run_set_custom,
	},
	{
		.name = "import",
		.operands = "[SERVICE]",
		.summary = N_("Store keys from variables such as OPENAI_API_KEY"),
		.max_args = 1,
		.options = { import_options, secret_scope_options },
		.run = run_import,
	},
	{ 0 },
};
