/*
 * The schema. Each file is decoded onto the same Env, and that is the merge: a scalar
 * replaces the one before, a list grows, and an entry with a key is decoded onto its like.
 */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "core/environment/document.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/request.h"

const char *const env_phase_names[ENV_PHASES] = { "initialize", "postCreate", "preRemove" };

static const char *check_schema_version(const char *text)
{
	return g_str_equal(text, "1") ? NULL : N_("an environment file has schemaVersion \"1\"");
}

static const char *check_filled(const char *text)
{
	return text[strspn(text, " \t\n")] ? NULL : N_("it cannot be empty");
}

static const char *check_variable(const char *text)
{
	return *text && !strpbrk(text, "= \t\n") ? NULL
						 : N_("a variable's name has no \"=\" or space");
}

static const char *check_duration(const char *text)
{
	double seconds = 0;
	return text_parse_duration(text, &seconds, NULL)
		       ? NULL
		       : N_("expected a time such as 90s, 10m or 1h30m");
}

/* Adds the map at @place to the NULL-terminated @pairs, which may be NULL. */
static const char *const *merge_pairs(const Document *document, const char *const *pairs,
				      const Place *place, FieldCheck *check_key)
{
	g_auto(GStrv) merged = pairs ? g_strdupv((char **)pairs) : g_new0(char *, 1);

	decode_pairs(&document->decoder, place, check_key);
	PLACE_EACH(pair, place)
		if (!check_key(pair.key) && pair.node->text)
			merged = g_environ_setenv(merged, pair.key,
						  place_is_given(&pair) ? pair.node->text : "",
						  TRUE);
	return arena_strdupv(document->env->arena, (const char *const *)merged);
}

static const char *anchor_reference(const Document *document, const char *reference)
{
	const bool is_path = *reference == '.' || *reference == '/' ||
			     g_str_has_prefix(reference, "~/") ||
			     (g_str_has_suffix(reference, ".zip") && !strstr(reference, "://"));
	return is_path ? document_path(document, reference) : reference;
}

static EnvKit *kit_for(Env *env, const char *reference)
{
	LIST_EACH(kit, env->kits)
		if (g_str_equal(kit->reference, reference))
			return kit;
	EnvKit *kit = arena_append(env->arena, &env->kits);
	kit->reference = reference;
	return kit;
}

static void decode_kit(const Document *document, const Place *place)
{
	struct Entry {
		const char *source;
		Place args;
	} entry = { place_is_given(place) ? place->node->text : NULL };
	static const Field fields[] = {
		{ "source", FIELD_TEXT, offsetof(struct Entry, source) },
		{ "args", FIELD_MAP, offsetof(struct Entry, args) },
		{ 0 },
	};

	if (!place->node->text && decode_fields(&document->decoder, place, fields, &entry) &&
	    !yaml_get(place->node, "source"))
		decoder_error(&document->decoder, place, _("\"%s\" is required"), "source");
	/* An argument with an empty value switches its entry off. */
	if (!entry.source || !*entry.source)
		return;
	EnvKit *kit = kit_for(document->env, anchor_reference(document, entry.source));
	kit->origin = document_origin(document, place);
	kit->values = merge_pairs(document, kit->values, &entry.args, check_v2_arg_name);
}

/* The user's defaults lie under every project, so a fixed directory would be shared with each. */
static void check_default_workspace(const Document *document, const Place *place)
{
	const YamlNode *written = yaml_get(document->file->document.root, "workspace");
	const char *text = written->text ? written->text : yaml_get(written, "path")->text;
	const Env *env = document->env;

	if (!strstr(text, "env.projectDir") ||
	    !files_path_is_within(env->workspace.path, env->directory))
		decoder_error(&document->decoder, place,
			      _("your defaults can only share ${{ env.projectDir }}, or a "
				"directory below it"));
}

static void decode_workspace(const Document *document, const Place *place)
{
	Env *env = document->env;
	struct Entry {
		const char *path;
		bool clone;
	} entry = { .clone = env->clone };
	static const Field fields[] = {
		{ "path", FIELD_TEXT, offsetof(struct Entry, path), .check = check_filled },
		{ "clone", FIELD_FLAG, offsetof(struct Entry, clone) },
		{ 0 },
	};

	if (!place_is_given(place))
		return;
	if (place->node->text)
		decode_value(&document->decoder, place, &fields[0], &entry.path);
	else
		decode_fields(&document->decoder, place, fields, &entry);
	env->clone = entry.clone;
	if (entry.path || !env->workspace.path)
		env->workspace.origin = document_origin(document, place);
	if (!entry.path)
		return;
	env->workspace.path = document_path(document, entry.path);
	if (document->file->holds_defaults)
		check_default_workspace(document, place);
}

static const char *target_of(const EnvWorkspace *workspace)
{
	return workspace->target ? workspace->target : workspace->path;
}

static void add_workspace(const Document *document, const Place *place, EnvWorkspace added)
{
	Env *env = document->env;
	EnvWorkspace *slot = NULL;

	added.path = document_path(document, added.path);
	added.target = added.target ? path_clean(env->arena, added.target) : NULL;
	added.origin = document_origin(document, place);
	LIST_EACH(earlier, env->workspaces)
		if (g_str_equal(target_of(earlier), target_of(&added)))
			slot = earlier;
	if (slot && slot->origin.file == added.origin.file)
		decoder_error(&document->decoder, place, _("two workspaces would both be at %s"),
			      target_of(&added));
	*(slot ? slot : arena_append(env->arena, &env->workspaces)) = added;
}

static void decode_further_workspace(const Document *document, const Place *place)
{
	static const Field fields[] = {
		{ "path", FIELD_TEXT, offsetof(EnvWorkspace, path), .required = true,
		  .check = check_filled },
		{ "readOnly", FIELD_FLAG, offsetof(EnvWorkspace, read_only) },
		{ "target", FIELD_TEXT, offsetof(EnvWorkspace, target),
		  .check = check_absolute_path },
		{ 0 },
	};
	EnvWorkspace workspace = { 0 };

	if (decode_fields(&document->decoder, place, fields, &workspace))
		add_workspace(document, place, workspace);
}

static void decode_mount(const Document *document, const Place *pair)
{
	const Place key = place_key(pair);
	EnvWorkspace mount = { .for_kit = true };

	if (decode_value(&document->decoder, &key,
			 &(Field){ .type = FIELD_TEXT, .check = check_absolute_path },
			 &mount.target) &&
	    decode_value(&document->decoder, pair,
			 &(Field){ .type = FIELD_TEXT, .check = check_filled }, &mount.path))
		add_workspace(document, pair, mount);
}

static void add_port(Env *env, const EnvPort *added)
{
	size_t kept = 0;

	LIST_EACH(port, env->ports)
		if (!g_str_equal(port->spec, added->spec) &&
		    (port->origin.file == added->origin.file || port->sandbox != added->sandbox ||
		     port->udp != added->udp))
			env->ports.items[kept++] = *port;
	env->ports.count = kept;
	*arena_append(env->arena, &env->ports) = *added;
}

static void decode_port(const Document *document, const Place *place)
{
	struct Entry {
		unsigned sandbox, host;
		const char *protocol, *address;
	} entry = { .protocol = "", .address = "" };
	static const Field fields[] = {
		{ "sandbox", FIELD_UNSIGNED, offsetof(struct Entry, sandbox), .required = true,
		  .min = 1, .max = G_MAXUINT16 },
		{ "host", FIELD_UNSIGNED, offsetof(struct Entry, host), .max = G_MAXUINT16 },
		{ "protocol", FIELD_TEXT, offsetof(struct Entry, protocol) },
		{ "hostIP", FIELD_TEXT, offsetof(struct Entry, address) },
		{ 0 },
	};
	if (!decode_fields(&document->decoder, place, fields, &entry))
		return;

	g_autoptr(GString) spec = g_string_new(NULL);
	if (*entry.address)
		g_string_printf(
			spec, strchr(entry.address, ':') && *entry.address != '[' ? "[%s]:" : "%s:",
			entry.address);
	if (entry.host || *entry.address)
		g_string_append_printf(spec, "%u:", entry.host);
	g_string_append_printf(spec, "%u%s%s", entry.sandbox, *entry.protocol ? "/" : "",
			       entry.protocol);
	Port port;
	if (port_parse(spec->str, &port, NULL))
		add_port(document->env,
			 &(EnvPort){ arena_strdup(document->env->arena, spec->str), entry.sandbox,
				     *port.protocol == 'u', document_origin(document, place) });
	else
		decoder_error(&document->decoder, place,
			      _("\"protocol\" is tcp, tcp4, tcp6, udp, udp4 or udp6, and "
				"\"hostIP\" an address of that family"));
}

static void decode_host_command(const Document *document, const Place *place, EnvPhase phase)
{
	static const Field fields[] = {
		{ "command", FIELD_TEXT, offsetof(EnvCommand, command), .required = true },
		{ "name", FIELD_TEXT, offsetof(EnvCommand, name) },
		{ "workdir", FIELD_TEXT, offsetof(EnvCommand, directory) },
		{ "timeout", FIELD_TEXT, offsetof(EnvCommand, timeout), .check = check_duration },
		{ 0 },
	};
	Env *env = document->env;
	EnvCommand command = { phase, .directory = ".",
			       .origin = document_origin(document, place) };

	if (!decode_fields(&document->decoder, place, fields, &command))
		return;
	g_autofree char *directory = g_canonicalize_filename(command.directory, env->directory);
	command.directory =
		document_path(document, *command.directory == '~' ? command.directory : directory);
	*arena_append(env->arena, &env->commands) = command;
}

static void decode_lifecycle(const Document *document, const Place *place)
{
	const Field fields[] = {
		{ env_phase_names[0], FIELD_LIST, 0 },
		{ env_phase_names[1], FIELD_LIST, sizeof(Place) },
		{ env_phase_names[2], FIELD_LIST, 2 * sizeof(Place) },
		{ 0 },
	};
	Place lists[ENV_PHASES] = { 0 };

	decode_fields(&document->decoder, place, fields, lists);
	for (EnvPhase phase = 0; phase < ENV_PHASES; phase++)
		PLACE_EACH(item, &lists[phase])
			decode_host_command(document, &item, phase);
}

static void decode_mcp(const Document *document, const Place *place)
{
	static const Field block[] = { { "servers", FIELD_LIST, 0 }, { 0 } };
	static const Field fields[] = {
		{ "name", FIELD_TEXT, 0, .required = true },
		{ "url", FIELD_TEXT, FIELD_UNUSED },
		{ "command", FIELD_TEXT, FIELD_UNUSED },
		{ "args", FIELD_TEXT_LIST, FIELD_UNUSED },
		{ 0 },
	};
	Place servers = { 0 };

	decode_fields(&document->decoder, place, block, &servers);
	PLACE_EACH(server, &servers) {
		const char *name = NULL;
		if (!decode_fields(&document->decoder, &server, fields, &name))
			continue;
		if (!yaml_get(server.node, "url") == !yaml_get(server.node, "command"))
			decoder_error(&document->decoder, &server,
				      _("a server has either a \"url\" or a \"command\""));
		else
			decoder_warn(&document->decoder, &server,
				     _("kitbox has no MCP gateway, so the server \"%.100s\" is "
				       "left out; run it inside the sandbox instead"),
				     name);
	}
}

static const char *const *join_words(Arena *arena, const char *const *first,
				     const char *const *second)
{
	if (!first || !second)
		return first ? first : second;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_addv(builder, (const char **)first);
	g_strv_builder_addv(builder, (const char **)second);
	g_auto(GStrv) words = g_strv_builder_end(builder);
	return arena_strdupv(arena, (const char *const *)words);
}

typedef struct {
	const char *schema_version, *name, *agent;
	const char *const *entrypoint, *const *command;
	Place kits, workspace, workspaces, mounts, variables, options;
	Place secrets, registries, bindings, ports, mcp, lifecycle;
} Top;

static const Field top_fields[] = {
	{ "schemaVersion", FIELD_TEXT, offsetof(Top, schema_version),
	  .check = check_schema_version },
	{ "name", FIELD_TEXT, offsetof(Top, name) },
	{ "agent", FIELD_TEXT, offsetof(Top, agent), .check = check_filled },
	{ "args", FIELD_MAP, FIELD_UNUSED },
	{ "kits", FIELD_LIST, offsetof(Top, kits) },
	{ "workspace", FIELD_ANY, offsetof(Top, workspace) },
	{ "additionalWorkspaces", FIELD_LIST, offsetof(Top, workspaces) },
	{ "mounts", FIELD_MAP, offsetof(Top, mounts) },
	{ "env", FIELD_MAP, offsetof(Top, variables) },
	{ "entrypoint", FIELD_TEXT_LIST, offsetof(Top, entrypoint) },
	{ "cmd", FIELD_TEXT_LIST, offsetof(Top, command) },
	{ "sandboxOptions", FIELD_MAP, offsetof(Top, options) },
	{ "secrets", FIELD_MAP, offsetof(Top, secrets) },
	{ "registries", FIELD_MAP, offsetof(Top, registries) },
	{ "bindings", FIELD_MAP, offsetof(Top, bindings) },
	{ "ports", FIELD_LIST, offsetof(Top, ports) },
	{ "mcp", FIELD_MAP, offsetof(Top, mcp) },
	{ "lifecycle", FIELD_MAP, offsetof(Top, lifecycle) },
	{ 0 },
};

static void take_identity(const Document *document, const Place *root, const Top *top)
{
	Env *env = document->env;
	const Place name = place_get(root, "name");
	GError *problem = NULL;

	if (top->schema_version)
		env->schema_version = top->schema_version;
	if (top->agent)
		env->agent = anchor_reference(document, top->agent);
	document_note_origin(document, root, "agent", &env->agent_origin);
	if (!top->name || !*top->name)
		return;
	env->name = top->name;
	if (document->file->holds_defaults)
		error_set(&problem, ERROR_INVALID,
			  _("your defaults cannot have a name, as each project needs its own"));
	else
		request_check_name(top->name, &problem);
	document_check(document, &name, problem);
}

void document_decode(const Document *document, const Place *root)
{
	Env *env = document->env;
	Top top = { 0 };

	decode_fields(&document->decoder, root, top_fields, &top);
	take_identity(document, root, &top);
	env->entrypoint = join_words(env->arena, env->entrypoint, top.entrypoint);
	env->command = join_words(env->arena, env->command, top.command);
	env->variables = merge_pairs(document, env->variables, &top.variables, check_variable);
	PLACE_EACH(kit, &top.kits)
		decode_kit(document, &kit);
	decode_workspace(document, &top.workspace);
	PLACE_EACH(workspace, &top.workspaces)
		decode_further_workspace(document, &workspace);
	PLACE_EACH(mount, &top.mounts)
		decode_mount(document, &mount);
	PLACE_EACH(port, &top.ports)
		decode_port(document, &port);
	document_decode_options(document, &top.options);
	document_decode_secrets(document, &top.secrets);
	document_decode_registries(document, &top.registries);
	document_decode_bindings(document, &top.bindings);
	decode_mcp(document, &top.mcp);
	decode_lifecycle(document, &top.lifecycle);
}
