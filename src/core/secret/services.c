#include "core/secret/services.h"

#include <string.h>

const Service services_builtin[] = {
	{ "anthropic",
	  { "ANTHROPIC_API_KEY" },
	  { "api.anthropic.com", "console.anthropic.com", "mcp-proxy.anthropic.com", "claude.ai",
	    "platform.claude.com" },
	  "x-api-key" },
	{ "copilot",
	  { "COPILOT_GITHUB_TOKEN" },
	  { "*.githubcopilot.com", "*.*.githubcopilot.com", "copilot.github.com" } },
	{ "cursor",
	  { "CURSOR_API_KEY" },
	  { "api2.cursor.sh", "api3.cursor.sh", "repo42.cursor.sh", "cursor.com" } },
	{ "devin", { "DEVIN_API_KEY" }, { "api.devin.ai" } },
	{ "droid",
	  { "FACTORY_API_KEY" },
	  { "api.factory.ai", "app.factory.ai", "relay.factory.ai" } },
	{ "github",
	  { "GH_TOKEN", "GITHUB_TOKEN" },
	  { "api.github.com", "github.com", "uploads.github.com", "gist.github.com",
	    "raw.githubusercontent.com", "copilot.github.com", "api.githubcopilot.com" },
	  /* Some clients look at a token's form before they send it. */
	  .sentinel = "gho_sbxproxymanaged000000000000000000000",
	  .git_hosts = { "github.com", "gist.github.com" },
	  .git_user = "x-access-token" },
	{ "google",
	  { "GEMINI_API_KEY", "GOOGLE_API_KEY" },
	  { "generativelanguage.googleapis.com", "aiplatform.googleapis.com",
	    "vertexai.googleapis.com", "oauth2.googleapis.com" },
	  "x-goog-api-key" },
	{ "groq", { "GROQ_API_KEY" }, { "api.groq.com" } },
	{ "mistral", { "MISTRAL_API_KEY" }, { "api.mistral.ai" } },
	{ "nebius",
	  { "NEBIUS_API_KEY" },
	  { "api.studio.nebius.com", "api.tokenfactory.nebius.com" } },
	{ "openai",
	  { "OPENAI_API_KEY" },
	  { "api.openai.com", "auth.openai.com", "openai.com", "chatgpt.com", "www.chatgpt.com" } },
	{ "openrouter", { "OPENROUTER_API_KEY" }, { "openrouter.ai" } },
	{ "xai", { "XAI_API_KEY" }, { "api.x.ai" } },
	{ 0 },
};

const Service *service_find(const char *name)
{
	for (const Service *service = services_builtin; service->name; service++)
		if (strcmp(service->name, name) == 0)
			return service;
	return NULL;
}

bool service_check_name(const char *name, GError **error)
{
	/* It is not quoted, since a common slip is to give the secret in its place. */
	return g_regex_match_simple("^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$", name,
				    G_REGEX_DOLLAR_ENDONLY, 0) ||
	       error_set(error, ERROR_INVALID,
			 _("a service's name is up to 64 lower-case letters, digits and dashes, "
			   "such as github"));
}
