#include "core/kit/edit/entry.h"

static const char *const phases[] = { "runtime", "install", NULL };
static const char *const stages[] = { "install", "startup", NULL };

#define DESCRIPTION_FIELD                                                                          \
	{                                                                                          \
		ENTRY_DESCRIPTION, ENTRY_TEXT, "description", N_("Description"),                   \
			N_("What it is for"), "description", "description"                         \
	}

static const EntryField arg_fields[] = {
	{ ENTRY_KEY, ENTRY_TEXT, "name", N_("Name"), N_("What --kit-arg calls it"), "", "" },
	{ ENTRY_DEFAULT, ENTRY_TEXT, "default", N_("Default"),
	  N_("The value when none is given; without one, it is required"), "default", "default" },
	{ ENTRY_REQUIRED, ENTRY_SWITCH, "required", N_("Required"),
	  N_("Each sandbox must give a value; there is no default"), "required", "required" },
	{ ENTRY_CHOICES, ENTRY_LIST, "enum", N_("Choices"),
	  N_("The accepted values, with commas between"), "enum", "enum" },
	{ ENTRY_PATTERN, ENTRY_TEXT, "pattern", N_("Pattern"),
	  N_("A regular expression that the whole value must match"), "pattern", "pattern" },
	{ ENTRY_VARIABLE, ENTRY_TEXT, "env", N_("Variable"),
	  N_("An environment variable that gets the value"), "env" },
	DESCRIPTION_FIELD,
	{ 0 },
};

static const EntryField rule_fields[] = {
	{ ENTRY_KEY, ENTRY_LIST, "host", N_("Host"),
	  N_("Such as api.example.com:443 or *.example.com"), "", "" },
	{ ENTRY_PHASE, ENTRY_CHOICE, "phase", N_("Phase"),
	  N_("runtime, or install for what only install hooks need"), "", NULL, "runtime", phases },
	{ ENTRY_DENY, ENTRY_SWITCH, "deny", N_("Deny"), N_("Refuse it, whatever else allows it"),
	  "", "" },
	{ ENTRY_METHODS, ENTRY_LIST, "methods", N_("Methods"),
	  N_("Only these HTTP methods, such as GET,HEAD"), "" },
	{ ENTRY_PATHS, ENTRY_LIST, "paths", N_("Paths"), N_("Only these paths, such as /v1/**"),
	  "" },
	{ 0 },
};

static const EntryField hook_fields[] = {
	{ ENTRY_KEY, ENTRY_COMMAND, "command", N_("Command"), N_("Run by sh -c"), "command",
	  "command" },
	{ ENTRY_PHASE, ENTRY_CHOICE, "stage", N_("Stage"),
	  N_("install runs once, at create; startup runs at every start"), "", "", "install",
	  stages },
	{ ENTRY_USER, ENTRY_TEXT, "user", N_("User"),
	  N_("A name or uid; by default root at install and agent at startup"), "user", "user" },
	{ ENTRY_BACKGROUND, ENTRY_SWITCH, "background", N_("Background"),
	  N_("A startup hook that nothing waits for"), "background", "background" },
	{ ENTRY_VARIABLE, ENTRY_LIST, "env", N_("Variables"),
	  N_("The names of the variables that it may read"), "env" },
	DESCRIPTION_FIELD,
	{ 0 },
};

static const EntryField file_fields[] = {
	{ ENTRY_KEY, ENTRY_TEXT, "path", N_("Path"), N_("An absolute path in the sandbox"), "path",
	  "path" },
	{ ENTRY_MODE, ENTRY_TEXT, "mode", N_("Mode"), N_("Octal, such as 0644"), "mode", "mode" },
	{ ENTRY_KEEP, ENTRY_SWITCH, "keep", N_("Keep"), N_("Leave a file that is there already"),
	  "!overwrite", "onlyIfMissing" },
	DESCRIPTION_FIELD,
	{ ENTRY_CONTENT, ENTRY_LINES, "content", N_("Content"), N_("The file's text"), "content",
	  "content" },
	{ 0 },
};

/* A v3 credential has in its config what a v2 one has at its top. */
#define OAUTH_FIELD(id, type, name, label, help, path)                                             \
	{                                                                                          \
		id, type, "oauth-" name, label, help, "config.oauth." path, "oauth." path          \
	}

static const EntryField credential_fields[] = {
	{ ENTRY_KEY, ENTRY_TEXT, "service", N_("Service"),
	  N_("The secret's name in the store, such as github"), "config.service", "service" },
	{ ENTRY_PHASE, ENTRY_CHOICE, "phase", N_("Phase"), N_("runtime or install"), "config.phase",
	  NULL, "runtime", phases },
	{ ENTRY_VARIABLE, ENTRY_TEXT, "env", N_("Variable"),
	  N_("Holds a placeholder in the sandbox, never the secret"), "config.apiKey.name",
	  "apiKey.name" },
	{ ENTRY_DOMAIN, ENTRY_TEXT, "domain", N_("Domain"),
	  N_("Requests to this host get the secret; a rule allows it"),
	  "config.apiKey.inject.0.domain", "apiKey.inject.0.domain" },
	{ ENTRY_HEADER, ENTRY_TEXT, "header", N_("Header"), N_("The header that carries it"),
	  "config.apiKey.inject.0.header", "apiKey.inject.0.header", ENTRY_USUAL_HEADER },
	/* xgettext:no-c-format */
	{ ENTRY_FORMAT, ENTRY_TEXT, "value", N_("Value"),
	  N_("The header's value; %s is the secret"), "config.apiKey.inject.0.format",
	  "apiKey.inject.0.format", ENTRY_USUAL_FORMAT },
	{ ENTRY_OPTIONAL, ENTRY_SWITCH, "optional", N_("Optional"),
	  N_("A sandbox can be created without the secret"), "optional" },
	DESCRIPTION_FIELD,
	OAUTH_FIELD(ENTRY_TOKEN_HOST, ENTRY_TEXT, "host", N_("Token host"),
		    N_("The host that hands out tokens; a rule allows it"), "tokenEndpoint.host"),
	OAUTH_FIELD(ENTRY_TOKEN_PATH, ENTRY_TEXT, "path", N_("Token path"),
		    N_("Where on that host, such as /oauth/token"), "tokenEndpoint.path"),
	OAUTH_FIELD(ENTRY_RESOURCE_HOSTS, ENTRY_LIST, "resources", N_("Hosts"),
		    N_("Requests to these get the access token; rules allow them"),
		    "resourceHosts"),
	OAUTH_FIELD(ENTRY_ACCESS_SENTINEL, ENTRY_TEXT, "access", N_("Access"),
		    N_("What the sandbox sees in place of the access token"),
		    "sentinels.accessToken"),
	OAUTH_FIELD(ENTRY_REFRESH_SENTINEL, ENTRY_TEXT, "refresh", N_("Refresh"),
		    N_("What the sandbox sees in place of the refresh token"),
		    "sentinels.refreshToken"),
	OAUTH_FIELD(ENTRY_TOKEN_FILE, ENTRY_TEXT, "file", N_("File"),
		    N_("Where the agent looks for its login"), "credentialFile.path"),
	OAUTH_FIELD(ENTRY_TOKEN_STRUCTURE, ENTRY_MAP, "structure", N_("Structure"),
		    N_("What that file holds, such as {\"token\": \"{{.AccessToken}}\"}"),
		    "credentialFile.structure"),
	{ ENTRY_TOKEN_FORMAT, ENTRY_TEXT, "oauth-format", N_("Format"),
	  N_("That file's format: json or toml"), "config.oauth.credentialFile.format" },
	OAUTH_FIELD(ENTRY_ACCESS_FIELD, ENTRY_TEXT, "access-key", N_("Access key"),
		    N_("The provider's name for it, if not access_token"),
		    "responseFields.accessToken"),
	OAUTH_FIELD(ENTRY_REFRESH_FIELD, ENTRY_TEXT, "refresh-key", N_("Refresh key"),
		    N_("The provider's name for it, if not refresh_token"),
		    "responseFields.refreshToken"),
	OAUTH_FIELD(ENTRY_EXPIRY_FIELD, ENTRY_TEXT, "expiry-key", N_("Expiry key"),
		    N_("The provider's name for it, if not expires_in"),
		    "responseFields.expiresIn"),
	OAUTH_FIELD(ENTRY_PASSTHROUGH, ENTRY_SWITCH, "passthrough", N_("Real tokens"),
		    N_("The sandbox gets the real tokens, if its user agrees"), "passthrough"),
	{ 0 },
};

static const EntryField inject_fields[] = {
	{ ENTRY_KEY, ENTRY_TEXT, "domain", N_("Domain"),
	  N_("Requests to this host get the secret; a rule allows it"), "domain", "domain" },
	{ ENTRY_SERVICE, ENTRY_TEXT, "service", N_("Service"),
	  N_("The credential whose secret it gets"), "", "" },
	{ ENTRY_HEADER, ENTRY_TEXT, "header", N_("Header"), N_("The header that carries it"),
	  "header", "header", ENTRY_USUAL_HEADER },
	/* xgettext:no-c-format */
	{ ENTRY_FORMAT, ENTRY_TEXT, "value", N_("Value"),
	  N_("The header's value; %s is the secret"), "format", "format", ENTRY_USUAL_FORMAT },
	{ ENTRY_SCHEME, ENTRY_TEXT, "scheme", N_("Scheme"),
	  N_("bearer or basic, in place of a value"), "scheme", "scheme" },
	{ ENTRY_USER, ENTRY_TEXT, "username", N_("User"),
	  N_("For the basic scheme: whose password the secret is"), "username", "username" },
	{ 0 },
};

const EntrySchema entry_schemas[ENTRY_KINDS] = {
	[ENTRY_ARG] = { "arg", N_("Argument"), N_("Arguments"), arg_fields },
	[ENTRY_RULE] = { "rule", N_("Network rule"), N_("Network"), rule_fields },
	[ENTRY_HOOK] = { "hook", N_("Hook"), N_("Hooks"), hook_fields },
	[ENTRY_FILE] = { "file", N_("File"), N_("Files"), file_fields },
	[ENTRY_CREDENTIAL] = { "credential", N_("Credential"), N_("Credentials"),
			       credential_fields },
	[ENTRY_INJECT] = { "domain", N_("Credential domain"), N_("Secret domains"), inject_fields },
};
