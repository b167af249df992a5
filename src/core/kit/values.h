/* The user's answers to kits' arguments, and whether an answer is acceptable. */
#pragma once

#include "core/kit/kit.h"

#define KIT_VALUE_LIMIT ((size_t)64 * 1024)

typedef struct {
	const char *handle; /* NULL: for every kit that declares the name */
	const char *name;
	const char *value;
} KitValue;

KitValues *kit_values_new(void);
void kit_values_free(KitValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KitValues, kit_values_free)

/* Sets or, with a NULL @value, unsets one answer. @handle may be NULL. */
void kit_values_set(KitValues *values, const char *handle, const char *name, const char *value);

/*
 * The answers of --kit-args-file (@files) and --kit-arg (@pairs, each "[handle.]name=value"). Both
 * are NULL-terminated, or NULL. A flag beats every file, and a later file an earlier one. Among the
 * flags, or in one file, a value with a handle beats one without, and then the last one wins.
 */
KitValues *kit_values_load(const char *const *files, const char *const *pairs, GError **error);

/* The text of an args file with these answers. Refuses one that would not read back as it is. */
char *kit_values_format(const KitValues *values, GError **error);

/* The answer that the kit called @handle gets, or NULL. @values may be NULL. */
const char *kit_values_get(const KitValues *values, const char *handle, const char *name);

/* Every answer, oldest first. @values may be NULL. A change ends the life of what was returned. */
size_t kit_values_count(const KitValues *values);
const KitValue *kit_values_at(const KitValues *values, size_t index);

/* Sets each of @others, which may be NULL, in @values. */
void kit_values_set_all(KitValues *values, const KitValues *others);

typedef enum {
	KIT_ARG_VALID,
	KIT_ARG_MISSING,    /* required, and not answered */
	KIT_ARG_INCOMPLETE, /* more typing may make it valid */
	KIT_ARG_INVALID,
} KitArgState;

/*
 * Judges @value for @arg; NULL means unanswered, which judges the default. Unless it is valid,
 * @error gets the message that create would give. For KIT_ARG_INVALID, *@offset is the byte offset
 * of the first character that does not fit the pattern, else 0. Both may be NULL.
 */
KitArgState kit_arg_check(const KitArg *arg, const char *value, size_t *offset, GError **error);
