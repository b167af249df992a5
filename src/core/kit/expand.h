/* ${{ }} references. They are replaced in parsed scalars, so no value can add structure. */
#pragma once

#include "core/kit/decoder.h"

typedef struct {
	const Decoder *decoder;
	/* One for each of the kit's arguments, NULL where there is none. NULL for no values. */
	const char *const *values;
	bool needs_values; /* a reference with no value is an error, rather than kept */
	/* The value of a variable for ${{ kit.env.NAME }}, or NULL. May itself be NULL. */
	const char *(*variable)(const void *data, const char *name);
	const void *data;
	size_t size; /* of the text made so far */
} Expander;

/*
 * The tree at @place with its references replaced. Unchanged nodes are shared with it, and each
 * changed scalar has an Expansion as its tag.
 */
const YamlNode *expand_tree(Expander *expander, const Place *place);

/* Expands the bytes of a file that a v2 kit ships. Problems are reported at @place. */
KitFile expand_file(Expander *expander, const Place *place, const KitFile *file,
		    Expansion *expansion);

/* The text at @place with the kit's build arguments filled in. Other references stay. */
const char *expand_for_build(const Decoder *decoder, const Place *place);

/* The value of a build argument: the one given to the build, or else its default. */
const char *expand_build_value(const Kit *kit, const KitArg *arg);

/* The argument that @text is one reference to, or NULL. */
const KitArg *expand_lone_argument(const Kit *kit, const char *text);

/* @text, with each reference to the argument @from made one to @to. */
char *expand_rename(const Kit *kit, const char *text, const char *from, const char *to);

/* Reports each undeclared reference in the descriptor's raw text, comments included. */
void expand_check_references(const Decoder *decoder);

/*
 * The text of one scalar with @values, or with the defaults if that is NULL. NULL if an argument in
 * it has no value. Reports nothing.
 */
const char *expand_text(const Kit *kit, Arena *arena, const char *const *values,
			const YamlNode *node);
