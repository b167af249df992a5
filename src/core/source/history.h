/* Which remote kits are in the cache. The notes lie there too, and go with it. */
#pragma once

#include "base/error.h"

/* A reference with a password in it is left out. The notes are an aid, so this cannot fail. */
void history_note(const char *reference);

/* The references, sorted and NULL-terminated. */
char **history_list(void);
