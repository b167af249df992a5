/* The stored form of a plan. FORMAT goes up only when ignoring a new member is unsafe. */
#include <string.h>

#include "core/kit/builder.h"
#include "core/kit/plan_members.h"

enum {
	FORMAT = 1,
};

typedef struct {
	const char *content;
	size_t size;
} Bytes;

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

/* Text is a string, and anything else is {"base64": ...}. */
static json_t *write_bytes(const Bytes *bytes)
{
	if (g_utf8_validate_len(bytes->content, bytes->size, NULL))
		return json_stringn_nocheck(bytes->content, bytes->size);

	g_autofree char *encoded = g_base64_encode((const guchar *)bytes->content, bytes->size);
	return json_pack("{ss}", "base64", encoded);
}

/* Whether no kit declared this nested record, which then has no origin. */
static bool is_unset(const Member *members, const void *record)
{
	for (const Member *member = members; member->key; member++)
		if (g_str_equal(member->key, "origin"))
			return !((const Origin *)((const char *)record + member->offset))->kit;
	return false;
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
	case MEMBER_SIZE:
		return json_integer((json_int_t) * (const uint64_t *)field);
	case MEMBER_DOUBLE:
		return json_real(*(const double *)field);
	case MEMBER_BYTES:
		return write_bytes(field);
	case MEMBER_ENUM:
		return json_string(member->names[*(const unsigned *)field]);
	case MEMBER_RECORD:
		return is_unset(member->members, field)
			       ? NULL
			       : write_record(json_object(), member->members, field);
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
	const char *damaged = json_is_array(json) ? NULL : member->key;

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

static bool read_bytes(Arena *arena, const json_t *json, Bytes *bytes)
{
	const char *encoded = json_get_string(json, "base64");
	g_autofree char *decoded = encoded ? (char *)g_base64_decode(encoded, &bytes->size) : NULL;

	if (!encoded)
		bytes->size = json_string_length(json);
	bytes->content =
		arena_strndup(arena, encoded ? decoded : json_string_value(json), bytes->size);
	return bytes->content;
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
		return json_is_boolean(json) ? NULL : member->key;
	case MEMBER_UNSIGNED:
		*(unsigned *)field = (unsigned)json_integer_value(json);
		return json_is_integer(json) ? NULL : member->key;
	case MEMBER_SIZE:
		*(uint64_t *)field = (uint64_t)json_integer_value(json);
		return json_is_integer(json) ? NULL : member->key;
	case MEMBER_DOUBLE:
		*(double *)field = json_number_value(json);
		return json_is_number(json) ? NULL : member->key;
	case MEMBER_BYTES:
		return read_bytes(arena, json, field) ? NULL : member->key;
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
	return g_steal_pointer(&plan);
}
