#include "core/secret/supply.h"

#include "base/mailbox.h"
#include "core/secret/records.h"
#include "core/secret/tokens.h"
#include "core/secret/value.h"

enum {
	FETCH_TIMEOUT_MS = 60000,
	TOKEN_TRUST_SECONDS = 60, /* other sandboxes may renew the same tokens */
	PARTING_SECONDS = 5,
	MAX_WORKING = 32,
};

typedef struct Work Work;

typedef struct {
	Supply *supply;
	json_t *value;
	int64_t expires_at; /* by the real clock, which goes on while the machine sleeps */
	unsigned unsaved;   /* while there are such changes, @value is newer than the vault's */
	Work *fetch;
	Timer timeout;
	GQueue orders;
} Slot;

struct Work {
	Mailbox *mailbox;
	Secret *secret;
	Job *job;
	char *text; /* to store; NULL for a fetch */
	bool stored;
	json_t *value;
	GError *error;
};

struct Order {
	Slot *slot;
	GList link;
	OrderDone *done;
	void *data;
};

struct Supply {
	Loop *loop;
	Mailbox *mailbox;
	Watch watch;
	GHashTable *slots; /* by the secret's id */
	unsigned working;
};

static void work_free(void *data)
{
	Work *work = data;
	secret_free(work->secret);
	job_free(work->job);
	g_free(work->text);
	json_decref(work->value);
	g_clear_error(&work->error);
	g_free(work);
}

static void *do_work(void *data)
{
	Work *work = data;
	Secret *secret = work->secret;
	if (work->text && work->stored) {
		secret_update(secret, work->text, &work->error);
	} else if (work->text) {
		if (secret_insert(secret, work->text, NULL, &work->error))
			secret_publish(secret, NULL);
	} else if (secret->kind == SECRET_OAUTH) {
		work->value = tokens_fetch(secret, &work->error);
	} else {
		g_autofree char *value = value_fetch(secret, work->job, &work->error);
		work->value = value ? json_string(value) : NULL;
	}
	mailbox_deliver(work->mailbox, work);
	return NULL;
}

/* Takes @text. */
static Work *start_work(Supply *supply, const Secret *secret, char *text, bool stored)
{
	static const JobOps silent = { 0 };
	Work *work = g_new(Work, 1);
	*work = (Work){ mailbox_ref(supply->mailbox), secret_copy(secret), job_new(&silent, NULL),
			text, stored };
	supply->working++;
	g_thread_unref(g_thread_new("secret", do_work, work));
	return work;
}

static void remember(Slot *slot, const Secret *secret, json_t *value)
{
	json_incref(value);
	json_decref(slot->value);
	slot->value = value;
	const int64_t seconds = secret->kind == SECRET_OAUTH
					? MIN(tokens_time_left(value), TOKEN_TRUST_SECONDS)
					: secret->refresh;
	const bool fixed = secret->kind != SECRET_OAUTH && secret->source == SECRET_FROM_VALUE;
	slot->expires_at = fixed ? G_MAXINT64 : g_get_real_time() + seconds * G_USEC_PER_SEC;
}

static void end_fetch(Slot *slot, const char *problem)
{
	slot->fetch = NULL;
	timer_stop(&slot->timeout);
	for (GList *link = NULL; (link = g_queue_pop_head_link(&slot->orders));) {
		g_autofree Order *order = link->data;
		order->done(problem ? NULL : slot->value, problem, order->data);
	}
}

static void on_timeout(void *data)
{
	Slot *slot = data;
	job_cancel(slot->fetch->job);
	end_fetch(slot, "its keyring, command or provider gave no answer in a minute");
}

static void on_finished(void *data, uint32_t events)
{
	Supply *supply = data;
	for (Work *work = NULL; (work = mailbox_take(supply->mailbox));) {
		supply->working--;
		Slot *slot = g_hash_table_lookup(supply->slots, work->secret->id);
		if (slot && work->text && !work->error)
			slot->unsaved--;
		if (slot && slot->fetch == work) {
			if (work->value && !slot->unsaved)
				remember(slot, work->secret, work->value);
			end_fetch(slot, work->error ? work->error->message : NULL);
		}
		work_free(work);
	}
}

static void slot_free(void *data)
{
	Slot *slot = data;
	if (slot->fetch)
		job_cancel(slot->fetch->job);
	timer_stop(&slot->timeout);
	json_decref(slot->value);
	g_free(slot);
}

static Slot *slot_for(Supply *supply, const Secret *secret)
{
	Slot *slot = g_hash_table_lookup(supply->slots, secret->id);
	if (!slot) {
		slot = g_new(Slot, 1);
		*slot = (Slot){ supply, .timeout = { on_timeout, slot } };
		g_hash_table_insert(supply->slots, g_strdup(secret->id), slot);
	}
	return slot;
}

Supply *supply_new(Loop *loop, GError **error)
{
	Mailbox *mailbox = mailbox_new(work_free);
	Supply *supply = g_new(Supply, 1);
	*supply = (Supply){ loop,
			    mailbox,
			    { on_finished, supply },
			    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, slot_free) };
	if (mailbox->wake_fd >= 0 && watch_start(&supply->watch, loop, mailbox->wake_fd, EPOLLIN))
		return supply;
	error_set_errno(error, "eventfd");
	supply_free(supply);
	return NULL;
}

void supply_free(Supply *supply)
{
	watch_stop(&supply->watch);
	g_hash_table_unref(supply->slots);
	for (; supply->working > 0; supply->working--) {
		Work *work = g_async_queue_timeout_pop(supply->mailbox->finished,
						       PARTING_SECONDS * G_TIME_SPAN_SECOND);
		if (!work)
			break;
		work_free(work);
	}
	mailbox_unref(supply->mailbox);
	g_free(supply);
}

static gboolean is_unwanted(void *id, void *value, void *data)
{
	const Slot *slot = value;
	const GPtrArray *secrets = data;
	for (guint i = 0; i < secrets->len; i++)
		if (g_str_equal(((const Secret *)secrets->pdata[i])->id, id))
			return FALSE;
	return slot->orders.length == 0 && !slot->unsaved;
}

void supply_keep(Supply *supply, const GPtrArray *secrets)
{
	g_hash_table_foreach_remove(supply->slots, is_unwanted, (void *)secrets);
}

json_t *supply_recall(Supply *supply, const Secret *secret)
{
	const Slot *slot = slot_for(supply, secret);
	return slot->unsaved || g_get_real_time() < slot->expires_at ? slot->value : NULL;
}

void supply_doubt(Supply *supply, const Secret *secret)
{
	slot_for(supply, secret)->expires_at = 0;
}

Order *supply_order(Supply *supply, const Secret *secret, OrderDone *done, void *data)
{
	Slot *slot = slot_for(supply, secret);
	if (!slot->fetch) {
		slot->fetch = start_work(supply, secret, NULL, true);
		timer_start(&slot->timeout, supply->loop, FETCH_TIMEOUT_MS);
	}
	Order *order = g_new(Order, 1);
	*order = (Order){ slot, { order }, done, data };
	g_queue_push_tail_link(&slot->orders, &order->link);
	return order;
}

void order_cancel(Order *order)
{
	g_queue_unlink(&order->slot->orders, &order->link);
	g_free(order);
}

bool supply_is_busy(const Supply *supply)
{
	return supply->working >= MAX_WORKING;
}

void supply_save(Supply *supply, const Secret *secret, bool stored, json_t *tokens)
{
	Slot *slot = slot_for(supply, secret);
	remember(slot, secret, tokens);
	slot->unsaved++;
	start_work(supply, secret, json_format(tokens, JSON_COMPACT), stored);
}
