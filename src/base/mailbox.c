#include "base/mailbox.h"

#include <sys/eventfd.h>

#include "base/files.h"

Mailbox *mailbox_new(GDestroyNotify free_item)
{
	Mailbox *mailbox = g_atomic_rc_box_new(Mailbox);
	mailbox->finished = g_async_queue_new_full(free_item);
	mailbox->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return mailbox;
}

Mailbox *mailbox_ref(Mailbox *mailbox)
{
	return g_atomic_rc_box_acquire(mailbox);
}

static void clear(void *data)
{
	Mailbox *mailbox = data;
	g_async_queue_unref(mailbox->finished);
	fd_clear(&mailbox->wake_fd);
}

void mailbox_unref(Mailbox *mailbox)
{
	g_atomic_rc_box_release_full(mailbox, clear);
}

void mailbox_deliver(Mailbox *mailbox, void *item)
{
	g_async_queue_push(mailbox->finished, item);
	eventfd_write(mailbox->wake_fd, 1);
	mailbox_unref(mailbox);
}

void *mailbox_take(Mailbox *mailbox)
{
	eventfd_read(mailbox->wake_fd, &(eventfd_t){ 0 });
	return g_async_queue_try_pop(mailbox->finished);
}
