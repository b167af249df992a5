#include "core/environment/format.h"

#include <string.h>

#include "base/files.h"
#include "base/yaml.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/variables.h"
#include "core/sandbox/workspace.h"
#include "core/source/reference.h"

static YamlNode *text_node(Arena *arena, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autoptr(GString) escaped = g_string_new(valid);
	g_string_replace(escaped, "${{", "$${{", 0);
	return yaml_new(arena, YAML_STRING, arena_strdup(arena, escaped->str), NULL);
}

static void put_text(Arena *arena, YamlNode *map, const char *key, const char *text)
{
	if (text && *text)
		yaml_put(arena, map, key, text_node(arena, text));
}

static void put_number(Arena *arena, YamlNode *map, const char *key, unsigned number)
{
	if (number)
		yaml_put(arena, map, key,
			 yaml_new(arena, YAML_INT, arena_printf(arena, "%u", number), NULL));
}

static void put_flag(Arena *arena, YamlNode *map, const char *key, bool flag)
{
	if (flag)
		yaml_put(arena, map, key, yaml_new(arena, YAML_BOOL, "true", NULL));
}

static void put_filled(Arena *arena, YamlNode *map, const char *key, YamlNode *collection)
{
	if (collection->children.count > 0)
		yaml_put(arena, map, key, collection);
}

/* What lies in the project is written relative to it, so that the file can be shared. */
static const char *portable_path(Arena *arena, const char *path)
{
	g_autofree char *here = realpath(".", NULL);
	g_autofree char *absolute = g_canonicalize_filename(path, here);

	if (here && here[1] && files_path_is_within(absolute, here))
		return arena_printf(arena, ".%s", absolute + strlen(here));
	return g_str_has_prefix(path, "..") ? arena_strdup(arena, path)
					    : arena_strdup(arena, absolute);
}

static YamlNode *write_kit(Arena *arena, const Kit *kit, const KitValues *values)
{
	g_autoptr(Reference) parsed =
		reference_parse(kit->source.reference, REFERENCE_AS_KIT, NULL, NULL);
	const bool local = parsed && !parsed->shortcut &&
			   (parsed->kind == REFERENCE_DIRECTORY || parsed->kind == REFERENCE_ZIP);
	const char *reference = kit->source.reference;
	YamlNode *source = text_node(arena, local ? portable_path(arena, reference) : reference);
	YamlNode *entry = yaml_new(arena, YAML_MAP, NULL, NULL);
	YamlNode *args = yaml_new(arena, YAML_MAP, NULL, NULL);

	LIST_EACH(arg, kit->args) {
		const char *value = kit_values_get(values, kit->source.handle, arg->name);
		if (value)
			yaml_put(arena, args, arg->name, text_node(arena, value));
	}
	yaml_put(arena, entry, "source", source);
	yaml_put(arena, entry, "args", args);
	return args->children.count > 0 ? entry : source;
}

static void put_kits(Arena *arena, YamlNode *root, const GPtrArray *kits, const KitValues *values)
{
	const Kit *workload = kits->pdata[0];
	YamlNode *list = yaml_new(arena, YAML_LIST, NULL, NULL);

	put_text(arena, root, "agent", workload->source.handle);
	for (unsigned i = 0; i < kits->len; i++) {
		YamlNode *entry = write_kit(arena, kits->pdata[i], values);
		if (i > 0 || g_strcmp0(entry->text, workload->source.handle) != 0)
			yaml_add(arena, list, entry);
	}
	put_filled(arena, root, "kits", list);
}

static bool put_workspaces(Arena *arena, YamlNode *root, const SandboxRequest *request,
			   GError **error)
{
	g_autoptr(GArray) shares = workspace_parse_all(request->workspaces, error);
	YamlNode *others = yaml_new(arena, YAML_LIST, NULL, NULL);

	for (unsigned i = 0; shares && i < shares->len; i++) {
		const Share *share = &g_array_index(shares, Share, i);
		const char *path = portable_path(arena, share->source);
		const bool moved = !g_str_equal(share->source, share->target);
		YamlNode *entry = yaml_new(arena, YAML_MAP, NULL, NULL);

		if (i == 0 && (moved || share->read_only))
			return error_set(error, ERROR_UNSUPPORTED,
					 _("in an environment file, the first workspace is the "
					   "directory itself or a clone, and can be written"));
		put_text(arena, entry, "path", path);
		put_text(arena, entry, "target", moved ? share->target : NULL);
		put_flag(arena, entry, "readOnly", share->read_only);
		put_flag(arena, entry, "clone", i == 0 && request->clone);
		if (i > 0)
			yaml_add(arena, others, entry);
		else
			yaml_put(arena, root, "workspace",
				 request->clone ? entry : text_node(arena, path));
	}
	put_filled(arena, root, "additionalWorkspaces", others);
	return shares;
}

static void put_variables(Arena *arena, YamlNode *root, const char *const *pairs)
{
	YamlNode *map = yaml_new(arena, YAML_MAP, NULL, NULL);
	g_auto(GStrv) distinct =
		pairs ? variables_load((const char *const[]){ NULL }, pairs, NULL) : NULL;

	for (char **pair = distinct; pair && *pair; pair++) {
		const size_t length = strcspn(*pair, "=");
		yaml_put(arena, map, arena_strndup(arena, *pair, length),
			 text_node(arena, *pair + length + 1));
	}
	put_filled(arena, root, "env", map);
}

static bool put_ports(Arena *arena, YamlNode *root, const char *const *specs, GError **error)
{
	YamlNode *list = yaml_new(arena, YAML_LIST, NULL, NULL);

	for (Port port; specs && *specs; specs++) {
		if (!port_parse(*specs, &port, error))
			return false;
		YamlNode *entry = yaml_add(arena, list, yaml_new(arena, YAML_MAP, NULL, NULL));
		put_number(arena, entry, "sandbox", port.sandbox_port);
		put_number(arena, entry, "host", port.host_port);
		put_text(arena, entry, "hostIP", port.host_ip);
		put_text(arena, entry, "protocol", port.protocol);
	}
	put_filled(arena, root, "ports", list);
	return true;
}

static void put_options(Arena *arena, YamlNode *root, const SandboxRequest *request)
{
	YamlNode *map = yaml_new(arena, YAML_MAP, NULL, NULL);

	put_text(arena, map, "template", request->image.template);
	put_number(arena, map, "cpus", request->cpus);
	if (request->memory)
		put_text(arena, map, "memory",
			 arena_printf(arena, "%" G_GUINT64_FORMAT "m", request->memory >> 20));
	if (request->image.pull != PULL_DEFAULT)
		put_text(arena, map, "pullPolicy", pull_policy_names[request->image.pull]);
	put_text(arena, map, "skills", request->skills);
	put_filled(arena, root, "sandboxOptions", map);
}

/* To leave one of these out would give a sandbox that is not the one asked for. */
static bool check_sayable(const SandboxRequest *request, GError **error)
{
	const char *flag = request->branch ? "--branch"
			   : request->guest_directories && *request->guest_directories
				   ? "--guest-dir"
			   : request->without && *request->without ? "--without"
			   : request->mounts && *request->mounts   ? "--mount"
			   : request->denied && *request->denied   ? "--deny-network"
			   : request->backend			   ? "--backend"
			   : request->ssh_agent			   ? "--ssh-agent"
			   : request->keep_failed		   ? "--keep-failed"
								   : NULL;
	if (flag)
		return error_set(error, ERROR_UNSUPPORTED,
				 _("an environment file has nothing like %s"), flag);
	for (const char *const *pair = request->env; pair && *pair; pair++)
		if (!strchr(*pair, '='))
			return error_set(error, ERROR_UNSUPPORTED,
					 _("an environment file cannot copy your variable %s; give "
					   "it a value"),
					 *pair);
	return true;
}

char *env_format(const SandboxRequest *request, const GPtrArray *kits, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	YamlNode *root = yaml_new(arena, YAML_MAP, NULL, NULL);

	put_text(arena, root, "schemaVersion", "1");
	put_text(arena, root, "name", request->name);
	put_kits(arena, root, kits, request->values);
	if (!check_sayable(request, error) || !put_workspaces(arena, root, request, error) ||
	    !put_ports(arena, root, request->ports, error))
		return NULL;
	put_variables(arena, root, request->env);
	put_options(arena, root, request);
	return yaml_format(root);
}
