/*
 * Takes finished work from threads to an event loop. It is counted, since a thread may go on long
 * after the loop's side is gone.
 */
#pragma once

#include <glib.h>

typedef struct {
	GAsyncQueue *finished;
	int wake_fd; /* readable after a delivery; -1, with errno set, if it could not be made */
} Mailbox;

/* @free_item is for those that nobody takes. */
Mailbox *mailbox_new(GDestroyNotify free_item);
Mailbox *mailbox_ref(Mailbox *mailbox);
void mailbox_unref(Mailbox *mailbox);

/* Takes @item, and the caller's reference. */
void mailbox_deliver(Mailbox *mailbox, void *item);

/* The next item, or NULL. Once woken, call it until there is none. */
void *mailbox_take(Mailbox *mailbox);
