#include "core/policy/preset.h"

#include "base/changes.h"
#include "core/policy/sources.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/settings.h"

/*
 * In a preset, "**.NAME" covers NAME too. No domain is here under which anyone can run a server or
 * own a bucket.
 */
static const char *const balanced[] = {
	/* Models */
	"**.anthropic.com:443", "**.claude.com:443", "claude.ai:443", "downloads.claude.ai:443",
	"**.openai.com:443", "**.chatgpt.com:443", "generativelanguage.googleapis.com:443",
	"oauth2.googleapis.com:443", "**.githubcopilot.com:443", "**.cursor.sh:443",
	"**.factory.ai:443", "api.groq.com:443", "api.mistral.ai:443", "api.x.ai:443",
	"openrouter.ai:443", "models.dev:443",
	/* Code */
	"**.github.com:443", "**.githubusercontent.com:443", "**.gitlab.com:443",
	"**.bitbucket.org:443", "codeberg.org:443",
	/* Languages */
	"**.npmjs.org:443", "**.yarnpkg.com:443", "**.nodejs.org:443", "**.pypi.org:443",
	"**.pythonhosted.org:443", "**.python.org:443", "**.astral.sh:443", "**.crates.io:443",
	"**.rust-lang.org:443", "**.rustup.rs:443", "**.golang.org:443", "**.go.dev:443",
	"**.maven.org:443", "**.maven.apache.org:443", "**.gradle.org:443", "**.rubygems.org:443",
	"**.nuget.org:443", "**.packagist.org:443", "**.hex.pm:443", "**.pub.dev:443",
	/* Images */
	"**.docker.io:443", "**.docker.com:443", "**.ghcr.io:443", "**.quay.io:443",
	/* Systems, whose packages are signed and often come over plain HTTP */
	"**.debian.org:443", "**.debian.org:80", "**.ubuntu.com:443", "**.ubuntu.com:80",
	"**.alpinelinux.org:443", "**.fedoraproject.org:443", NULL
};

const Preset presets[] = {
	{ "deny-all", N_("Only what your rules and the kits allow"),
	  (const char *const[]){ NULL } },
	{ "balanced", N_("Also model providers, code hosts and package registries"), balanced },
	{ "allow-all", N_("Every public host"), (const char *const[]){ "**", NULL } },
	{ 0 },
};

const Preset *preset_find(const char *name, GError **error)
{
	for (const Preset *preset = presets; preset->name; preset++)
		if (g_str_equal(preset->name, name))
			return preset;
	error_set(error, ERROR_INVALID,
		  _("\"%s\" is no preset; choose deny-all, balanced or allow-all"), name);
	return NULL;
}

const Preset *preset_current(GError **error)
{
	g_autofree char *name = settings_get_string(SETTING_POLICY_PRESET, error);
	return name ? preset_find(name, error) : NULL;
}

bool preset_choose(const char *name, GError **error)
{
	if (!preset_find(name, error) || !settings_set(SETTING_POLICY_PRESET, name, error))
		return false;
	changes_announce(CHANGE_RULES, NULL);
	return sandbox_reload_all(error);
}

bool preset_add_rules(GPtrArray *rules, GError **error)
{
	const Preset *preset = preset_current(error);
	for (size_t i = 0; preset && preset->patterns[i]; i++)
		g_ptr_array_add(rules,
				rule_new_from(RULE_FROM_PRESET,
					      g_strdup_printf("preset:%s:%zu", preset->name, i + 1),
					      g_strconcat("preset ", preset->name, NULL),
					      RULE_ALLOW, preset->patterns[i]));
	return preset != NULL;
}
