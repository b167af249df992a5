/* Puts an Injection into a request's head. */
#pragma once

#include "core/gateway/scrub.h"
#include "core/secret/credentials.h"

/*
 * Writes the fields of @head as @injection changes them. Sets *@scrubber if the response may hold a
 * secret, and then asks for no compression. False if a secret has bytes that no field may have.
 */
bool inject_fields(Injection *injection, const HttpHead *head, Buffer *output, Scrubber **scrubber);

/* Replaces *@scrubber with one for all that @injection now knows. */
void inject_renew_scrubber(const Injection *injection, Scrubber **scrubber);

/* Whether the body after @head is in a coding that would hide a secret. */
bool inject_is_encoded(const HttpHead *head);
