#include "core/image/mixins.h"

#define NPM_PREFIX "/usr/local/share/npm-global"

typedef struct {
	const char *name;
	const char *description;
	const char *packages;
	const char *witness;  /* a program that shows that they are installed */
	const char *programs; /* a pattern for those that a hook may miss */
	const char *setup;    /* for sh, as root; it may run twice */
	const char *capabilities;
} Mixin;

static const Mixin mixins[MIXIN_COUNT] = {
	{ "docker", "A Docker engine of the sandbox's own, with buildx and compose",
	  "docker.io docker-cli docker-buildx docker-compose", "dockerd", "docker", "",
	  "  - type: com.docker.sandbox/dockerd@1\n" },
	/* The directories are made now, or a hook's `npm install -g` would make them root's. */
	{ "node", "Node.js and npm", "nodejs npm", "npm", "node|nodejs|npm|npx",
	  "echo prefix=" NPM_PREFIX " >/etc/npmrc\n"
	  "for part in . bin lib lib/node_modules share share/man; do\n"
	  "  install -d -o agent " NPM_PREFIX "/$part\n"
	  "done\n",
	  "" },
	/* pip then installs in ~/.local for the agent, and in /usr/local for root. */
	{ "python", "Python 3, pip and venv", "python3 python3-pip python3-venv python-is-python3",
	  "pip", "python3?|pip3?",
	  "printf '[global]\\nbreak-system-packages = true\\n' >/etc/pip.conf\n", "" },
};

const char *mixins_name(unsigned index)
{
	return mixins[index].name;
}

MixinSet mixins_find(const char *name)
{
	for (unsigned i = 0; i < MIXIN_COUNT; i++)
		if (g_str_equal(mixins[i].name, name))
			return 1U << i;
	return 0;
}

MixinSet mixins_of(const Plan *plan)
{
	MixinSet set = 0;
	for (unsigned i = 0; i < MIXIN_COUNT; i++) {
		const KitSource *kit = plan_find_kit(plan, mixins[i].name);
		if (kit && kit->builtin)
			set |= 1U << i;
	}
	return set;
}

static char *descriptor_of(const Mixin *mixin)
{
	g_autoptr(GString) script = g_string_new(NULL);
	g_string_printf(
		script,
		"set -e\n"
		"if ! command -v %s; then\n"
		"  apt-get update\n"
		"  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends %s\n"
		"fi\n%s",
		mixin->witness, mixin->packages, mixin->setup);
	g_string_replace(script, "\n", "\n            ", 0);
	return g_strdup_printf("# syntax=docker/sandbox-kit:3\n"
			       "schemaVersion: \"3\"\n"
			       "kind: mixin\n"
			       "description: %s\n"
			       "capabilities:\n%s"
			       "  - type: com.docker.sandbox/lifecycle@1\n"
			       "    config:\n"
			       "      install:\n"
			       "        - description: Install what the image lacks\n"
			       "          command: |\n"
			       "            %s\n",
			       mixin->description, mixin->capabilities, g_strchomp(script->str));
}

Kit *mixins_kit(const char *name, GError **error)
{
	const Mixin *mixin = &mixins[g_bit_nth_lsf(mixins_find(name), -1)];
	g_autofree char *text = descriptor_of(mixin);
	g_autofree char *file = g_strconcat(name, ".yaml", NULL);
	g_autoptr(GString) names = g_string_new(mixin->packages);
	g_string_replace(names, " ", " deb/", 0);
	g_auto(GStrv) provides = g_strsplit(g_string_prepend(names, "deb/")->str, " ", -1);

	const KitSource source = { .reference = name,
				   .handle = name,
				   .file = file,
				   .text = text,
				   .builtin = true,
				   .provides = (const char *const *)provides };
	return kit_decode(&source, NULL, error);
}

char *mixins_image_name(MixinSet set)
{
	GString *name = g_string_new(KIT_SHELL);
	for (unsigned i = 0; i < MIXIN_COUNT; i++)
		if (set & 1U << i)
			g_string_append_printf(name, "+%s", mixins[i].name);
	return g_string_free(name, FALSE);
}

char *mixins_recipe_head(MixinSet set)
{
	GString *head = g_string_new(NULL);
	for (unsigned i = 0; i < MIXIN_COUNT; i++) {
		g_autofree char *setup = g_shell_quote(mixins[i].setup);
		if (set & 1U << i)
			g_string_append_printf(head, "packages+=' %s' setup+=%s\n",
					       mixins[i].packages, setup);
	}
	return g_string_free(head, FALSE);
}

char *mixins_suggest(const Plan *plan, const char *output)
{
	for (unsigned i = 0; i < MIXIN_COUNT; i++) {
		/* As sh, bash, sudo, env and kitbox-init say it. */
		g_autofree char *pattern = g_strdup_printf(
			"(^|[ \"'‘]|/bin/)(%s)[\"'’]?: ((command )?not found|No such file)",
			mixins[i].programs);
		if (!(mixins_of(plan) & 1U << i) &&
		    g_regex_match_simple(pattern, output, G_REGEX_MULTILINE, 0))
			return g_strdup_printf(
				_("A built-in mixin has the missing program: add --kit %s"),
				mixins[i].name);
	}
	return NULL;
}
