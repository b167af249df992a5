/* The placeholders in an OAuth credential file, such as {{.AccessToken}}. */
#pragma once

#include "core/kit/decoder.h"
#include "core/kit/plan.h"

/* Reports, at @place, the placeholders that cannot be filled in. */
void oauth_file_check(const Decoder *decoder, const Place *place, const PlanOauth *oauth);

/* Whether @text has a placeholder that a v3 kit may not have. */
bool oauth_file_has_unknown(const char *text);

/* The file's structure as JSON text: its own, or one that means what its template does; or NULL. */
const char *oauth_file_structure(Arena *arena, const PlanOauth *oauth);
