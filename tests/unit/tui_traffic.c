/* The network view's window on the log. */
#include "support/fixture.h"
#include "tui/views/traffic.h"

static void decide(Traffic *traffic, const char *host, Verdict verdict)
{
	LogEvent *event = g_new0(LogEvent, 1);

	event->subject = (LogSubject){
		.sandbox = g_strdup("web"),
		.host = g_strdup(host),
		.port = 443,
		.verdict = verdict,
		.reason = verdict == VERDICT_ALLOWED ? REASON_ALLOW_RULE : REASON_NO_RULE,
		.rule = g_strdup(""),
	};
	event->time = g_get_real_time() + 1;
	event->method = g_strdup("");
	event->path = g_strdup("");
	traffic_add(traffic, event);
}

static void flood(Traffic *traffic, int count)
{
	for (int i = 0; i < count; i++) {
		g_autofree char *host = g_strdup_printf("h%d.test", i);
		decide(traffic, host, VERDICT_BLOCKED);
	}
}

static const TrafficRow *row(const Traffic *traffic, size_t index)
{
	return traffic->rows->pdata[index];
}

static void repeats_fold_into_the_last_row_but_a_new_verdict_does_not(void **state)
{
	Traffic *traffic = traffic_new(NULL);

	decide(traffic, "a.test", VERDICT_BLOCKED);
	decide(traffic, "b.test", VERDICT_BLOCKED);
	decide(traffic, "a.test", VERDICT_BLOCKED);
	decide(traffic, "a.test", VERDICT_ALLOWED);

	assert_int_equal(traffic->rows->len, 3);
	assert_string_equal(row(traffic, 0)->event->subject.host, "b.test");
	assert_int_equal(row(traffic, 1)->count, 2);
	assert_int_equal(row(traffic, 2)->count, 1);
	assert_int_equal(traffic->totals[VERDICT_BLOCKED], 3);
	assert_int_equal(traffic->unseen_blocks, 3);
	traffic_free(traffic);
}

static void a_flood_keeps_the_newest_rows_and_counts_them_all(void **state)
{
	Traffic *traffic = traffic_new(NULL);

	flood(traffic, 100000);

	assert_in_range(traffic->rows->len, TRAFFIC_ROWS, 2 * TRAFFIC_ROWS);
	assert_string_equal(row(traffic, traffic->rows->len - 1)->event->subject.host,
			    "h99999.test");
	assert_int_equal(traffic->totals[VERDICT_BLOCKED], 100000);
	traffic_free(traffic);
}

static void held_rows_stay_where_they_are_through_a_flood(void **state)
{
	Traffic *traffic = traffic_new(NULL);

	decide(traffic, "a.test", VERDICT_BLOCKED);
	decide(traffic, "b.test", VERDICT_BLOCKED);
	traffic_hold(traffic, true);
	decide(traffic, "a.test", VERDICT_BLOCKED);
	flood(traffic, 10000);

	assert_string_equal(row(traffic, 0)->event->subject.host, "a.test");
	assert_int_equal(row(traffic, 0)->count, 2);
	assert_int_equal(traffic->rows->len, 2 * TRAFFIC_ROWS);
	assert_int_equal(traffic->newer, 10001);
	traffic_free(traffic);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(repeats_fold_into_the_last_row_but_a_new_verdict_does_not),
		fixture_test(a_flood_keeps_the_newest_rows_and_counts_them_all),
		fixture_test(held_rows_stay_where_they_are_through_a_flood),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
