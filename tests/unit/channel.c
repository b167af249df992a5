#include "support/fixture.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backend/channel/channel.h"
#include "backend/channel/protocol.h"

/* A host's channel, and at the other end either a guest's or a bare socket. */
typedef struct {
	Loop *loop;
	Channel *host;
	Channel *guest;
	int raw;
	GPtrArray *accepted;
	const char *end;
} Pair;

typedef struct {
	uint16_t type;
	uint16_t id;
	uint32_t value;
} RawFrame;

enum {
	OPEN = 1,
	DATA,
	CREDIT,
	END,
	CLOSE,
};

static void keep_stream(Stream *stream, void *data)
{
	g_ptr_array_add(((Pair *)data)->accepted, stream);
}

static void note_end(const char *reason, void *data)
{
	((Pair *)data)->end = reason;
}

static const ChannelOps keeping = { keep_stream, note_end };

static int setup(void **state)
{
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
	Pair *pair = *state = g_new0(Pair, 1);
	pair->loop = loop_new();
	pair->accepted = g_ptr_array_new_with_free_func((GDestroyNotify)stream_close);
	pair->host = channel_new(stream_from_fd(pair->loop, ends[0]), CHANNEL_HOST, &keeping, pair);
	pair->raw = ends[1];
	return 0;
}

static int teardown(void **state)
{
	Pair *pair = *state;
	channel_free(pair->host);
	if (pair->guest)
		channel_free(pair->guest);
	else
		close(pair->raw);
	g_ptr_array_unref(pair->accepted);
	loop_free(pair->loop);
	g_free(pair);
	return 0;
}

static Pair *with_guest(void **state)
{
	Pair *pair = *state;
	pair->guest =
		channel_new(stream_from_fd(pair->loop, pair->raw), CHANNEL_GUEST, &keeping, pair);
	return pair;
}

static void nothing(void *data)
{
}

/* Turns the loop, without ever waiting, until all that is under way has arrived. */
static void settle(Pair *pair)
{
	for (int turn = 0; turn < 16; turn++) {
		Task task = { nothing };
		task_queue(&task, pair->loop);
		loop_turn(pair->loop);
	}
}

static size_t fill(Pair *pair, Stream *stream)
{
	static const char zeros[50000];
	size_t total = 0;
	for (ssize_t count; (count = stream_write(stream, zeros, sizeof zeros)) > 0; settle(pair))
		total += (size_t)count;
	assert_int_equal(errno, EAGAIN);
	return total;
}

static void bytes_and_ends_cross_in_both_directions(void **state)
{
	Pair *pair = with_guest(state);
	Stream *ours = channel_open(pair->host);
	char text[8];

	assert_int_equal(stream_write(ours, "ask\0x", 5), 5);
	stream_shutdown(ours);
	settle(pair);
	Stream *theirs = g_ptr_array_steal_index(pair->accepted, 0);
	assert_int_equal(stream_read(theirs, text, sizeof text), 5);
	assert_memory_equal(text, "ask\0x", 5);
	assert_int_equal(stream_read(theirs, text, sizeof text), 0);

	assert_int_equal(stream_write(theirs, "yes", 3), 3);
	stream_close(theirs);
	settle(pair);
	assert_true(ours->peer_gone);
	assert_int_equal(stream_read(ours, text, sizeof text), 3);
	assert_int_equal(stream_read(ours, text, sizeof text), 0);
	stream_close(ours);
}

/* It is long enough to be spliced, into a transport that takes less than a frame at a time. */
static void a_long_relay_keeps_every_byte_in_order(void **state)
{
	enum {
		WORDS = 2 * 1024 * 1024
	};
	Pair *pair = with_guest(state);
	g_autofree uint32_t *words = g_new(uint32_t, WORDS);
	for (uint32_t i = 0; i < WORDS; i++)
		words[i] = i;
	Buffer unsent = { 0 };
	Buffer received = { 0 };
	buffer_append(&unsent, words, WORDS * sizeof *words);

	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	socket_widen(ends[0]);
	Stream *source = stream_from_fd(pair->loop, ends[0]);
	Relay *relay = relay_start(stream_from_fd(pair->loop, ends[1]), NULL,
				   channel_open(pair->host), NULL, NULL, NULL);
	settle(pair);
	for (ssize_t count = -1; count != 0; settle(pair)) {
		assert_true(stream_write_from(source, &unsent));
		if (buffer_size(&unsent) == 0)
			stream_shutdown(source);
		count = stream_read_into(pair->accepted->pdata[0], &received, 300000);
		assert_true(count >= 0 || errno == EAGAIN);
	}
	assert_int_equal(buffer_size(&received), WORDS * sizeof *words);
	assert_true(memcmp(buffer_data(&received), words, WORDS * sizeof *words) == 0);
	relay_abort(relay);
	stream_close(source);
	buffer_clear(&unsent);
	buffer_clear(&received);
}

static void a_stalled_stream_holds_one_window_and_delays_no_other(void **state)
{
	Pair *pair = with_guest(state);
	Stream *stalled = channel_open(pair->host);
	Stream *lively = channel_open(pair->host);
	g_autofree char *sink = g_malloc(CHANNEL_GUEST_WINDOW);

	assert_int_equal(fill(pair, stalled), CHANNEL_GUEST_WINDOW);
	assert_int_equal(stream_write(lively, "k", 1), 1);
	settle(pair);
	assert_int_equal(stream_read(pair->accepted->pdata[1], sink, CHANNEL_GUEST_WINDOW), 1);

	assert_int_equal(stream_read(pair->accepted->pdata[0], sink, CHANNEL_GUEST_WINDOW),
			 CHANNEL_GUEST_WINDOW);
	settle(pair);
	assert_int_equal(fill(pair, stalled), CHANNEL_GUEST_WINDOW);
	stream_close(stalled);
	stream_close(lively);
}

static void ids_are_limited_and_come_back_when_both_sides_close(void **state)
{
	Pair *pair = with_guest(state);
	for (int i = 0; i < CHANNEL_MAX_STREAMS; i++)
		stream_close(channel_open(pair->guest));
	settle(pair);
	assert_int_equal(pair->accepted->len, CHANNEL_MAX_STREAMS);
	assert_null(channel_open(pair->guest));

	g_ptr_array_remove_index(pair->accepted, 7);
	settle(pair);
	Stream *again = channel_open(pair->guest);
	assert_non_null(again);
	stream_close(again);
}

static void streams_break_when_the_channel_ends(void **state)
{
	Pair *pair = *state;
	Stream *stream = channel_open(pair->host);
	shutdown(pair->raw, SHUT_RDWR);
	settle(pair);

	assert_string_equal(pair->end, "the channel was closed");
	assert_int_equal(stream_read(stream, &(char){ 0 }, 1), -1);
	assert_int_equal(errno, ECONNRESET);
	assert_null(channel_open(pair->host));
	stream_close(stream);
}

static void each_breach_ends_the_channel(void **state)
{
	static const struct {
		RawFrame frame;
		const char *reason;
	} breaches[] = {
		{ { OPEN, 1 }, "not free" },	       { { OPEN, 2 }, "not free" },
		{ { OPEN, 60001 }, "out of range" },   { { END, 3 }, "not open" },
		{ { DATA, 1, 1 << 30 }, "too large" }, { { CREDIT, 1, 1 }, "more than it sent" },
		{ { 99, 1 }, "unknown type" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(breaches); i++) {
		setup(state);
		Pair *pair = *state;
		const RawFrame frames[] = { { OPEN, 1 }, breaches[i].frame };
		assert_int_equal(write(pair->raw, frames, sizeof frames), sizeof frames);
		settle(pair);
		assert_contains(pair->end, breaches[i].reason);
		teardown(state);
	}
}

static void sending_past_the_window_ends_the_channel(void **state)
{
	Pair *pair = *state;
	const struct {
		RawFrame frame;
		char payload[4096];
	} data = { { DATA, 1, sizeof data.payload } };

	assert_int_equal(write(pair->raw, &(RawFrame){ OPEN, 1 }, sizeof(RawFrame)), 8);
	for (size_t sent = 0; sent <= CHANNEL_WINDOW; sent += sizeof data.payload) {
		assert_null(pair->end);
		assert_int_equal(write(pair->raw, &data, sizeof data), sizeof data);
		settle(pair);
	}
	assert_contains(pair->end, "more than it was allowed");
}

static void a_peer_that_provokes_frames_and_never_reads_is_cut_off(void **state)
{
	Pair *pair = *state;
	RawFrame frames[2 * CHANNEL_MAX_STREAMS];
	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
		frames[i] = (RawFrame){ i % 2 ? CLOSE : OPEN, (uint16_t)(i | 1) };

	for (int round = 0; round < 2000 && !pair->end; round++) {
		assert_int_equal(write(pair->raw, frames, sizeof frames), sizeof frames);
		settle(pair);
		g_ptr_array_set_size(pair->accepted, 0);
		settle(pair);
	}
	assert_contains(pair->end, "does not read");
}

static void the_last_field_counts_and_an_unterminated_one_is_ignored(void **state)
{
	static const char payload[] = "user=agent\0arg=a=b\0arg=\0user=root\0user=cut";
	const Message message = { CALL_EXEC, sizeof payload - 1, payload };

	assert_string_equal(message_field(&message, "user"), "root");
	const char *first = message_next(&message, "arg", NULL);
	assert_string_equal(first, "a=b");
	assert_string_equal(message_next(&message, "arg", first), "");
	assert_null(message_field(&message, "use"));
}

static void note_time(void *data)
{
	*(int64_t *)data = g_get_monotonic_time();
}

static void a_timer_counts_from_its_start_and_not_from_the_last_turn(void **state)
{
	Loop *loop = loop_new();
	int64_t fired = 0;
	Timer timer = { note_time, &fired };
	g_usleep(60 * G_TIME_SPAN_MILLISECOND);

	const int64_t start = g_get_monotonic_time();
	timer_start(&timer, loop, 50);
	Timer sooner = { note_time, &(int64_t){ 0 } };
	timer_start(&sooner, loop, 0);
	while (!fired)
		loop_turn(loop);
	assert_true(fired - start >= 49 * G_TIME_SPAN_MILLISECOND);
	loop_free(loop);
}

#define pair_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		pair_test(bytes_and_ends_cross_in_both_directions),
		pair_test(a_long_relay_keeps_every_byte_in_order),
		pair_test(a_stalled_stream_holds_one_window_and_delays_no_other),
		pair_test(ids_are_limited_and_come_back_when_both_sides_close),
		pair_test(streams_break_when_the_channel_ends),
		cmocka_unit_test(each_breach_ends_the_channel),
		cmocka_unit_test(a_timer_counts_from_its_start_and_not_from_the_last_turn),
		pair_test(sending_past_the_window_ends_the_channel),
		pair_test(a_peer_that_provokes_frames_and_never_reads_is_cut_off),
		cmocka_unit_test(the_last_field_counts_and_an_unterminated_one_is_ignored),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
