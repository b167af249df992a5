#include <string.h>

#include "base/changes.h"
#include "base/files.h"
#include "core/policy/log.h"
#include "core/policy/log_writer.h"
#include "support/fixture.h"
#include "support/record.h"

static LogWriter *open_writer(const Sandbox *box, int64_t max_events)
{
	LogWriter *writer = log_writer_new(box->id, box->directory, max_events, NULL);
	assert_non_null(writer);
	return writer;
}

static LogTicket add(LogWriter *writer, const char *name)
{
	Host host;
	assert_true(host_parse(&host, name, strlen(name), 443));
	return log_writer_add(writer, &(LogEntry){ .host = &host,
						   .path = "/\xc2\x9b"
							   "2J\xff" });
}

/* The hosts of the feed's next events, joined. */
static void assert_next(LogFeed *feed, const char *changed_id, unsigned limit, const char *hosts)
{
	assert_true(log_settle(NULL, NULL));
	g_autoptr(GPtrArray) events = log_feed_read(feed, changed_id, limit, NULL);
	g_autoptr(GString) seen = g_string_new(NULL);
	for (guint i = 0; i < events->len; i++)
		g_string_append(seen, ((const LogEvent *)events->pdata[i])->subject.host);
	assert_string_equal(seen->str, hosts);
}

static void note_change(ChangeKind kind, const char *sandbox_id, void *data)
{
	if (kind == CHANGE_LOG)
		g_string_assign(data, sandbox_id);
}

static void a_decision_is_announced_and_its_outcome_follows(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{}");
	auto_fd int changes = changes_watch(NULL);
	LogWriter *writer = open_writer(box, LOG_MAX_EVENTS);
	const LogTicket ticket = add(writer, "a.test");

	g_autoptr(GString) changed = g_string_new(NULL);
	assert_true(job_wait_readable(NULL, changes, 60000, NULL));
	changes_read(changes, note_change, changed);
	assert_string_equal(changed->str, box->id);

	g_autoptr(LogFeed) feed = log_feed_new("box", -1);
	g_autoptr(GPtrArray) events = log_feed_read(feed, NULL, 10, NULL);
	assert_int_equal(events->len, 1);
	const LogEvent *event = events->pdata[0];
	assert_false(event->ended);

	log_writer_finish(writer, ticket,
			  &(LogOutcome){ 502, 3, 4, "refused", { CREDENTIAL_NOT_BOUND, "shop" } });
	log_writer_free(writer);
	assert_int_equal(log_complete(events, NULL), 1);
	assert_int_equal(event->credential, CREDENTIAL_NOT_BOUND);
	assert_string_equal(event->service, "shop");
	assert_true(event->ended && event->status == 502 && event->sent == 3 &&
		    event->received == 4);
	assert_string_equal(event->failure, "refused");
	assert_true(g_utf8_validate(event->path, -1, NULL) && !strstr(event->path, "\xc2\x9b"));
}

static void a_feed_merges_sandboxes_and_gives_each_event_once(void **state)
{
	g_autoptr(Sandbox) one = record_store("one", "{}");
	g_autoptr(Sandbox) two = record_store("two", "{}");
	LogWriter *writers[] = { open_writer(one, 100), open_writer(two, 100) };
	static const char *const names[] = { "a", "b", "c", "d", "e" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		for (int64_t time = add(writers[i % 2], names[i]).time; g_get_real_time() == time;)
			;
	g_autoptr(LogFeed) all = log_feed_new(NULL, -1);
	assert_next(all, NULL, 2, "ab");
	assert_next(all, NULL, 9, "cde");
	g_autoptr(LogFeed) recent = log_feed_new("one", 1);
	assert_next(recent, NULL, 9, "e");

	add(writers[1], "f");
	assert_next(all, one->id, 9, "");
	assert_next(all, two->id, 9, "f");
	assert_next(recent, two->id, 9, "");
	log_writer_free(writers[0]);
	log_writer_free(writers[1]);
}

static void old_events_go_and_are_counted_while_totals_stay(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{}");
	for (int run = 0; run < 2; run++) {
		LogWriter *writer = open_writer(box, 3);
		add(writer, run == 0 ? "once" : "a");
		for (int i = 0; i < 9; i++)
			add(writer, "a");
		log_writer_free(writer);
	}
	g_autoptr(LogFeed) feed = log_feed_new("box", -1);
	assert_next(feed, NULL, 99, "aaa");
	assert_int_equal(log_dropped("box", NULL), 17);
	g_autoptr(GPtrArray) totals = log_totals("box", NULL);
	assert_int_equal(totals->len, 1);
	assert_int_equal(((const LogTotal *)totals->pdata[0])->count, 19);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_decision_is_announced_and_its_outcome_follows),
		fixture_test(a_feed_merges_sandboxes_and_gives_each_event_once),
		fixture_test(old_events_go_and_are_counted_while_totals_stay),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
