/*
 * A service's OAuth tokens, and the talk with the endpoint that gave them. They are a JSON object,
 * as in the vault, with these keys and what else a refresh needs.
 */
#pragma once

#include "core/kit/plan.h"
#include "core/secret/secrets.h"

#define TOKENS_ACCESS "access"
#define TOKENS_REFRESH "refresh"
#define TOKENS_SCOPE "scope"
#define TOKENS_URL "url"

/* A JSON object or a form, as an object; NULL if it is neither. */
json_t *token_body_parse(const char *body, size_t size, bool *is_json);
char *token_body_format(const json_t *fields, bool is_json);

/* No tokens yet, for the endpoint at @url. @request is what was sent there; @oauth may be NULL. */
json_t *tokens_new(const char *url, const json_t *request, bool is_json, const PlanOauth *oauth);

/* The provider's name for TOKENS_ACCESS or TOKENS_REFRESH. */
const char *tokens_field(const json_t *tokens, const char *key);

/* Takes what @reply has. False if that is no usable access token. */
bool tokens_take(json_t *tokens, const json_t *reply);

/* Sends @request to their endpoint, and takes the reply. */
bool tokens_exchange(json_t *tokens, const json_t *request, Job *job, GError **error);

/* Seconds until they should be renewed. */
int64_t tokens_time_left(const json_t *tokens);

/* The stored tokens, renewed first if they are due. One process at a time renews them. */
json_t *tokens_fetch(const Secret *secret, GError **error);
