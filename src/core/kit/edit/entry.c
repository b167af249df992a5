/* An edit changes a copy of the kit's tree, and rewrite.h then makes the text read that way. */
#include "core/kit/edit/entry.h"

#include <string.h>

#include "core/kit/edit/layout.h"
#include "core/kit/edit/rename.h"
#include "core/kit/edit/rewrite.h"
#include "core/kit/edit/tree.h"
#include "core/match/host.h"

static bool differs(const Entry *a, const Entry *b, EntryFieldId id)
{
	return g_strcmp0(a->values[id], b->values[id]) != 0;
}

/* NULL unless the kit's credentials are all for one service. */
static const char *only_service(const Kit *kit)
{
	g_autoptr(Arena) arena = arena_new();
	const Entries entries = entries_of(kit, arena);
	const char *service = NULL;

	LIST_EACH(entry, entries) {
		if (entry->kind != ENTRY_CREDENTIAL)
			continue;
		if (service && !g_str_equal(service, entry->values[ENTRY_KEY]))
			return NULL;
		service = entry->values[ENTRY_KEY];
	}
	return service;
}

Entry entry_new(const Kit *kit, EntryKind kind)
{
	Entry entry = { kind };

	for (const EntryField *field = entry_schemas[kind].fields; field->name; field++)
		entry.values[field->id] = entry_field_applies(kit, field) ? field->initial : NULL;
	if (kind == ENTRY_INJECT)
		entry.values[ENTRY_SERVICE] = only_service(kit);
	return entry;
}

const Entry *entries_find(const Entries *entries, const Entry *entry)
{
	static const EntryFieldId marks[] = { ENTRY_KEY,     ENTRY_PHASE, ENTRY_DENY,
					      ENTRY_METHODS, ENTRY_PATHS, ENTRY_SERVICE };

	LIST_EACH(other, *entries) {
		bool same = other->kind == entry->kind && entry->kind != ENTRY_HOOK;
		for (size_t i = 0; same && i < G_N_ELEMENTS(marks); i++)
			same = !differs(other, entry, marks[i]);
		if (same)
			return other;
	}
	return NULL;
}

static YamlNode *new_string(Arena *arena, const char *text)
{
	return yaml_new(arena, YAML_STRING, text, NULL);
}

static YamlNode *new_list(Arena *arena, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, ",", -1);
	g_autoptr(GPtrArray) items = g_ptr_array_new_null_terminated(1, NULL, true);

	for (char **part = parts; *part; part++)
		if (*g_strstrip(*part))
			g_ptr_array_add(items, *part);
	return tree_flow_list(arena, (const char *const *)items->pdata);
}

/* An argv that hands a script to a shell keeps its shell. Before v3, the stage sets the form. */
static YamlNode *new_command(const Layout *layout, const Entry *entry, YamlNode *old)
{
	const char *script = entry->values[ENTRY_KEY];
	const YamlNode *shell = tree_find(old, "0"), *option = tree_find(old, "1");
	const bool scripted = option && old->children.count == 3 &&
			      g_strcmp0(option->text, "-c") == 0 && shell->text &&
			      g_str_has_suffix(shell->text, "sh");

	if (layout->v3 ? !scripted : g_str_equal(entry->values[ENTRY_PHASE], "install"))
		return new_string(layout->arena, script);
	return tree_flow_list(layout->arena, (const char *const[]){ scripted ? shell->text : "sh",
								    "-c", script, NULL });
}

/* NULL unless @text is a map. */
static YamlNode *new_map(Arena *arena, const char *text)
{
	const YamlNode *map = yaml_parse(arena, text, &(YamlMark){ 0 }, NULL);
	return map && map->kind == YAML_MAP ? tree_copy(arena, map) : NULL;
}

static void write_field(const Layout *layout, YamlNode *node, const Entry *entry,
			const EntryField *field)
{
	Arena *arena = layout->arena;
	bool inverted = false;
	const char *path = layout_path(layout, field, &inverted);
	const char *text = entry->values[field->id];

	if (!path || !*path)
		return;
	if (!text) {
		tree_remove(node, tree_find(node, path));
		return;
	}
	const YamlNode *value =
		field->type == ENTRY_LIST      ? new_list(arena, text)
		: field->type == ENTRY_MAP     ? new_map(arena, text)
		: field->type == ENTRY_COMMAND ? new_command(layout, entry, tree_find(node, path))
		: field->type == ENTRY_SWITCH
			? yaml_new(arena, YAML_BOOL, inverted ? "false" : "true", NULL)
			: new_string(arena, text);
	*tree_reach(arena, node, path, value->kind) = *value;
}

static void write_rule(const Layout *layout, YamlNode *node, const Entry *entry)
{
	Arena *arena = layout->arena;
	const char *methods = entry->values[ENTRY_METHODS], *paths = entry->values[ENTRY_PATHS];
	YamlNode *hosts = new_list(arena, entry->values[ENTRY_KEY]);

	if (!methods && !paths && hosts->children.count == 1) {
		*node = *hosts->children.items[0];
		return;
	}
	*node = (YamlNode){ YAML_MAP };
	yaml_put(arena, node, "hosts", hosts);
	if (methods || paths) {
		g_autofree char *upper = g_ascii_strup(methods ? methods : "ANY", -1);
		yaml_put(arena, node, "methods", new_list(arena, upper));
	}
	if (paths)
		yaml_put(arena, node, "paths", new_list(arena, paths));

	/* Only the second version of the capability has such rules. It reads all of the first's. */
	YamlNode *type = tree_find(layout_capability(layout, LAYOUT_NETWORK), "type");
	if (type)
		type->text = LAYOUT_NETWORK "2";
}

/* A new section goes where kits usually have it: arguments first, and long texts last. */
static YamlNode *reach_section(const Layout *layout, const char *path, YamlKind kind)
{
	static const char *const order[] = {
		"args",	 "kits",     "capabilities",	  "permissions",  "caps",   "credentials",
		"setup", "commands", "agentInstructions", "agentContext", "memory", "build",
		NULL
	};
	YamlNode *root = (YamlNode *)layout->root;
	const size_t count = root->children.count;
	YamlNode *section = tree_reach(layout->arena, root, path, kind);

	for (size_t i = 0; root->children.count > count && order[i]; i++)
		if (g_str_has_prefix(path, order[i]))
			tree_move_last_before(root, &order[i + 1]);
	return section;
}

static const Shelf *find_shelf(const Layout *layout, const Entry *entry)
{
	const Shelf *found = NULL;

	for (const Shelf *shelf = layout->shelves; shelf->path; shelf++)
		if (shelf->kind == entry->kind && shelf->deny == !!entry->values[ENTRY_DENY] &&
		    (!shelf->phase || g_strcmp0(shelf->phase, entry->values[ENTRY_PHASE]) == 0) &&
		    (!found || tree_find(layout->root, shelf->path)))
			found = shelf;
	return found;
}

/* The credential that the domain @inject belongs to; its node is NULL if there is none. */
static Entry credential_of(const Layout *layout, const Entry *inject)
{
	const Entries entries = layout_entries(layout);
	Entry found = { 0 };

	/* A service may have one for each phase. */
	LIST_EACH(entry, entries) {
		if (entry->kind != ENTRY_CREDENTIAL ||
		    g_strcmp0(entry->values[ENTRY_KEY], inject->values[ENTRY_SERVICE]) != 0)
			continue;
		const YamlNode *list = tree_find(entry->node, layout_key_path(layout, "inject"));
		for (size_t i = 0; list && i < list->children.count; i++)
			if (list->children.items[i] == inject->node)
				return *entry;
		if (!found.node || g_strcmp0(entry->values[ENTRY_PHASE], "runtime") == 0)
			found = *entry;
	}
	return found;
}

/* Adds @node to the list that @entry belongs in, and returns it as it stands there. */
static YamlNode *shelve(const Layout *layout, const Entry *entry, YamlNode *node)
{
	Arena *arena = layout->arena;
	const Shelf *shelf = find_shelf(layout, entry);

	if (entry->kind == ENTRY_INJECT)
		return yaml_add(arena,
				tree_reach(arena, (YamlNode *)credential_of(layout, entry).node,
					   layout_key_path(layout, "inject"), YAML_LIST),
				node);
	if (entry->kind == ENTRY_ARG)
		return yaml_put(arena, reach_section(layout, shelf->path, YAML_MAP),
				entry->values[ENTRY_KEY], node);
	if (!shelf->type)
		return yaml_add(arena, reach_section(layout, shelf->path, YAML_LIST), node);

	YamlNode *holder = *shelf->path ? layout_capability(layout, shelf->type) : NULL;
	if (!holder) {
		holder = yaml_add(arena, reach_section(layout, "capabilities", YAML_LIST),
				  yaml_new(arena, YAML_MAP, NULL, NULL));
		yaml_put(arena, holder, "type",
			 new_string(arena, arena_printf(arena, "%s1", shelf->type)));
	}
	return *shelf->path
		       ? yaml_add(arena, tree_reach(arena, holder, shelf->path, YAML_LIST), node)
		       : holder;
}

/* A capability with no config left goes with its last entry. */
static void unshelve(const Layout *layout, const YamlNode *node)
{
	YamlNode *root = (YamlNode *)layout->root;

	tree_remove(root, node);
	for (const Shelf *shelf = layout->shelves; shelf->path; shelf++) {
		const YamlNode *holder =
			shelf->type ? layout_capability(layout, shelf->type) : NULL;
		if (holder && !yaml_get(holder, "config"))
			tree_remove(root, holder);
	}
}

static bool check_hosts(Arena *arena, const char *hosts, GError **error)
{
	const YamlNode *list = new_list(arena, hosts);

	LIST_EACH(host, list->children)
		if (!strstr((*host)->text, "${{") &&
		    !host_pattern_parse(&(HostPattern){ 0 }, (*host)->text, error))
			return false;
	return true;
}

static bool check_field(const Layout *layout, const EntryField *field, const char *text,
			GError **error)
{
	const bool missing = !text || !*text;

	if (missing && (field->id == ENTRY_KEY || field->id == ENTRY_SERVICE ||
			(field->choices && layout_path(layout, field, &(bool){ false }))))
		return error_set(error, ERROR_INVALID, _("%s: a value is needed"), field->name);
	if (!text)
		return true;
	if (!layout_path(layout, field, &(bool){ false }))
		return error_set(error, ERROR_UNSUPPORTED, _("%s: only a v3 kit has this"),
				 field->name);
	if (!g_utf8_validate(text, -1, NULL))
		return error_set(error, ERROR_INVALID, _("%s: this is not UTF-8 text"),
				 field->name);
	if (field->type == ENTRY_MAP && !new_map(layout->arena, text))
		return error_set(error, ERROR_INVALID, _("%s: this is not a JSON object"),
				 field->name);
	if (field->choices && !g_strv_contains(field->choices, text))
		return error_set(error, ERROR_INVALID, _("%s: \"%s\" is neither %s nor %s"),
				 field->name, text, field->choices[0], field->choices[1]);
	return true;
}

static bool check_entry(const Layout *layout, const Entry *old, const Entry *new, GError **error)
{
	const Entries entries = layout_entries(layout);
	const Entry *twin = entries_find(&entries, new);
	const YamlNode *credentials = yaml_get(layout->root, "credentials");

	for (const EntryField *field = entry_schemas[new->kind].fields; field->name; field++)
		if ((!old || differs(old, new, field->id)) &&
		    !check_field(layout, field, new->values[field->id], error))
			return false;
	if (twin && (!old || twin->number != old->number))
		return error_set(error, ERROR_EXISTS, _("the kit has \"%s\" already, on line %u"),
				 new->values[ENTRY_KEY], twin->line);
	if (new->kind == ENTRY_INJECT && !credential_of(layout, new).node)
		return error_set(error, ERROR_NOT_FOUND, _("the kit has no credential for \"%s\""),
				 new->values[ENTRY_SERVICE]);
	if (new->kind == ENTRY_CREDENTIAL && credentials && credentials->kind == YAML_MAP)
		return error_set(error, ERROR_UNSUPPORTED,
				 _("this kit's credentials are in the v1 form; use an editor"));
	return new->kind != ENTRY_RULE || check_hosts(layout->arena, new->values[ENTRY_KEY], error);
}

/* A default and "required" exclude each other, and the one just given wins. */
static void settle_argument(const Entry *old, Entry *new)
{
	const char **values = new->values;

	if (values[ENTRY_DEFAULT] && values[ENTRY_REQUIRED])
		values[old->values[ENTRY_REQUIRED] ? ENTRY_REQUIRED : ENTRY_DEFAULT] = NULL;
	if (!values[ENTRY_DEFAULT] && (!old->node || old->values[ENTRY_DEFAULT]))
		values[ENTRY_REQUIRED] = ENTRY_YES;
}

/* The header and its value come and go with the domain. */
static void settle_credential(const Layout *layout, Entry *old, Entry *new)
{
	const char **values = new->values;

	if (values[ENTRY_DOMAIN] && !old->values[ENTRY_DOMAIN] && old->node &&
	    !values[ENTRY_HEADER]) {
		values[ENTRY_HEADER] = ENTRY_USUAL_HEADER;
		values[ENTRY_FORMAT] =
			values[ENTRY_FORMAT] ? values[ENTRY_FORMAT] : ENTRY_USUAL_FORMAT;
	} else if (!values[ENTRY_DOMAIN] && old->values[ENTRY_DOMAIN]) {
		tree_remove((YamlNode *)old->node,
			    tree_find(old->node, layout_key_path(layout, "inject.0")));
		/* The next domain, if any, is now the first, and none of this is written into it.
		 */
		old->values[ENTRY_DOMAIN] = NULL;
		values[ENTRY_HEADER] = old->values[ENTRY_HEADER];
		values[ENTRY_FORMAT] = old->values[ENTRY_FORMAT];
	} else if (!values[ENTRY_DOMAIN] &&
		   g_strcmp0(values[ENTRY_HEADER], ENTRY_USUAL_HEADER) == 0) {
		values[ENTRY_HEADER] = values[ENTRY_FORMAT] = NULL;
	}
}

static bool apply(const Layout *layout, const Entry *existing, const Entry *given, GError **error);

static bool allow_host(const Layout *layout, const char *host, const char *phase, GError **error)
{
	const Entries entries = layout_entries(layout);
	Entry rule = { ENTRY_RULE, { [ENTRY_KEY] = host, [ENTRY_PHASE] = phase } };

	/* One that limits the host by method or path is the author's choice. */
	const char *secure = strchr(host, ':') ? host : arena_printf(layout->arena, "%s:443", host);
	LIST_EACH(entry, entries) {
		const char *hosts = entry->values[ENTRY_KEY];
		g_auto(GStrv) names = g_strsplit_set(hosts, ", ", -1);
		if (entry->kind == ENTRY_RULE && !entry->values[ENTRY_DENY] &&
		    !differs(entry, &rule, ENTRY_PHASE) &&
		    (g_strv_contains((const char *const *)names, host) ||
		     g_strv_contains((const char *const *)names, secure)))
			return true;
	}
	rule.values[ENTRY_KEY] = secure;
	return apply(layout, NULL, &rule, error);
}

/* Both are lists with commas between, or NULL. A kit with no phases has NULL @phases. */
static bool allow_hosts(const Layout *layout, const char *hosts, const char *phases, GError **error)
{
	const YamlNode *names = new_list(layout->arena, hosts ? hosts : "");
	const YamlNode *stages = new_list(layout->arena, phases ? phases : "");

	LIST_EACH(name, names->children) {
		if (!phases && !allow_host(layout, (*name)->text, NULL, error))
			return false;
		LIST_EACH(stage, stages->children)
			if (!allow_host(layout, (*name)->text, (*stage)->text, error))
				return false;
	}
	return true;
}

/* A credential is of no use without its placeholder and rules for its hosts. */
static bool complete_credential(const Layout *layout, const Entry *old, const Entry *new,
				GError **error)
{
	static const EntryFieldId hosts[] = { ENTRY_DOMAIN, ENTRY_TOKEN_HOST,
					      ENTRY_RESOURCE_HOSTS };

	if (new->values[ENTRY_VARIABLE] && !old->values[ENTRY_VARIABLE])
		tree_reach(layout->arena, (YamlNode *)new->node,
			   layout_key_path(layout, "proxyManaged"), YAML_BOOL)
			->text = "true";
	for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
		if ((differs(old, new, hosts[i]) || differs(old, new, ENTRY_PHASE)) &&
		    !allow_hosts(layout, new->values[hosts[i]], new->values[ENTRY_PHASE], error))
			return false;
	return true;
}

static bool complete(const Layout *layout, const Entry *old, const Entry *new, GError **error)
{
	if (new->kind == ENTRY_INJECT && differs(old, new, ENTRY_KEY))
		return allow_hosts(layout, new->values[ENTRY_KEY],
				   credential_of(layout, new).values[ENTRY_PHASE], error);
	return new->kind != ENTRY_CREDENTIAL || complete_credential(layout, old, new, error);
}

static bool apply(const Layout *layout, const Entry *existing, const Entry *given, GError **error)
{
	Entry old = existing ? *existing : (Entry){ given->kind };
	Entry new = *given;

	new.node = old.node;
	if (!check_entry(layout, existing, &new, error))
		return false;
	if (new.kind == ENTRY_ARG)
		settle_argument(&old, &new);
	if (new.kind == ENTRY_CREDENTIAL)
		settle_credential(layout, &old, &new);
	if (new.values[ENTRY_SCHEME] && !old.values[ENTRY_SCHEME] &&
	    g_strcmp0(new.values[ENTRY_FORMAT], ENTRY_USUAL_FORMAT) == 0)
		new.values[ENTRY_FORMAT] = NULL;

	const bool moves = old.node && (find_shelf(layout, &old) != find_shelf(layout, &new) ||
					differs(&old, &new, ENTRY_SERVICE));
	YamlNode *node = (YamlNode *)old.node;
	if (!node || moves)
		node = shelve(layout, &new,
			      node ? tree_copy(layout->arena, node)
				   : yaml_new(layout->arena, YAML_MAP, NULL, NULL));
	if (moves)
		unshelve(layout, old.node);
	new.node = node;
	if (new.kind == ENTRY_RULE)
		write_rule(layout, node, &new);
	else if (node->kind != YAML_MAP)
		*node = (YamlNode){ YAML_MAP };
	for (const EntryField *field = entry_schemas[new.kind].fields; field->name; field++)
		if (differs(&old, &new, field->id) || (moves && field->type == ENTRY_COMMAND))
			write_field(layout, node, &new, field);
	return complete(layout, &old, &new, error);
}

static bool open_layout(Layout *layout, const Kit *kit, const char *text, Arena *arena,
			GError **error)
{
	const YamlNode *root = yaml_parse(arena, text, &(YamlMark){ 0 }, NULL);

	if (!root || root->kind != YAML_MAP)
		return error_set(
			error, ERROR_UNSUPPORTED,
			_("a descriptor inside a Dockerfile's comments can be changed only "
			  "in an editor"));
	*layout = layout_of(kit, tree_copy(arena, root), arena);
	return true;
}

char *entry_edit(const Kit *kit, const Entry *old, const Entry *new, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	Layout layout = { 0 };
	const bool renames = old && new && old->kind == ENTRY_ARG &&new->values[ENTRY_KEY] &&
			     differs(old, new, ENTRY_KEY);
	g_autofree char *text = renames ? rename_argument(kit, old->values[ENTRY_KEY],
							  new->values[ENTRY_KEY], error)
					: g_strdup(kit->source.text);

	if (!text || !open_layout(&layout, kit, text, arena, error))
		return NULL;
	const Entries copies = layout_entries(&layout);
	LIST_EACH(copy, copies)
		if (old && copy->kind == old->kind && copy->number == old->number)
			old = copy;
	if (!new &&old)
		unshelve(&layout, old->node);
	else if (new && !apply(&layout, old, new, error))
		return NULL;
	return rewrite_yaml(text, layout.root, error);
}

char *entry_add_all(const Kit *kit, const char *text, const Entry *entries, size_t count,
		    GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	Layout layout = { 0 };

	if (!open_layout(&layout, kit, text, arena, error))
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (!apply(&layout, NULL, &entries[i], error))
			return NULL;
	return rewrite_yaml(text, layout.root, error);
}
