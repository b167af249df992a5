#include "core/environment/manifest.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/yaml.h"
#include "core/environment/scripts.h"
#include "core/sandbox/workspace.h"
#include "core/source/reference.h"

#define KEY(arena, ...) manifest_key(arena, (const char *const[]){ __VA_ARGS__, NULL })

enum {
	SHOWN_DIGEST = 16,
	SHOWN_COMMAND = 48, /* characters of one in the list of access; the lines above have all */
};

const char *manifest_key(Arena *arena, const char *const *parts)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	for (; *parts; parts++)
		g_checksum_update(sum, (const guchar *)*parts, (gssize)strlen(*parts) + 1);
	return arena_strdup(arena, g_checksum_get_string(sum));
}

static Opening *open_up(Manifest *manifest, PermissionKind kind, const char *item,
			const Origin *origin, const char *key)
{
	Opening *opening = arena_append(manifest->arena, &manifest->openings);
	*opening = (Opening){ { kind, KIT_PHASE_RUNTIME, false, item, *origin }, key };
	return opening;
}

static YamlNode *text_node(Arena *arena, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	return yaml_new(arena, YAML_STRING, arena_strdup(arena, valid), NULL);
}

static void put_text(Arena *arena, YamlNode *map, const char *key, const char *text)
{
	if (text)
		yaml_put(arena, map, key, text_node(arena, text));
}

static void put_size(Arena *arena, YamlNode *map, const char *key, uint64_t size)
{
	if (size)
		put_text(arena, map, key,
			 arena_printf(arena, "%" G_GUINT64_FORMAT "m", size >> 20));
}

/* The collection under @key, which is made on first use. */
static YamlNode *section(Arena *arena, YamlNode *map, const char *key, YamlKind kind)
{
	YamlNode *found = (YamlNode *)yaml_get(map, key);
	return found ? found : yaml_put(arena, map, key, yaml_new(arena, kind, NULL, NULL));
}

static void add_item(Arena *arena, YamlNode *map, const char *key, const char *text)
{
	yaml_add(arena, section(arena, map, key, YAML_LIST), text_node(arena, text));
}

static const char *follow_links(Arena *arena, const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	return arena_strdup(arena, real);
}

static bool is_in_writable_share(const Manifest *manifest, const char *path)
{
	LIST_EACH(share, manifest->shares)
		if (!share->read_only && files_path_is_within(path, share->source) &&
		    !(manifest->sharing.clone && share == manifest->shares.items))
			return true;
	return false;
}

/* A read-only share guards what it holds only if it lies inside the writable one. */
static bool is_writable(const Manifest *manifest, const char *path)
{
	LIST_EACH(share, manifest->shares)
		if (share->read_only && files_path_is_within(path, share->source) &&
		    is_in_writable_share(manifest, share->source))
			return false;
	return is_in_writable_share(manifest, path);
}

/* Access widens when such a line goes. */
static Opening *deny(Manifest *manifest, PermissionKind kind, const char *word, const char *item,
		     const Origin *origin)
{
	Opening *opening =
		open_up(manifest, kind, item, origin, KEY(manifest->arena, "deny", word, item));
	opening->permission.deny = true;
	return opening;
}

/* Keeps a file read-only. False if the guest can still change what @path leads to. */
static bool guard_file(Manifest *manifest, const char *path, bool is_script, const Origin *origin)
{
	char *real = (char *)follow_links(manifest->arena, path);

	if (real && manifest->sharing.guards_files && is_writable(manifest, real)) {
		*arena_append(manifest->arena, &manifest->shares) = (Share){ real, real, true };
		deny(manifest, PERMISSION_WRITING, "writing", real, origin)->guards_script =
			is_script;
	}
	return !is_writable(manifest, path) && !(real && is_writable(manifest, real));
}

static void add_workspace(Manifest *manifest, YamlNode *root, const EnvWorkspace *workspace)
{
	Arena *arena = manifest->arena;
	const char *real = follow_links(arena, workspace->path);
	const char *source = real ? real : workspace->path;
	const Share share = { (char *)source,
			      (char *)(workspace->target ? workspace->target : source),
			      workspace->read_only };
	const bool cloned = manifest->sharing.clone && manifest->shares.count == 0;
	g_autofree char *spec = workspace_format(&share);
	const char *item = arena_printf(arena, cloned ? "%s (clone)" : "%s", spec);

	if (!real && !manifest->missing)
		manifest->missing = workspace;
	*arena_append(arena, &manifest->shares) = share;
	add_item(arena, root, "workspaces", item);

	const char *mode = cloned ? "clone" : share.read_only ? "ro" : "rw";
	open_up(manifest, PERMISSION_WORKSPACE, item, &workspace->origin,
		KEY(arena, "workspace", source, share.target, mode))
		->wider = KEY(arena, "workspace", source, share.target, "rw");
}

static void add_workspaces(Manifest *manifest, YamlNode *root)
{
	const Env *env = manifest->env;

	if (env->workspace.path)
		add_workspace(manifest, root, &env->workspace);
	LIST_EACH(workspace, env->workspaces)
		add_workspace(manifest, root, workspace);
	LIST_EACH(workspace, env->workspaces) {
		const char *source =
			manifest->shares.items[1 + (workspace - env->workspaces.items)].source;
		if (workspace->read_only && is_in_writable_share(manifest, source))
			deny(manifest, PERMISSION_WRITING, "writing", source, &workspace->origin);
	}
	LIST_EACH(file, env->files) {
		const KitSource *source = &file->document.source;
		if (!env->writable_files)
			guard_file(manifest, file->path, false,
				   &(Origin){ source->handle, source->file, 1, 1 });
	}
}

static const char *short_digest(Arena *arena, const char *digest)
{
	return arena_printf(arena, "sha256:%.*s", SHOWN_DIGEST, digest);
}

bool manifest_shortens(const char *command)
{
	return g_utf8_strlen(command, -1) > SHOWN_COMMAND;
}

/* Quoted, so that no character of it is hidden. */
static const char *short_command(Arena *arena, const char *command)
{
	const bool cut = manifest_shortens(command);
	g_autofree char *start = g_utf8_substring(command, 0, cut ? SHOWN_COMMAND : -1);
	g_autofree char *quoted = yaml_quote(start);
	return arena_printf(arena, cut ? "%s…" : "%s", quoted);
}

/* A secret's command runs in an empty directory, where no relative path leads to the project. */
static const char *place_of_run(Arena *arena, const char *directory)
{
	const char *real = directory ? follow_links(arena, directory) : "/";
	return real ? real : directory;
}

/* False if the guest can still change one of them. */
static bool guard_scripts(Manifest *manifest, const char *command, const char *directory,
			  const Origin *origin)
{
	g_auto(GStrv) paths =
		scripts_find(manifest->env, command, place_of_run(manifest->arena, directory));
	bool guarded = true;

	for (char **path = paths; *path; path++)
		guarded &= guard_file(manifest, *path, true, origin);
	return guarded;
}

/* Lists the scripts of @command under @entry, and returns a key for them and their directory. */
static const char *list_scripts(Arena *arena, const Env *env, YamlNode *entry, const char *command,
				const char *directory)
{
	const char *place = place_of_run(arena, directory), *key = place;
	g_auto(GStrv) paths = scripts_find(env, command, place);

	for (char **path = paths; *path; path++) {
		g_autofree char *digest = scripts_digest(*path);
		add_item(arena, entry, "scripts",
			 arena_printf(arena, "%s %s", *path, short_digest(arena, digest)));
		key = KEY(arena, key, *path, digest);
	}
	return key;
}

static const char *add_run(Manifest *manifest, YamlNode *entry, const char *command,
			   const char *directory)
{
	const char *key = list_scripts(manifest->arena, manifest->env, entry, command, directory);
	*arena_append(manifest->arena, &manifest->runs) = (HostRun){ command, directory, key };
	return key;
}

bool manifest_confirm_run(const Manifest *manifest, const char *command, const char *directory,
			  Job *job, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	const char *key = list_scripts(arena, manifest->env, yaml_new(arena, YAML_MAP, NULL, NULL),
				       command, directory);
	LIST_EACH(run, manifest->runs)
		if (g_str_equal(run->command, command) &&
		    g_strcmp0(run->directory, directory) == 0 && g_str_equal(run->key, key))
			return true;

	const char *shown = short_command(arena, command);
	return job_confirm(job,
			   _("A script or directory that %s uses has changed since you approved "
			     "it. Run it on the host anyway?"),
			   shown) ||
	       (job_check(job, error) &&
		error_set(error, ERROR_FAILED,
			  _("%s did not run, as a script or directory that it uses has changed "
			    "since you approved it"),
			  shown));
}

static Opening *add_secret(Manifest *manifest, YamlNode *map, const char *name,
			   const EnvSecret *secret)
{
	Arena *arena = manifest->arena;
	YamlNode *entry = section(arena, map, name, YAML_MAP);
	const char *source = secret_source_names[secret->source];
	const char *scripts = "";
	g_autofree char *digest =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret->text, -1);
	const bool literal = secret->source == SECRET_FROM_VALUE;

	put_text(arena, entry, source, literal ? short_digest(arena, digest) : secret->text);
	put_text(arena, entry, "refresh", secret->snapshot ? "never" : secret->refresh);
	if (secret->source == SECRET_FROM_COMMAND) {
		/* The gateway runs it again and again, with nobody there to ask. */
		const bool repeats = secret->service && !secret->snapshot;
		if ((repeats || !manifest->env->writable_files) &&
		    !guard_scripts(manifest, secret->text, NULL, &secret->origin) && repeats)
			manifest->exposed = secret;
		scripts = add_run(manifest, entry, secret->text, NULL);
	}
	const char *item = arena_printf(arena, "%s: %s %s", name, source,
					literal ? short_digest(arena, digest)
						: short_command(arena, secret->text));
	Opening *opening = open_up(manifest, PERMISSION_SECRET, item, &secret->origin,
				   KEY(arena, "secret", name, source, digest, scripts,
				       secret->snapshot ? "snapshot" : "",
				       secret->refresh ? secret->refresh : ""));
	opening->runs = secret->source == SECRET_FROM_COMMAND ? secret->text : NULL;
	return opening;
}

static void add_credentials(Manifest *manifest, YamlNode *root)
{
	Arena *arena = manifest->arena;
	const Env *env = manifest->env;

	LIST_EACH(secret, env->secrets)
		add_secret(manifest, section(arena, root, "secrets", YAML_MAP), secret->service,
			   secret)
			->secret = secret;
	LIST_EACH(registry, env->registries) {
		YamlNode *map = section(arena, root, "registries", YAML_MAP);
		if (registry->username.text)
			add_secret(manifest, map,
				   arena_printf(arena, "%s username", registry->host),
				   &registry->username);
		add_secret(manifest, map, registry->host, &registry->secret);
	}
	LIST_EACH(binding, env->bindings) {
		const char *item = arena_printf(arena, "%s %s", binding->service, binding->domain);
		add_item(arena, root, "bindings", item);
		open_up(manifest, PERMISSION_CREDENTIAL_HOST, item, &binding->origin,
			KEY(arena, "binding", item))
			->binding = binding;
	}
}

/* A look at a script just before it runs is not enough: a running guest can win that race. */
static void guard_commands(Manifest *manifest)
{
	LIST_EACH(command, manifest->env->commands)
		if (!manifest->env->writable_files && !scripts_run_in_guest(command->command))
			guard_scripts(manifest, command->command, command->directory,
				      &command->origin);
}

/* One key covers all, their order and their variables: each can change what another does. */
static void add_commands(Manifest *manifest, YamlNode *root)
{
	Arena *arena = manifest->arena;
	const Env *env = manifest->env;
	const char *key = KEY(arena, "commands", env->directory, env->name, env->agent,
			      env->workspace.path ? env->workspace.path : "");

	LIST_EACH(command, env->commands) {
		const char *phase = env_phase_names[command->phase];
		YamlNode *list = section(arena, section(arena, root, "lifecycle", YAML_MAP), phase,
					 YAML_LIST);
		YamlNode *entry = yaml_add(arena, list, yaml_new(arena, YAML_MAP, NULL, NULL));

		put_text(arena, entry, "name", command->name);
		put_text(arena, entry, "command", command->command);
		put_text(arena, entry, "workdir", place_of_run(arena, command->directory));
		put_text(arena, entry, "timeout", command->timeout);
		key = KEY(arena, key, phase, command->command,
			  command->timeout ? command->timeout : "",
			  add_run(manifest, entry, command->command, command->directory));
		manifest->commands = key;
	}
	LIST_EACH(command, env->commands)
		open_up(manifest, PERMISSION_HOST_COMMAND,
			arena_printf(arena, "%s: %s", env_phase_names[command->phase],
				     short_command(arena, command->command)),
			&command->origin, key)
			->runs = command->command;
}

static void add_words(Arena *arena, YamlNode *root, const char *key, const char *const *words)
{
	for (; words && *words; words++)
		add_item(arena, root, key, *words);
}

/* Leaving the mode out may give more than it said, so each step down is a deny. */
static void add_skills(Manifest *manifest, YamlNode *root)
{
	const char *mode = manifest->env->skills;
	const Origin *origin = &manifest->env->skills_origin;

	put_text(manifest->arena, root, "skills", mode);
	if (g_strcmp0(mode, "readwrite") == 0)
		open_up(manifest, PERMISSION_SKILLS_WRITE, "*", origin,
			KEY(manifest->arena, "skills", mode));
	else if (mode)
		deny(manifest, PERMISSION_SKILLS_WRITE, "skillsWrite", "*", origin);
	if (g_strcmp0(mode, "off") == 0)
		deny(manifest, PERMISSION_SKILLS, "skills", "*", origin);
	else if (mode)
		open_up(manifest, PERMISSION_SKILLS, "*", origin, KEY(manifest->arena, "skills"));
}

static void add_machine(Manifest *manifest, YamlNode *root)
{
	Arena *arena = manifest->arena;
	const Env *env = manifest->env;

	put_text(arena, root, "template", env->template);
	if (env->template)
		open_up(manifest, PERMISSION_CODE, env->template, &env->template_origin,
			KEY(arena, "template", env->template));
	if (env->cpus)
		yaml_put(arena, root, "cpus",
			 yaml_new(arena, YAML_INT, arena_printf(arena, "%u", env->cpus), NULL));
	put_size(arena, root, "memory", env->memory);
	put_size(arena, root, "rootSize", env->disks.root);
	put_size(arena, root, "dockerSize", env->disks.docker);
	add_skills(manifest, root);
	LIST_EACH(port, env->ports) {
		add_item(arena, root, "ports", port->spec);
		open_up(manifest, PERMISSION_PORT, port->spec, &port->origin,
			KEY(arena, "port", port->spec))
			->port = port;
	}
}

void manifest_add_line(Arena *arena, Explanation *lines, const char *text)
{
	const size_t indent = strspn(text, " ");
	const char *path = MANIFEST_ROOT;

	if (indent == 2)
		path = arena_printf(arena, MANIFEST_ROOT ".%.*s", (int)strcspn(text + 2, ":"),
				    text + 2);
	else if (lines->count > 0)
		path = lines->items[lines->count - 1].path;
	*arena_append(arena, lines) = (ExplainedLine){ arena_strdup(arena, text), path };
}

static void on_line(const char *line, const YamlNode *node, void *data)
{
	Manifest *manifest = data;
	manifest_add_line(manifest->arena, &manifest->lines, line);
}

Manifest *manifest_new(Arena *arena, const Env *env, Sharing sharing)
{
	Manifest *manifest = arena_make(arena, Manifest);
	YamlNode *whole = yaml_new(arena, YAML_MAP, NULL, NULL);
	YamlNode *root = section(arena, whole, MANIFEST_ROOT, YAML_MAP);

	*manifest = (Manifest){ arena, env, sharing };
	put_text(arena, root, "name", env->name);
	put_text(arena, root, "agent", env->agent);
	LIST_EACH(kit, env->kits) {
		g_autofree char *shown = reference_redact(kit->reference);
		add_item(arena, root, "kits", shown);
	}
	add_workspaces(manifest, root);
	add_words(arena, root, "env", env->variables);
	add_words(arena, root, "entrypoint", env->entrypoint);
	add_words(arena, root, "cmd", env->command);
	add_machine(manifest, root);
	add_credentials(manifest, root);
	guard_commands(manifest);
	if (!env->choices.skip_commands)
		add_commands(manifest, root);
	yaml_emit(whole, on_line, manifest);
	return manifest;
}

void manifest_add_kit(Manifest *manifest, const KitSource *kit, const Origin *origin)
{
	Arena *arena = manifest->arena;
	const bool local = kit->location && !kit->pin;
	const char *place = local || *kit->reference == '/'
				    ? follow_links(arena, local ? kit->location : kit->reference)
				    : NULL;
	const char *item = place ? place : arena_strdup(arena, kit->reference);

	if (!kit->builtin)
		open_up(manifest, PERMISSION_CODE, item, origin, KEY(arena, "kit", item));
	/* Only a local kit can name what lies outside itself on this host. */
	LIST_EACH(part, kit->parts)
		if (local)
			manifest_add_kit(manifest, part, origin);
}

void manifest_add_build(Manifest *manifest, const PlanLayer *layer, const char *digest)
{
	open_up(manifest, PERMISSION_CODE,
		arena_printf(manifest->arena, "%s Dockerfile %s", layer->kit,
			     short_digest(manifest->arena, digest)),
		&layer->origin, KEY(manifest->arena, "build", digest))
		->builds = true;
}

/* The mode is always spelt out, or a path that ends in ":ro" would lose its end. */
const char *manifest_spec(Arena *arena, const Share *share)
{
	g_autofree char *spec = workspace_format(share);
	return arena_printf(arena, share->read_only ? "%s" : "%s:rw", spec);
}

const char *const *manifest_workspaces(const Manifest *manifest)
{
	const char **specs =
		arena_alloc(manifest->arena, (manifest->shares.count + 1) * sizeof(char *));

	LIST_EACH(share, manifest->shares)
		specs[share - manifest->shares.items] = manifest_spec(manifest->arena, share);
	return specs;
}
