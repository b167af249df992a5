/* kitbox secret ls, rm, bind, unbind and passthrough */
#include "cli/commands/secret.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/sandbox.h"
#include "core/secret/bindings.h"
#include "core/secret/review.h"
#include "core/secret/secrets.h"
#include "core/source/oci_name.h"

const Option secret_scope_options[] = {
	{ "sandbox", 0, "NAME", N_("For this sandbox only") },
	{ "global", 'g', NULL, N_("For all sandboxes") },
	{ 0 },
};

static const Option passthrough_options[] = {
	{ "sandbox", 0, "NAME", N_("The sandbox whose kit asks for them") },
	{ 0 },
};

static const Option filter_options[] = {
	{ "service", 0, "SERVICE", N_("Only this service's") },
	{ "env-name", 0, "NAME", N_("Only the custom secret in this variable") },
	{ "env", 0, "NAME", .means = "env-name" },
	{ "registry", 0, "HOST", N_("Only the login for this registry") },
	{ "host", 0, "PATTERN", N_("Only custom secrets for this host") },
	{ "placeholder", 0, "TEXT", N_("Only the custom secret behind this placeholder") },
	{ 0 },
};

static const Option remove_options[] = {
	{ "all", 0, NULL, N_("Every secret of the scope") },
	{ "all-sandboxes", 0, NULL, N_("In every scope") },
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

bool secret_read_scope(const Call *call, const char **sandbox, const char **name, GError **error)
{
	const bool leading = call->arg_count > (name ? 1 : 0);
	if (leading + call_has(call, "sandbox") + call_has(call, "global") > 1)
		return error_set(error, ERROR_INVALID, _("give one scope: --sandbox NAME, or -g"));
	*sandbox = leading ? call->args[0] : call_value(call, "sandbox");
	if (name)
		*name = call->args[leading];
	g_autoptr(Sandbox) record = leading ? sandbox_find(*sandbox, NULL) : NULL;
	/* The extra word may be the secret itself, so it is not quoted. */
	return !leading || record ||
	       error_set(error, ERROR_INVALID,
			 _("there is one word too many, or no such sandbox; a value is typed at "
			   "the prompt or given on stdin"));
}

bool secret_read_new_scope(const Call *call, const char **sandbox, const char **name,
			   GError **error)
{
	if (!secret_read_scope(call, sandbox, name, error))
		return false;
	if (call_has(call, "global"))
		output_warning(
			_("-g is an old spelling; a secret is global unless --sandbox is given"));
	else if (*sandbox && !call_has(call, "sandbox"))
		output_note(_("warning: a leading sandbox is an old spelling; use: --sandbox %s"),
			    *sandbox);
	return true;
}

static bool is_host_only(const Secret *secret)
{
	return secret->kind == SECRET_REGISTRY && !(secret->hosts && *secret->hosts);
}

const char *secret_describe_users(const Secret *secret)
{
	if (secret->sandbox)
		return secret->sandbox;
	return is_host_only(secret) ? _("this host only") : _("all sandboxes");
}

static bool passes(const char *wanted, const char *value)
{
	return !wanted || g_strcmp0(wanted, value) == 0;
}

/* @name is a service or a variable, or NULL for any. */
static bool is_wanted(const Call *call, const Secret *secret, const char *name)
{
	const bool custom = secret->kind == SECRET_CUSTOM;
	const char *host = call_value(call, "host");
	const char *typed = call_value(call, "registry");
	g_autofree char *registry = typed ? oci_host_parse(typed, NULL) : NULL;
	/* There, that flag names the login that was stored with it. */
	if (typed && call_has(call, "all-sandboxes") && (secret->sandbox || is_host_only(secret)))
		return false;
	return passes(name, secret->name) &&
	       passes(call_value(call, "service"), custom ? NULL : secret->name) &&
	       passes(call_value(call, "env-name"), custom ? secret->name : NULL) &&
	       passes(registry ? registry : typed,
		      secret->kind == SECRET_REGISTRY ? secret->name : NULL) &&
	       passes(call_value(call, "placeholder"), secret->placeholder) &&
	       (!host || g_strv_contains((const char *const *)secret->hosts, host));
}

typedef enum {
	SCOPE_ANY,
	SCOPE_GLOBAL,
	SCOPE_SANDBOX,
} Scope;

static GPtrArray *find_secrets(const Call *call, const char *sandbox, Scope scope, const char *name,
			       GError **error)
{
	GPtrArray *secrets = secrets_list(sandbox, error);
	for (guint i = secrets ? secrets->len : 0; i-- > 0;) {
		const Secret *secret = secrets->pdata[i];
		if (scope == (secret->sandbox ? SCOPE_GLOBAL : SCOPE_SANDBOX) ||
		    !is_wanted(call, secret, name))
			g_ptr_array_remove_index(secrets, i);
	}
	return secrets;
}

static void print_secrets(const GPtrArray *secrets)
{
	g_autoptr(Table) services = table_new(4);
	g_autoptr(Table) customs = table_new(5);
	table_add(services, _("SCOPE"), _("TYPE"), _("NAME"), _("SECRET"));
	table_add(customs, _("SCOPE"), _("TARGETS"), _("ENV"), _("PLACEHOLDER"), _("SECRET"));
	guint custom_count = 0;
	for (guint i = 0; i < secrets->len; i++) {
		const Secret *secret = secrets->pdata[i];
		const char *scope = secret->sandbox ? secret->sandbox : "(global)";
		g_autofree char *hosts = g_strjoinv(",", secret->hosts);
		g_autofree char *kept =
			g_strdup_printf("(%s, %s)", secret_source_names[secret->source],
					vault_names[secret->vault]);
		custom_count += secret->kind == SECRET_CUSTOM;
		if (secret->kind == SECRET_CUSTOM)
			table_add(customs, scope, hosts, secret->name, secret->placeholder, kept);
		else
			table_add(services, scope, secret_kind_names[secret->kind], secret->name,
				  kept);
	}
	if (custom_count < secrets->len)
		table_print(services, 0);
	if (custom_count > 0) {
		output_line("%s%s", custom_count < secrets->len ? "\n" : "", _("CUSTOM SECRETS"));
		table_print(customs, 0);
	}
}

static json_t *secrets_to_json(const GPtrArray *secrets, bool one_sandbox)
{
	json_t *document = json_pack("{s[] s[] s[] si}", "secrets", "custom_secrets",
				     "shadowed_services", "env_only_count", 0);
	for (guint i = 0; i < secrets->len; i++) {
		const Secret *secret = secrets->pdata[i];
		const bool custom = secret->kind == SECRET_CUSTOM;
		json_array_append_new(
			json_object_get(document, custom ? "custom_secrets" : "secrets"),
			secret_to_json(secret));
		if (one_sandbox && !custom &&
		    secrets_pick(secrets, secret->kind, secret->name) != secret)
			json_array_append_new(json_object_get(document, "shadowed_services"),
					      json_text(secret->name));
	}
	return document;
}

static bool run_list(Call *call, GError **error)
{
	const char *sandbox = call->args[0];
	if (!sandbox && !secret_read_scope(call, &sandbox, NULL, error))
		return false;
	const Scope scope = call_has(call, "global") ? SCOPE_GLOBAL : SCOPE_ANY;
	g_autoptr(GPtrArray) secrets = find_secrets(call, sandbox, scope, NULL, error);
	if (!secrets)
		return false;
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) document = secrets_to_json(secrets, sandbox != NULL);
		output_data(call, document);
	} else if (output_format(call) == OUTPUT_QUIET) {
		for (guint i = 0; i < secrets->len; i++)
			output_line("%s", ((const Secret *)secrets->pdata[i])->name);
	} else if (secrets->len > 0) {
		print_secrets(secrets);
	} else {
		output_line(_("No secrets found for scope \"%s\"."),
			    sandbox ? sandbox : "(global)");
	}
	return true;
}

static bool names_any(const Call *call)
{
	for (const Option *option = filter_options; option->name; option++)
		if (call_has(call, option->name))
			return true;
	return call->arg_count > 0 || call_has(call, "all");
}

static bool confirm_removal(const Call *call, const GPtrArray *secrets, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (guint i = 0; i < secrets->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       ((Secret *)secrets->pdata[i])->name);
	g_autofree char *question = g_strdup_printf(_("Remove %s?"), names->str);
	return progress_confirm_removal(call, question, error);
}

static bool run_remove(Call *call, GError **error)
{
	const char *sandbox = NULL;
	const char *name = NULL;
	if (!secret_read_new_scope(call, &sandbox, &name, error))
		return false;
	if (!names_any(call))
		return error_set(error, ERROR_INVALID,
				 _("name a service or a variable, or give --all"));
	const Scope scope = sandbox			      ? SCOPE_SANDBOX
			    : call_has(call, "all-sandboxes") ? SCOPE_ANY
							      : SCOPE_GLOBAL;
	g_autoptr(GPtrArray) secrets = find_secrets(call, sandbox, scope, name, error);
	if (secrets && secrets->len == 0)
		return error_set(
			error, ERROR_NOT_FOUND,
			_("no such secret in scope \"%s\"; \"kitbox secret ls\" lists them"),
			sandbox ? sandbox : "(global)");
	if (!secrets || !confirm_removal(call, secrets, error))
		return false;
	for (guint i = 0; i < secrets->len; i++) {
		const Secret *secret = secrets->pdata[i];
		if (!secrets_remove(secret, error))
			return false;
		output_line(_("Deleted %s for %s"), secret->name, secret_describe_users(secret));
	}
	return true;
}

static bool print_bindings(const Call *call, GError **error)
{
	g_autoptr(GPtrArray) bindings = bindings_list(call->args[0], error);
	if (!bindings)
		return false;
	g_autoptr(json_t) entries = json_array();
	g_autoptr(Table) table = table_new(3);
	table_add(table, _("SERVICE"), _("DOMAIN"), _("SOURCE"));
	for (guint i = 0; i < bindings->len; i++) {
		const Binding *binding = bindings->pdata[i];
		const char *source = binding->builtin ? "built-in" : "local";
		table_add(table, binding->service, binding->domain, source);
		json_array_append_new(entries,
				      json_pack("{ss ss ss}", "service", binding->service, "domain",
						binding->domain, "source", source));
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, entries);
	else if (bindings->len > 0)
		table_print(table, 0);
	else
		output_line(_("%s is bound to no domain."), call->args[0]);
	return true;
}

static bool run_bind(Call *call, GError **error)
{
	return (call->arg_count < 2 || bindings_add(call->args[0], call->args + 1, error)) &&
	       print_bindings(call, error);
}

static bool run_unbind(Call *call, GError **error)
{
	return bindings_remove(call->args[0], call->args + 1, error) && print_bindings(call, error);
}

static bool run_passthrough(Call *call, GError **error)
{
	const bool on = g_str_equal(call->args[0], "on");
	if ((!on && !g_str_equal(call->args[0], "off")) || !call_has(call, "sandbox"))
		return error_set(error, ERROR_INVALID,
				 _("give on or off, the service, and --sandbox NAME"));
	g_autoptr(Sandbox) record = sandbox_find(call_value(call, "sandbox"), error);
	if (!record || !secrets_set_passthrough(record, call->args[1], on, error))
		return false;
	output_line(on ? _("From its next %s login, %s gets the real tokens")
		       : _("From its next %s login, %s gets stand-ins; it keeps the tokens that it "
			   "has"),
		    call->args[1], record->name);
	return true;
}

const Command secret_store_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.operands = "[SANDBOX]",
		.summary = N_("List secrets, never their values"),
		.max_args = 1,
		.options = { secret_scope_options, filter_options, output_options,
			     output_quiet_options },
		.run = run_list,
	},
	{
		.name = "rm",
		.operands = "[SERVICE|VARIABLE]",
		.summary = N_("Remove secrets"),
		.max_args = 2,
		.options = { secret_scope_options, filter_options, remove_options },
		.run = run_remove,
	},
	{
		.name = "bind",
		.operands = "[SERVICE [DOMAIN...]]",
		.summary = N_("Let a service's secret go to domains, or list where it may go"),
		.details = N_("A kit gets a secret only at domains that both it and a binding "
			      "name. A binding "
			      "allows no connection: a rule must do that."),
		.max_args = ARGS_ANY,
		.options = { output_options },
		.run = run_bind,
	},
	{
		.name = "unbind",
		.operands = "SERVICE DOMAIN...",
		.summary = N_("Take a binding back"),
		.min_args = 2,
		.max_args = ARGS_ANY,
		.options = { output_options },
		.run = run_unbind,
	},
	{
		.name = "passthrough",
		.operands = "on|off SERVICE",
		.summary = N_("Let a guest have the real tokens of its own login"),
		.min_args = 2,
		.max_args = 2,
		.options = { passthrough_options },
		.run = run_passthrough,
	},
	{ 0 },
};

const Command secret_commands[] = {
	{ .name = "secret",
	  .summary = N_("Keep keys on the host, and have the gateway add them to requests") },
	{ 0 },
};
