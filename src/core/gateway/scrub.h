/* Replaces secrets in text that arrives in pieces, holding back only what may be the start of one.
 */
#pragma once

#include "core/gateway/http.h"

typedef struct Scrubber Scrubber;

Scrubber *scrubber_new(void);
void scrubber_free(Scrubber *scrubber);

/* Copies both. An empty @secret is ignored. */
void scrubber_add(Scrubber *scrubber, const char *secret, const char *placeholder);

/* Adds to @output what is now known to be safe. After the @last piece nothing is held back. */
void scrubber_feed(Scrubber *scrubber, Slice piece, bool last, Buffer *output);

/* The same for a whole @text, leaving alone what scrubber_feed() holds. */
void scrubber_apply(Scrubber *scrubber, Slice text, Buffer *output);

/* Scrubs, in place, the lines of a head that start at @offset in @text. */
void scrubber_apply_to_tail(Scrubber *scrubber, Buffer *text, size_t offset);
