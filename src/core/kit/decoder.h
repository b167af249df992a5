/* Strict decoding from tables, so that every schema reports the same mistake in the same words. */
#pragma once

#include <stdint.h>

#include "base/yaml.h"
#include "core/kit/checks.h"
#include "core/kit/kit.h"

typedef struct {
	const Kit *kit;
	Arena *arena; /* for what is decoded */
	Diagnostics *diagnostics;
	bool strict;		 /* see KitOptions */
	bool may_read;		 /* the kit's directory */
	bool tolerant;		 /* an unknown key is a concession, not an error */
	const KitValues *values; /* see KitOptions */
} Decoder;

/* A node and the way to it. Parents live on the stack: a path is spelt out only for a message. */
typedef struct Place Place;
struct Place {
	const YamlNode *node; /* NULL when absent */
	const Place *parent;
	const char *key; /* NULL for a list's item */
	size_t index;
};

/* The tag of a scalar that held references. */
typedef struct {
	ARENA_LIST(const char *) arguments; /* the name in each reference to one */
	bool symbolic; /* a reference is still there, so the value cannot be judged */
	bool lone;     /* it takes its type from the value */
} Expansion;

typedef enum {
	FIELD_STRING,	   /* const char *, from a real string in v3, else as FIELD_TEXT */
	FIELD_TEXT,	   /* const char *, from any scalar */
	FIELD_STRING_LIST, /* const char *const *, NULL-terminated */
	FIELD_TEXT_LIST,
	FIELD_BOOL,	/* bool */
	FIELD_FLAG,	/* bool, also from yes, no, on and off */
	FIELD_UNSIGNED, /* unsigned, from @min to @max */
	FIELD_NUMBER,	/* double, not negative */
	FIELD_RECORD,	/* a map whose @fields go to the same target */
	FIELD_LIST,	/* Place */
	FIELD_MAP,	/* Place */
	FIELD_ANY,	/* Place; set even for a null, which the other types take for absent */
} FieldType;

typedef struct Field Field;
struct Field {
	const char *name;
	FieldType type;
	size_t offset; /* or FIELD_UNUSED, to check the value and drop it */
	bool required;
	FieldCheck *check; /* of a string, or of a list's item */
	unsigned min, max;
	const Field *fields;
	const char *only;    /* the digits of the schema versions that have it; NULL for all */
	const char *instead; /* what the other of v1 and v2 calls it */
	bool early;	     /* early v2 kits had it too */
};

#define FIELD_UNUSED SIZE_MAX

/* Fills @target from the map at @place. An absent map is an empty one, and absent fields keep
 * their value. False on any error. */
bool decode_fields(const Decoder *decoder, const Place *place, const Field *fields, void *target);

/* Decodes the one value at @place, as if it were @field. */
bool decode_value(const Decoder *decoder, const Place *place, const Field *field, void *value);

/* Decodes a map of strings to "key=value" entries. NULL if it is absent or empty. */
const char *const *decode_pairs(const Decoder *decoder, const Place *map, FieldCheck *check_key);

/* A list is an argv, and a string is a script for sh. NULL if it is absent or wrong. */
const char *const *decode_command(const Decoder *decoder, const Place *place);

/* Children of @place, whose node may be absent. A map's count is that of its pairs. */
size_t place_count(const Place *place);
Place place_at(const Place *place, size_t index);
Place place_get(const Place *place, const char *key);

bool place_is_symbolic(const Place *place);

/* Whether there is a value, and it is not null. */
bool place_is_given(const Place *place);

/* Whether it is given and not empty. */
bool place_is_filled(const Place *place);

/* The key of a map's pair, under the pair's path. */
Place place_key(const Place *pair);

/* Such as "capabilities[1].config.path". */
const char *place_path(Arena *arena, const Place *place);

/* Walks a list's items or a map's values. */
#define PLACE_EACH(item, place)                                                                    \
	for (Place item = place_or_end(place, 0); (item).node;                                     \
	     (item) = place_or_end(place, (item).index + 1))
Place place_or_end(const Place *place, size_t index);

/* Reports at @mark, under the path of @place, which may be NULL. */
void decoder_report(const Decoder *decoder, DiagnosticLevel level, YamlMark mark,
		    const Place *place, const char *message);

/* Reports an error at @place, or at its parent if it is absent, and returns false. */
bool decoder_error(const Decoder *decoder, const Place *place, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

void decoder_warn(const Decoder *decoder, const Place *place, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Reports what kitbox reads but sbx does not: a warning or, when strict, an error. */
void decoder_concede(const Decoder *decoder, const Place *place, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Reports that @first and @second exclude each other, if @both. */
void decoder_exclude(const Decoder *decoder, const Place *map, bool both, const char *first,
		     const char *second);

/* Reports a list of strings that has a repeated item. */
void decoder_check_distinct(const Decoder *decoder, const Place *map, const char *key);

/* Whether more errors would only be counted. */
bool decoder_is_full(const Decoder *decoder);

/* 1, 2 or 3. */
int decoder_version(const Decoder *decoder);
