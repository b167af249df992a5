/* Strict decoding from tables, so that every schema reports the same mistake in the same words. */
#pragma once

#include <stdint.h>

#include "base/yaml.h"
#include "core/kit/kit.h"

typedef struct {
	const Kit *kit;
	Arena *arena; /* for what is decoded */
	Diagnostics *diagnostics;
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
	bool lone;     /* it was one reference and nothing else */
} Expansion;

typedef enum {
	FIELD_STRING,	   /* const char *, from a real string */
	FIELD_TEXT,	   /* const char *, from any scalar */
	FIELD_STRING_LIST, /* const char *const *, NULL-terminated */
	FIELD_TEXT_LIST,
	FIELD_BOOL, /* bool */
	FIELD_FLAG, /* bool, also from yes, no, on and off */
	FIELD_LIST, /* Place */
	FIELD_MAP,  /* Place */
	FIELD_ANY,  /* Place; set even for a null, which the other types take for absent */
} FieldType;

/* What is wrong with a string, or with a list's item, as an untranslated message; or NULL. */
typedef const char *FieldCheck(const char *text);

typedef struct {
	const char *name;
	FieldType type;
	size_t offset; /* or FIELD_UNUSED, to check the value and drop it */
	bool required;
	FieldCheck *check;
} Field;

#define FIELD_UNUSED SIZE_MAX

/* Fills @target from the map at @place. Absent fields keep their value. False on any error. */
bool decode_fields(const Decoder *decoder, const Place *place, const Field *fields, void *target);

/* Decodes the one value at @place, as if it were @field. */
bool decode_value(const Decoder *decoder, const Place *place, const Field *field, void *value);

/* Children of @place, whose node may be absent. A map's count is that of its pairs. */
size_t place_count(const Place *place);
Place place_at(const Place *place, size_t index);
Place place_get(const Place *place, const char *key);

bool place_is_symbolic(const Place *place);

/* Reports at @mark, under the path of @place, which may be NULL. */
void decoder_report(const Decoder *decoder, DiagnosticLevel level, YamlMark mark,
		    const Place *place, const char *message);

/* Reports an error at @place, or at its parent if it is absent, and returns false. */
bool decoder_error(const Decoder *decoder, const Place *place, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Whether more errors would only be counted. */
bool decoder_is_full(const Decoder *decoder);

/* A FieldCheck for names of arguments and variables. */
const char *check_identifier(const char *text);
size_t identifier_length(const char *text);
