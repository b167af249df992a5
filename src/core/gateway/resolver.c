#include "core/gateway/resolver.h"

#include <netdb.h>
#include <string.h>

#include "base/mailbox.h"

enum {
	MAX_THREADS = 16,
	MAX_WAITING = 1024,
	MAX_REMEMBERED = 1024,
	REMEMBER_MS = 10000,
};

struct Resolver {
	Loop *loop;
	Mailbox *mailbox;
	Watch watch;
	GThreadPool *pool;
	GHashTable *recent; /* name to its Lookup */
};

struct Lookup {
	char *name;
	Mailbox *mailbox; /* until a thread has finished with it */
	gint cancelled;
	LookupDone *done;
	void *data;
	Resolution resolution;
	int64_t expires_ms;
};

static void lookup_free(void *data)
{
	Lookup *lookup = data;
	g_free(lookup->name);
	g_free(lookup);
}

static Address address_of(const struct addrinfo *entry)
{
	const void *socket_address = entry->ai_addr;
	if (entry->ai_family == AF_INET)
		return address_from_v4(&((const struct sockaddr_in *)socket_address)->sin_addr);
	Address address;
	memcpy(&address, &((const struct sockaddr_in6 *)socket_address)->sin6_addr, sizeof address);
	return address;
}

/* Takes the families in turn, so that one that is broken here cannot crowd out the other. */
static void collect(Resolution *resolution, const struct addrinfo *first)
{
	const struct addrinfo *next[] = { first, first };
	for (size_t turn = 0; (next[0] || next[1]) && resolution->count < RESOLVER_MAX_ADDRESSES;
	     turn = 1 - turn) {
		while (next[turn] && (next[turn]->ai_family == first->ai_family) != (turn == 0))
			next[turn] = next[turn]->ai_next;
		if (next[turn]) {
			resolution->addresses[resolution->count++] = address_of(next[turn]);
			next[turn] = next[turn]->ai_next;
		}
	}
}

void resolver_look_up(const char *name, Resolution *resolution)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *entries = NULL;
	const int result = getaddrinfo(name, NULL, &hints, &entries);
	if (result != 0) {
		resolution->problem = gai_strerror(result);
		return;
	}
	collect(resolution, entries);
	freeaddrinfo(entries);
}

static void work(void *item, void *unused)
{
	Lookup *lookup = item;
	if (!g_atomic_int_get(&lookup->cancelled))
		resolver_look_up(lookup->name, &lookup->resolution);
	mailbox_deliver(g_steal_pointer(&lookup->mailbox), lookup);
}

/* Takes @lookup. */
static void remember(Resolver *resolver, Lookup *lookup)
{
	if (lookup->resolution.count == 0) {
		lookup_free(lookup);
		return;
	}
	if (g_hash_table_size(resolver->recent) == MAX_REMEMBERED)
		g_hash_table_remove_all(resolver->recent);
	lookup->expires_ms = loop_now(resolver->loop) + REMEMBER_MS;
	g_hash_table_replace(resolver->recent, lookup->name, lookup);
}

static void on_finished(void *data, uint32_t events)
{
	Resolver *resolver = data;
	for (Lookup *lookup; (lookup = mailbox_take(resolver->mailbox));) {
		if (!g_atomic_int_get(&lookup->cancelled))
			lookup->done(&lookup->resolution, lookup->data);
		remember(resolver, lookup);
	}
}

Resolver *resolver_new(Loop *loop, GError **error)
{
	Resolver *resolver = g_new0(Resolver, 1);
	resolver->loop = loop;
	resolver->mailbox = mailbox_new(lookup_free);
	resolver->watch = (Watch){ .run = on_finished, .data = resolver };
	resolver->recent = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, lookup_free);

	const int fd = resolver->mailbox->wake_fd;
	if (fd >= 0 && watch_start(&resolver->watch, loop, fd, EPOLLIN))
		return resolver;
	error_set_errno(error, _("cannot start the name resolver"));
	resolver_free(resolver);
	return NULL;
}

void resolver_free(Resolver *resolver)
{
	watch_stop(&resolver->watch);
	if (resolver->pool)
		g_thread_pool_free(resolver->pool, FALSE, FALSE);
	mailbox_unref(resolver->mailbox);
	g_hash_table_unref(resolver->recent);
	g_free(resolver);
}

const Resolution *resolver_recall(const Resolver *resolver, const char *name)
{
	static const Resolution loopback = {
		.addresses = { { { [10] = 0xff, 0xff, 127, 0, 0, 1 } }, { { [15] = 1 } } },
		.count = 2,
	};
	/* RFC 6761 keeps these names for loopback, whatever a name server says. */
	if (strcmp(name, "localhost") == 0 || g_str_has_suffix(name, ".localhost"))
		return &loopback;
	const Lookup *known = g_hash_table_lookup(resolver->recent, name);
	return known && known->expires_ms > loop_now(resolver->loop) ? &known->resolution : NULL;
}

Lookup *resolver_start(Resolver *resolver, const char *name, LookupDone *done, void *data)
{
	if (!resolver->pool)
		resolver->pool = g_thread_pool_new(work, NULL, MAX_THREADS, FALSE, NULL);
	if (g_thread_pool_unprocessed(resolver->pool) >= MAX_WAITING)
		return NULL;
	Lookup *lookup = g_new(Lookup, 1);
	*lookup = (Lookup){
		.name = g_strdup(name),
		.mailbox = mailbox_ref(resolver->mailbox),
		.done = done,
		.data = data,
	};
	g_thread_pool_push(resolver->pool, lookup, NULL);
	return lookup;
}

void lookup_cancel(Lookup *lookup)
{
	g_atomic_int_set(&lookup->cancelled, 1);
}
