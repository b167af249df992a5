/* ${{ }} references. They are replaced in parsed scalars, so no value can add structure. */
#pragma once

#include "core/kit/decoder.h"

typedef struct {
	const Decoder *decoder;
	/* One for each of the kit's arguments, NULL where there is none. NULL for no values. */
	const char *const *values;
	bool needs_values;    /* a reference with no value is an error, rather than kept */
	bool met_environment; /* set on a ${{ kit.env.NAME }}, which is kept */
	size_t size;	      /* of the text made so far */
} Expander;

/*
 * The tree at @place with its references replaced. Unchanged nodes are shared with it, and each
 * changed scalar has an Expansion as its tag.
 */
const YamlNode *expand_tree(Expander *expander, const Place *place);

/* Reports each undeclared reference in the descriptor's raw text, comments included. */
void expand_check_references(const Decoder *decoder);
