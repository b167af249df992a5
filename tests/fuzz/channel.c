/*
 * What a guest sends on the channel, and the messages and fields inside its streams. The first
 * byte sets how many bytes arrive in a turn. What the host does with a stream depends on its place.
 */
#include "backend/channel/channel.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "backend/channel/protocol.h"
#include "fuzz/fuzz.h"

typedef struct {
	Stream *stream;
	Buffer received;
} Owner;

static Buffer wire;
static GPtrArray *owners;
static bool has_ended;

static ssize_t read_wire(Stream *stream, void *data, size_t size)
{
	errno = EAGAIN;
	return buffer_size(&wire) > 0 ? (ssize_t)buffer_take(&wire, data, size) : -1;
}

static ssize_t discard(Stream *stream, const void *data, size_t size)
{
	return (ssize_t)size;
}

static void close_transport(Stream *stream)
{
}

static void owner_free(void *data)
{
	Owner *owner = data;
	stream_close(owner->stream);
	buffer_clear(&owner->received);
	g_free(owner);
}

/* In a copy of its exact size, so that a read past the end is caught. */
static void read_fields(Message message)
{
	g_autofree char *copy = g_memdup2(message.payload, message.size);
	message.payload = copy ? copy : "";
	for (const char *value = NULL; (value = message_next(&message, "host", value));)
		g_assert_true(value + strlen(value) < message.payload + message.size);
	message_number(&message, "port", 0);
}

/* Answers each message with itself. */
static void serve(void *data)
{
	Owner *owner = data;
	const ssize_t count = stream_read_into(owner->stream, &owner->received, CHANNEL_WINDOW + 1);
	const bool open = count > 0 || (count < 0 && errno == EAGAIN);
	g_assert_true(count <= CHANNEL_WINDOW);

	Message message;
	MessageState state = MESSAGE_PARTIAL;
	while ((state = message_take(&owner->received, &message)) == MESSAGE_WHOLE) {
		read_fields(message);
		stream_write(owner->stream, message.payload, message.size);
		if (message.type == REPLY_DONE)
			stream_shutdown(owner->stream);
	}
	if (!open || state == MESSAGE_TOO_LARGE)
		g_ptr_array_remove(owners, owner);
}

/* One stream in four is never read. */
static void adopt(Stream *stream, void *data)
{
	Owner *owner = g_new0(Owner, 1);
	owner->stream = stream;
	g_ptr_array_add(owners, owner);
	if (owners->len % 4 != 0)
		stream_set_handler(stream, serve, owner);
}

static void note_end(const char *reason, void *data)
{
	g_assert_false(has_ended);
	has_ended = true;
}

static void ignore(void *data)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const StreamOps ops = { read_wire, discard, close_transport, close_transport };
	static const ChannelOps callbacks = { adopt, note_end };
	Loop *loop = loop_new();
	Stream transport = { &ops, loop };
	owners = g_ptr_array_new_with_free_func(owner_free);
	has_ended = false;
	Channel *channel = channel_new(&transport, CHANNEL_HOST, &callbacks, NULL);
	adopt(channel_open(channel), NULL);

	for (size_t at = 1; at < size && !has_ended; at += data[0] + 1U) {
		buffer_append(&wire, data + at, MIN(size - at, data[0] + 1U));
		stream_notify(&transport);
		for (int turn = 0; turn < 2; turn++) {
			Task awake = { ignore };
			task_queue(&awake, loop);
			loop_turn(loop);
		}
	}
	channel_free(channel);
	g_ptr_array_unref(owners);
	buffer_clear(&wire);
	loop_free(loop);
	return 0;
}
