/* Secrets' values for a Loop: fetched and stored by other threads, and remembered while they hold.
 */
#pragma once

#include "backend/channel/loop.h"
#include "core/secret/secrets.h"

typedef struct Supply Supply;
typedef struct Order Order;

Supply *supply_new(Loop *loop, GError **error);

/* Cancel every Order first. Waits briefly for tokens that are being renewed or stored. */
void supply_free(Supply *supply);

/* Forgets the values of all but these Secrets. */
void supply_keep(Supply *supply, const GPtrArray *secrets);

/* A JSON string, or the object of tokens.h; NULL if it has to be ordered. Borrowed. */
json_t *supply_recall(Supply *supply, const Secret *secret);

/* Has the value expire now, since another process may have a newer one. */
void supply_doubt(Supply *supply, const Secret *secret);

/* One of @value and @problem is NULL. Both are borrowed. */
typedef void OrderDone(json_t *value, const char *problem, void *data);

/* Calls @done later, once. Orders for one secret share one fetch. */
Order *supply_order(Supply *supply, const Secret *secret, OrderDone *done, void *data);
void order_cancel(Order *order);

/* Gives @secret new @tokens at once, and stores them: as a new secret, unless it is @stored. */
void supply_save(Supply *supply, const Secret *secret, bool stored, json_t *tokens);

/* Each save takes a thread, so a guest must not start another while this holds. */
bool supply_is_busy(const Supply *supply);
