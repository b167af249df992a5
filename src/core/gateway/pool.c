#include "core/gateway/pool.h"

#include <errno.h>

enum {
	MAX_IDLE = 32,
};

typedef struct {
	GList link;
	Pool *pool;
	Stream *stream;
	Endpoint endpoint;
} Idle;

/* Frees @idle. */
static Stream *withdraw(Idle *idle)
{
	Stream *stream = idle->stream;
	stream_set_handler(stream, NULL, NULL);
	g_queue_unlink(&idle->pool->idle, &idle->link);
	g_free(idle);
	return stream;
}

/* Whatever a server says between requests is no answer to the next one. */
static bool is_silent(Stream *stream)
{
	char byte = 0;
	return stream_read(stream, &byte, 1) < 0 && errno == EAGAIN;
}

static void on_idle(void *data)
{
	Idle *idle = data;
	if (!is_silent(idle->stream))
		stream_close(withdraw(idle));
}

Stream *pool_take(Pool *pool, Endpoint *endpoint)
{
	while (pool->idle.head) {
		Idle *idle = pool->idle.head->data;
		*endpoint = idle->endpoint;
		Stream *stream = withdraw(idle);
		if (is_silent(stream))
			return stream;
		stream_close(stream);
	}
	*endpoint = pool->shared_endpoint;
	return pool->shared ? http2_open(pool->shared) : NULL;
}

void pool_keep(Pool *pool, Stream *stream, const Endpoint *endpoint)
{
	if (pool->idle.length == MAX_IDLE)
		stream_close(withdraw(pool->idle.tail->data));
	Idle *idle = g_new(Idle, 1);
	*idle = (Idle){ { .data = idle }, pool, stream, *endpoint };
	g_queue_push_head_link(&pool->idle, &idle->link);
	stream_set_handler(stream, on_idle, idle);
}

void pool_share(Pool *pool, Http2 *http2, const Endpoint *endpoint)
{
	g_clear_pointer(&pool->shared, http2_release);
	pool->shared = http2;
	pool->shared_endpoint = *endpoint;
}

void pool_clear(Pool *pool)
{
	while (pool->idle.head)
		stream_close(withdraw(pool->idle.head->data));
	g_clear_pointer(&pool->shared, http2_release);
}
