/*
 * The stored form of a plan, written and read from one set of tables. A new member is a new row,
 * which older plans lack and older programs ignore. FORMAT goes up only when ignoring is unsafe.
 */
#include <string.h>

#include "core/kit/builder.h"

enum {
	FORMAT = 1,
};

typedef enum {
	MEMBER_STRING,
	MEMBER_STRINGS,
	MEMBER_BOOL,
	MEMBER_UNSIGNED,
	MEMBER_ENUM,
	MEMBER_RECORD,
	MEMBER_LIST,
} MemberType;

typedef struct Member Member;
struct Member {
	const char *key;
	MemberType type;
	size_t offset;
	bool optional;		  /* a string or strings that may be NULL */
	const char *const *names; /* of an enum's values */
	const Member *members;	  /* of a record, or of a list's items */
	size_t item_size;
};

G_STATIC_ASSERT(sizeof(KitPhase) == sizeof(unsigned) && sizeof(PlanFileStage) == sizeof(unsigned));

static const Member origin_members[] = {
	{ "kit", MEMBER_STRING, offsetof(Origin, kit) },
	{ "file", MEMBER_STRING, offsetof(Origin, file) },
	{ "line", MEMBER_UNSIGNED, offsetof(Origin, line) },
	{ "column", MEMBER_UNSIGNED, offsetof(Origin, column) },
	{ "argument", MEMBER_STRING, offsetof(Origin, argument), .optional = true },
	{ 0 },
};

static const Member source_members[] = {
	{ "reference", MEMBER_STRING, offsetof(KitSource, reference) },
	{ "location", MEMBER_STRING, offsetof(KitSource, location), .optional = true },
	{ "handle", MEMBER_STRING, offsetof(KitSource, handle) },
	{ "file", MEMBER_STRING, offsetof(KitSource, file) },
	{ "text", MEMBER_STRING, offsetof(KitSource, text) },
	{ "recipe", MEMBER_STRING, offsetof(KitSource, recipe), .optional = true },
	{ "entrypoint", MEMBER_STRINGS, offsetof(KitSource, entrypoint), .optional = true },
	{ "command", MEMBER_STRINGS, offsetof(KitSource, command), .optional = true },
	{ "pin", MEMBER_STRING, offsetof(KitSource, pin), .optional = true },
	{ "image", MEMBER_STRING, offsetof(KitSource, image), .optional = true },
	{ "builtin", MEMBER_BOOL, offsetof(KitSource, builtin) },
	{ 0 },
};

static const Member arg_members[] = {
	{ "kit", MEMBER_STRING, offsetof(PlanArg, kit) },
	{ "name", MEMBER_STRING, offsetof(PlanArg, name) },
	{ "value", MEMBER_STRING, offsetof(PlanArg, value), .optional = true },
	{ "given", MEMBER_BOOL, offsetof(PlanArg, given) },
	{ 0 },
};

static const Member variable_members[] = {
	{ "name", MEMBER_STRING, offsetof(PlanVariable, name) },
	{ "value", MEMBER_STRING, offsetof(PlanVariable, value) },
	{ "origin", MEMBER_RECORD, offsetof(PlanVariable, origin), .members = origin_members },
	{ 0 },
};

static const char *const phase_names[] = { "install", "runtime", NULL };

static const Member rule_members[] = {
	{ "phase", MEMBER_ENUM, offsetof(PlanRule, phase), .names = phase_names },
	{ "deny", MEMBER_BOOL, offsetof(PlanRule, deny) },
	{ "host", MEMBER_STRING, offsetof(PlanRule, host) },
	{ "origin", MEMBER_RECORD, offsetof(PlanRule, origin), .members = origin_members },
	{ 0 },
};

static const Member hook_members[] = {
	{ "argv", MEMBER_STRINGS, offsetof(PlanHook, argv) },
	{ "user", MEMBER_STRING, offsetof(PlanHook, user) },
	{ "description", MEMBER_STRING, offsetof(PlanHook, description), .optional = true },
	{ "index", MEMBER_UNSIGNED, offsetof(PlanHook, index) },
	{ "filterEnv", MEMBER_BOOL, offsetof(PlanHook, filter_env) },
	{ "env", MEMBER_STRINGS, offsetof(PlanHook, env), .optional = true },
	{ "background", MEMBER_BOOL, offsetof(PlanHook, background) },
	{ "blocksAgent", MEMBER_BOOL, offsetof(PlanHook, blocks_agent) },
	{ "origin", MEMBER_RECORD, offsetof(PlanHook, origin), .members = origin_members },
	{ 0 },
};

static const char *const stage_names[] = { "before-install", "after-install", NULL };

static const Member file_members[] = {
	{ "path", MEMBER_STRING, offsetof(PlanFile, path) },
	{ "content", MEMBER_STRING, offsetof(PlanFile, content) },
	{ "mode", MEMBER_UNSIGNED, offsetof(PlanFile, mode) },
	{ "stage", MEMBER_ENUM, offsetof(PlanFile, stage), .names = stage_names },
	{ "rootOwned", MEMBER_BOOL, offsetof(PlanFile, root_owned) },
	{ "overwrite", MEMBER_BOOL, offsetof(PlanFile, overwrite) },
	{ "everyStart", MEMBER_BOOL, offsetof(PlanFile, every_start) },
	{ "staged", MEMBER_BOOL, offsetof(PlanFile, staged) },
	{ "description", MEMBER_STRING, offsetof(PlanFile, description), .optional = true },
	{ "origin", MEMBER_RECORD, offsetof(PlanFile, origin), .members = origin_members },
	{ 0 },
};

static const Member skip_members[] = {
	{ "type", MEMBER_STRING, offsetof(PlanSkip, type) },
	{ "reason", MEMBER_STRING, offsetof(PlanSkip, reason) },
	{ "required", MEMBER_BOOL, offsetof(PlanSkip, required) },
	{ "origin", MEMBER_RECORD, offsetof(PlanSkip, origin), .members = origin_members },
	{ 0 },
};

#define PLAN_LIST(name, item_members)                                                              \
	{                                                                                          \
		G_STRINGIFY(name), MEMBER_LIST, offsetof(Plan, name),                              \
			.members = (item_members),                                                 \
			.item_size = sizeof(*((Plan *)NULL)->name.items)                           \
	}

static const Member plan_members[] = {
	{ "workload", MEMBER_STRING, offsetof(Plan, workload), .optional = true },
	{ "launch", MEMBER_STRINGS, offsetof(Plan, launch), .optional = true },
	{ "launchTerminal", MEMBER_STRINGS, offsetof(Plan, launch_terminal), .optional = true },
	{ "interactive", MEMBER_STRINGS, offsetof(Plan, interactive), .optional = true },
	PLAN_LIST(kits, source_members),
	PLAN_LIST(args, arg_members),
	PLAN_LIST(environment, variable_members),
	PLAN_LIST(rules, rule_members),
	PLAN_LIST(install, hook_members),
	PLAN_LIST(startup, hook_members),
	PLAN_LIST(files, file_members),
	PLAN_LIST(skipped, skip_members),
	{ 0 },
};

static json_t *write_record(json_t *object, const Member *members, const void *record);

static json_t *write_list(const Member *member, const void *field)
{
	json_t *array = json_array();
	ARENA_LIST(const char) list;

	memcpy(&list, field, sizeof(list));
	for (size_t i = 0; i < list.count; i++)
		json_array_append_new(array, write_record(json_object(), member->members,
							  list.items + i * member->item_size));
	return array;
}

/* NULL for a member that is not set. */
static json_t *write_member(const Member *member, const void *field)
{
	switch (member->type) {
	case MEMBER_STRING: {
		const char *text = *(const char *const *)field;
		return text ? json_text(text) : NULL;
	}
	case MEMBER_STRINGS: {
		const char *const *strings = *(const char *const *const *)field;
		return strings ? json_from_strv(strings) : NULL;
	}
	case MEMBER_BOOL:
		return json_boolean(*(const bool *)field);
	case MEMBER_UNSIGNED:
		return json_integer(*(const unsigned *)field);
	case MEMBER_ENUM:
		return json_string(member->names[*(const unsigned *)field]);
	case MEMBER_RECORD:
		return write_record(json_object(), member->members, field);
	case MEMBER_LIST:
		return write_list(member, field);
	}
	g_assert_not_reached();
}

static json_t *write_record(json_t *object, const Member *members, const void *record)
{
	for (const Member *member = members; member->key; member++) {
		json_t *value = write_member(member, (const char *)record + member->offset);
		if (value)
			json_object_set_new(object, member->key, value);
	}
	return object;
}

json_t *plan_to_json(const Plan *plan)
{
	return write_record(json_pack("{si}", "format", FORMAT), plan_members, plan);
}

/* Each reader returns the key of what is damaged, or NULL. */
static const char *read_record(Arena *arena, const Member *members, const json_t *json,
			       void *record);

static const char *read_list(Arena *arena, const Member *member, const json_t *json, void *list)
{
	const char *damaged = !json || json_is_array(json) ? NULL : member->key;

	for (size_t i = 0; !damaged && i < json_array_size(json); i++)
		damaged = read_record(arena, member->members, json_array_get(json, i),
				      arena_list_grow(arena, list, member->item_size));
	return damaged;
}

static const char *read_enum(const Member *member, const json_t *json, unsigned *value)
{
	for (*value = 0; member->names[*value]; ++*value)
		if (g_strcmp0(member->names[*value], json_string_value(json)) == 0)
			return NULL;
	return member->key;
}

static const char *read_member(Arena *arena, const Member *member, const json_t *json, void *field)
{
	if (!json && member->optional)
		return NULL;
	switch (member->type) {
	case MEMBER_STRING:
		*(const char **)field = arena_strdup(arena, json_string_value(json));
		return json_is_string(json) ? NULL : member->key;
	case MEMBER_STRINGS: {
		g_auto(GStrv) strings = json_to_strv(json);
		*(const char *const **)field = arena_strdupv(arena, (const char *const *)strings);
		return json_is_array(json) ? NULL : member->key;
	}
	case MEMBER_BOOL:
		*(bool *)field = json_is_true(json);
		return !json || json_is_boolean(json) ? NULL : member->key;
	case MEMBER_UNSIGNED:
		*(unsigned *)field = (unsigned)json_integer_value(json);
		return !json || json_is_integer(json) ? NULL : member->key;
	case MEMBER_ENUM:
		return read_enum(member, json, field);
	case MEMBER_RECORD:
		return read_record(arena, member->members, json, field);
	case MEMBER_LIST:
		return read_list(arena, member, json, field);
	}
	g_assert_not_reached();
}

static const char *read_record(Arena *arena, const Member *members, const json_t *json,
			       void *record)
{
	const char *damaged = NULL;

	for (const Member *member = members; !damaged && member->key; member++)
		damaged = read_member(arena, member, json_object_get(json, member->key),
				      (char *)record + member->offset);
	return damaged;
}

Plan *plan_from_json(const json_t *json, GError **error)
{
	const json_int_t format = json_get_integer(json, "format");

	if (format > FORMAT) {
		error_set(error, ERROR_UNSUPPORTED,
			  _("the stored plan was made by a newer kitbox; upgrade to use it"));
		return NULL;
	}

	g_autoptr(Plan) plan = plan_new_empty();
	const char *damaged =
		format < 1 ? "format" : read_record(plan->arena, plan_members, json, plan);
	if (damaged) {
		error_set(error, ERROR_INVALID, _("the stored plan is damaged at \"%s\""), damaged);
		return NULL;
	}
	LIST_EACH(file, plan->files)
		file->size = strlen(file->content);
	return g_steal_pointer(&plan);
}
