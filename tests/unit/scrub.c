#include "core/gateway/websocket.h"
#include "support/fixture.h"

static int setup(void **state)
{
	Scrubber *scrubber = scrubber_new();
	scrubber_add(scrubber, "abab", "<short>");
	scrubber_add(scrubber, "ababc", "<long>");
	scrubber_add(scrubber, "", "<never>");
	*state = scrubber;
	return 0;
}

static int teardown(void **state)
{
	scrubber_free(*state);
	return 0;
}

static void assert_holds(Buffer *buffer, const char *text, size_t size)
{
	assert_int_equal(buffer_size(buffer), size);
	assert_memory_equal(slice_of(buffer).data, text, size);
	buffer_clear(buffer);
}
#define assert_output(buffer, literal) assert_holds(buffer, literal, sizeof(literal) - 1)

static void the_result_does_not_depend_on_the_pieces(void **state)
{
	const Slice text = slice_from("aabab.ababc.abababab.aba");
	for (size_t step = 1; step <= text.size; step++) {
		Buffer output = { 0 };
		for (size_t at = 0; at < text.size; at += step)
			scrubber_feed(*state, (Slice){ text.data + at, MIN(step, text.size - at) },
				      at + step >= text.size, &output);
		assert_output(&output, "a<short>.<long>.<short><short>.aba");
	}
}

static void only_a_possible_start_is_held_back(void **state)
{
	Buffer output = { 0 };
	scrubber_feed(*state, slice_from("data: 1\n"), false, &output);
	assert_output(&output, "data: 1\n");
	scrubber_feed(*state, slice_from("xaaba"), false, &output);
	assert_output(&output, "xa");
	scrubber_feed(*state, slice_from("!"), false, &output);
	assert_output(&output, "aba!");
}

static void feed_frames(void **state, WebSocket *socket, Buffer *input, const char *bytes,
			Buffer *output)
{
	http_write(input, bytes);
	assert_true(websocket_scrub(socket, *state, input, output));
}

static void frames_are_scrubbed_across_fragments_and_pings(void **state)
{
	WebSocket socket = { 0 };
	auto_buffer Buffer input = { 0 };
	Buffer output = { 0 };
	feed_frames(state, &socket, &input, "\x01\3.ab\x89\4ab", &output);
	assert_output(&output, "\x01\1.");
	feed_frames(state, &socket, &input, "ab\x80\4ab.", &output);
	assert_output(&output, "\x89\7<short>\0\10<short>.");
	feed_frames(state, &socket, &input, "a", &output);
	assert_output(&output, "\x80\1a");
}

static void a_compressed_or_masked_frame_is_refused(void **state)
{
	static const char *const frames[] = { "\xc1\1x", "\x81\x81", "\x89\x7e" };
	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
		auto_buffer Buffer input = { 0 };
		http_write(&input, frames[i]);
		assert_false(websocket_scrub(&(WebSocket){ 0 }, *state, &input, &(Buffer){ 0 }));
	}
}

#define scrub_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		scrub_test(the_result_does_not_depend_on_the_pieces),
		scrub_test(only_a_possible_start_is_held_back),
		scrub_test(frames_are_scrubbed_across_fragments_and_pings),
		scrub_test(a_compressed_or_masked_frame_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
