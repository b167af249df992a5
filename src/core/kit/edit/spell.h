/* New values, written in the manner of the document that they go into. Lines end in "\n". */
#pragma once

#include "core/kit/edit/span.h"

typedef struct {
	int step;	 /* of a map under its key */
	int list_step;	 /* of a list under its key; may be 0 */
	bool json;	 /* every key and string is quoted */
	bool block_text; /* text of several lines may follow a | */
} Manner;

Manner manner_of(const char *text, const Span *root);

/* A value on one line. A string is quoted as @like is, where it can be; @like may be NULL. */
void spell_flow(GString *out, const Manner *manner, const YamlNode *node, const Span *like);
void spell_flow_pair(GString *out, const Manner *manner, const char *key, const YamlNode *value);

/* What follows the colon or, for an @item, the dash that stands at column @indent. */
void spell_value(GString *out, const Manner *manner, const YamlNode *node, const Span *like,
		 int indent, bool item);

/* "key: value", with no indent before it, for a map whose keys are at column @indent. */
void spell_pair(GString *out, const Manner *manner, const char *key, const YamlNode *value,
		int indent);
