/* The new descriptor: the kit's own header and arguments, then its effective capabilities. */
#include <string.h>

#include "core/author/migrator.h"
#include "core/kit/effective.h"
#include "core/kit/expand.h"
#include "core/kit/mention.h"

#define VERSION_FORM "^[0-9]+(\\.[0-9A-Za-z-]+)*$"

static void put_text(Arena *arena, YamlNode *map, const char *key, const char *text)
{
	if (text)
		yaml_put(arena, map, key, yaml_new(arena, YAML_STRING, text, NULL));
}

static void put_strings(Arena *arena, YamlNode *map, const char *key, const char *const *strings)
{
	if (!strings || !*strings)
		return;
	YamlNode *list = yaml_put(arena, map, key, yaml_new(arena, YAML_LIST, NULL, NULL));
	for (; *strings; strings++)
		yaml_add(arena, list, yaml_new(arena, YAML_STRING, *strings, NULL));
}

static void name_arguments(Migrator *migrator)
{
	const Kit *kit = migrator->kit;

	migrator->names = arena_alloc(migrator->arena, (kit->args.count + 1) * sizeof(char *));
	LIST_EACH(arg, kit->args)
		if (!strchr(arg->name, '-'))
			migrator->names[arg - kit->args.items] =
				portable_name(migrator->arena, arg->name, migrator->taken);
	LIST_EACH(arg, kit->args) {
		const char **name = &migrator->names[arg - kit->args.items];
		if (*name)
			continue;
		*name = portable_name(migrator->arena, arg->name, migrator->taken);
		/* With no default, the two forms differ in the name of its reference. */
		migrator_note(migrator, !arg->default_value, arg->node->start.line,
			      _("A name cannot hold \"-\", so the argument %s is now %s."),
			      arg->name, *name);
	}
}

/* Exports each variable through the argument that is its whole value, or through one of its own. */
static void export_variable(const Migrator *migrator, YamlNode *args, const PlanVariable *open,
			    const PlanVariable *settled)
{
	const Kit *kit = migrator->kit;
	Arena *arena = migrator->arena;
	Mention mention;
	const bool depends = mention_find(kit, open->value, &mention);

	if (depends && mention.start == open->value && !*mention.end) {
		YamlNode *arg =
			(YamlNode *)yaml_get(args, migrator->names[mention.arg - kit->args.items]);
		if (!yaml_get(arg, "env")) {
			put_text(arena, arg, "env", open->name);
			return;
		}
	}

	const char *name = portable_name(migrator->arena, open->name, migrator->taken);
	YamlNode *arg = yaml_put(arena, args, name, yaml_new(arena, YAML_MAP, NULL, NULL));
	if (strstr(settled->value, "${{ kit.") || mention_find(kit, settled->value, &mention))
		yaml_put(arena, arg, "required", yaml_new(arena, YAML_BOOL, "true", NULL));
	else
		put_text(arena, arg, "default", settled->value);
	put_text(arena, arg, "env", open->name);
	if (depends)
		migrator_note(migrator, true, open->origin.line,
			      _("A variable cannot be made from arguments, so %s no longer follows "
				"%s. It is now the argument %s."),
			      open->name, open->origin.argument, name);
}

static YamlNode *describe_arguments(const Migrator *migrator)
{
	const Kit *kit = migrator->kit;
	Arena *arena = migrator->arena;
	YamlNode *args = yaml_new(arena, YAML_MAP, NULL, NULL);

	LIST_EACH(arg, kit->args) {
		YamlNode *map = yaml_put(arena, args, migrator->names[arg - kit->args.items],
					 yaml_new(arena, YAML_MAP, NULL, NULL));
		put_text(arena, map, "description", arg->description);
		put_text(arena, map, "default", arg->default_value);
		if (arg->required)
			yaml_put(arena, map, "required", yaml_new(arena, YAML_BOOL, "true", NULL));
		put_strings(arena, map, "enum", arg->choices);
		put_text(arena, map, "pattern", arg->pattern_text);
	}
	/* Keys hold no references, so both plans have the same variables in the same order. */
	for (size_t i = 0; i < migrator->open->environment.count; i++)
		export_variable(migrator, args, &migrator->open->environment.items[i],
				&migrator->settled->environment.items[i]);
	return args;
}

static void put_version(const Migrator *migrator, YamlNode *root)
{
	const char *version = migrator->kit->version;

	if (!version)
		return;
	if (g_regex_match_simple(VERSION_FORM, version + (*version == 'v'), G_REGEX_DOLLAR_ENDONLY,
				 0))
		put_text(migrator->arena, root, "version", version + (*version == 'v'));
	else
		migrator_note(migrator, false, yaml_get(migrator->kit->root, "version")->start.line,
			      _("A version is numbers and dots, so \"%s\" is left out."), version);
}

/* The agent that the kit is for. A parent that could not be merged in becomes one too. */
static const char *required_agent(const Migrator *migrator)
{
	const char *agent = NULL;

	LIST_EACH(relation, migrator->kit->relations)
		if (relation->kind == KIT_REQUIRES_AGENT)
			agent = expand_text(migrator->kit, migrator->arena, NULL, relation->node);
	LIST_EACH(part, migrator->kit->parts) {
		const bool is_name =
			part->role == KIT_PART_PARENT && !strpbrk(part->reference, "/:.");
		if (is_name && !migrator_image(migrator))
			agent = part->reference;
		if (part->kit && !part->kit->source.builtin)
			migrator_note(migrator, false, part->node->start.line,
				      _("A kit cannot inherit, so what %s declares is copied in."),
				      part->reference);
		else
			migrator_note(
				migrator, true, part->node->start.line,
				_("A kit cannot inherit, so use the new kit together with %s."),
				part->reference);
	}
	return g_strcmp0(agent, KIT_SHELL) == 0 ? NULL : agent;
}

static YamlNode *describe_header(const Migrator *migrator)
{
	const Kit *kit = migrator->kit;
	Arena *arena = migrator->arena;
	const bool is_workload = migrator_image(migrator) != NULL;
	const char *agent = required_agent(migrator);
	YamlNode *root = yaml_new(arena, YAML_MAP, NULL, NULL);

	put_text(arena, root, "schemaVersion", "3");
	put_text(arena, root, "kind", kit_kind_name(is_workload ? KIT_WORKLOAD : KIT_MIXIN));
	put_text(arena, root, "displayName",
		 kit->display_name ? kit->display_name : kit->source.handle);
	put_text(arena, root, "description", kit->description);
	put_version(migrator, root);
	put_text(arena, root, "sourceUrl", kit->source_url);
	put_strings(arena, root, "licenses", kit->licenses);
	if (is_workload)
		put_strings(arena, root, "provides",
			    (const char *const[]){ kit->source.handle, NULL });
	put_strings(arena, root, "requires", (const char *const[]){ agent, NULL });
	return root;
}

static bool is_typed(const char *value)
{
	const YamlKind kind = value ? yaml_plain_kind(value) : YAML_NULL;
	return kind != YAML_NULL && kind != YAML_STRING;
}

/* Whether @arg is likely to get a number or a boolean. */
static bool may_be_typed(const KitArg *arg)
{
	static const char *const samples[] = { "1",	"80",  "443",  "8080",
					       "30000", "1.5", "true", NULL };

	for (const char *const *value = arg->choices ? arg->choices : samples; *value; value++)
		if (is_typed(*value) && kit_arg_check(arg, *value, NULL, NULL) == KIT_ARG_VALID)
			return true;
	return is_typed(arg->default_value);
}

/* In v3 a lone reference takes its value's type. With an empty argument after it, it stays text. */
static void keep_text(const Migrator *migrator, YamlNode *node, const char **empty)
{
	static const char *const exempt[] = { "container", "allow", "deny", NULL };
	const KitArg *arg = node->text ? expand_lone_argument(migrator->kit, node->text) : NULL;
	const size_t step = node->kind == YAML_MAP ? 2 : 1;

	if (arg && may_be_typed(arg)) {
		*empty = *empty ? *empty
				: portable_name(migrator->arena, "as_text", migrator->taken);
		node->text =
			arena_printf(migrator->arena, "%s${{ kit.args.%s }}", node->text, *empty);
	}
	for (size_t i = 0; i < node->children.count; i += step)
		if (step == 1 || !g_strv_contains(exempt, node->children.items[i]->text))
			keep_text(migrator, (YamlNode *)node->children.items[i + step - 1], empty);
}

static void declare_empty(const Migrator *migrator, YamlNode *args, const char *name)
{
	Arena *arena = migrator->arena;
	YamlNode *arg = yaml_put(arena, args, name, yaml_new(arena, YAML_MAP, NULL, NULL));

	put_text(arena, arg, "description", "Keeps the value before it a string");
	put_text(arena, arg, "default", "");
	put_strings(arena, arg, "enum", (const char *const[]){ "", NULL });
	migrator_note(migrator, false, yaml_get(migrator->kit->root, "args")->start.line,
		      _("A reference with no text around it takes its value's type, so the empty "
			"argument %s follows those that must stay strings."),
		      name);
}

static const char *rename_references(const Migrator *migrator, const char *text)
{
	const Kit *kit = migrator->kit;
	g_autoptr(GString) renamed = g_string_new(NULL);

	for (Mention found; mention_find(kit, text, &found); text = found.end) {
		const char *name = migrator->names[found.arg - kit->args.items];
		const bool stays = g_str_equal(name, found.arg->name);
		g_string_append_len(renamed, text, (stays ? found.end : found.start) - text);
		if (!stays)
			g_string_append_printf(renamed, "${{ kit.args.%s }}", name);
	}
	return arena_strdup(migrator->arena, g_string_append(renamed, text)->str);
}

const char *migrator_descriptor(Migrator *migrator)
{
	Arena *arena = migrator->arena;

	name_arguments(migrator);

	YamlNode *root = describe_header(migrator), *args = describe_arguments(migrator);
	PortableNotes lost = { 0 };
	const Plan adapted = migrator_adapt(migrator, &lost);
	const YamlNode *capabilities = yaml_get(plan_effective(&adapted, arena), "capabilities");
	const char *empty = NULL;
	if (capabilities) {
		portable_text(&adapted, capabilities, NULL, arena, &lost);
		keep_text(migrator, (YamlNode *)capabilities, &empty);
	}
	LIST_EACH(note, lost)
		migrator_note(migrator, true, MAX(note->origin.line, 1), "%s", note->text);
	if (empty)
		declare_empty(migrator, args, empty);
	if (args->children.count > 0)
		yaml_put(arena, root, "args", args);
	if (capabilities)
		yaml_put(arena, root, "capabilities", (YamlNode *)capabilities);

	/* A name has only characters that every style of YAML writes as they are. */
	g_autofree char *text = yaml_format(root);
	return arena_printf(arena, "# syntax=docker/sandbox-kit:3\n%s",
			    rename_references(migrator, text));
}
