/* Searching the log, and the network view on top of it. */
#include <utime.h>

#include "core/policy/log_search.h"
#include "core/policy/log_store.h"
#include "core/policy/log_writer.h"
#include "support/fixture.h"
#include "support/record.h"
#include "support/stage.h"
#include "tui/views/network.h"

static LogWriter *open_log(const Sandbox *sandbox)
{
	return log_writer_new(sandbox->id, sandbox->directory, G_MAXINT, NULL);
}

static LogTicket decide(LogWriter *writer, const char *name, const char *path, Verdict verdict)
{
	Host host = { .port = 80 };
	const Decision decision = { verdict, verdict == VERDICT_ALLOWED ? REASON_ALLOW_RULE
									: REASON_NO_RULE };

	g_strlcpy(host.name, name, sizeof host.name);
	return log_writer_add(writer,
			      &(LogEntry){ &host, decision, .method = "GET", .path = path });
}

/* Blocked requests for PREFIX0.test and so on. */
static void flood(const Sandbox *sandbox, const char *prefix, int count)
{
	LogWriter *writer = open_log(sandbox);

	for (int i = 0; i < count; i++) {
		g_autofree char *host = g_strdup_printf("%s%d.test", prefix, i);
		decide(writer, host, "/", VERDICT_BLOCKED);
	}
	log_writer_free(writer);
}

static void assert_found(LogSearch search, const char *expected)
{
	g_autoptr(GHashTable) ends = log_ends_new();
	g_autoptr(GPtrArray) hits = log_search(&search, ends, NULL, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < hits->len; i++) {
		const LogHit *hit = hits->pdata[i];
		g_string_append_printf(text, "%s%s*%d ", hit->event->subject.host, hit->event->path,
				       (int)hit->count);
	}
	assert_string_equal(text->str, expected);
}

static void a_search_merges_logs_and_knows_fields_and_exclusions(void **state)
{
	g_autoptr(Sandbox) web = record_store("web", "{}");
	g_autoptr(Sandbox) batch = record_store("batch", "{}");
	LogWriter *writer = open_log(web);

	decide(writer, "api.test", "/one", VERDICT_ALLOWED);
	decide(writer, "api.test", "/two", VERDICT_ALLOWED);
	decide(writer, "cdn.test", "/API", VERDICT_BLOCKED);
	log_writer_free(writer);
	flood(batch, "b", 1);

	assert_found((LogSearch){ NULL, "", .limit = 2 }, "cdn.test/API*1 b0.test/*1 ");
	assert_found((LogSearch){ NULL, "api !two", .limit = 9 }, "api.test/one*1 cdn.test/API*1 ");
	assert_found((LogSearch){ NULL, "path:api", .limit = 9 }, "cdn.test/API*1 ");
	assert_found((LogSearch){ NULL, "verdict:blocked !sandbox:web", .limit = 9 },
		     "b0.test/*1 ");
	assert_found((LogSearch){ "web", "test:80", true, .limit = 9 },
		     "api.test/two*2 cdn.test/API*1 ");
}

static void a_long_log_is_searched_to_its_start_and_across_its_slices(void **state)
{
	g_autoptr(Sandbox) web = record_store("web", "{}");

	for (int part = 0; part < 4; part++) {
		LogWriter *writer = open_log(web);
		g_autofree char *path = g_strdup_printf("/rare%d", part);
		decide(writer, "a.test", path, VERDICT_BLOCKED);
		for (int i = 0; i < 60000; i++)
			decide(writer, "a.test", "/", VERDICT_BLOCKED);
		log_writer_free(writer);
	}
	assert_found((LogSearch){ NULL, "rare", .limit = 9 },
		     "a.test/rare0*1 a.test/rare1*1 a.test/rare2*1 a.test/rare3*1 ");
	assert_found((LogSearch){ NULL, "rare", .limit = 1 }, "a.test/rare3*1 ");
}

static void a_log_at_rest_is_read_in_place_and_one_in_use_is_not(void **state)
{
	g_autoptr(Sandbox) web = record_store("web", "{}");
	g_autofree char *path = g_build_filename(web->directory, "log.db", NULL);
	const struct utimbuf long_ago = { .modtime = time(NULL) - 60 };

	flood(web, "old", 1);
	assert_null(log_store_open_at_rest(web->directory, log_store_written_at(web->directory)));
	assert_int_equal(utime(path, &long_ago), 0);
	g_autoptr(sqlite3) db =
		log_store_open_at_rest(web->directory, log_store_written_at(web->directory));
	assert_non_null(db);
	assert_found((LogSearch){ NULL, "old", .limit = 9 }, "old0.test/*1 ");

	LogWriter *writer = open_log(web);
	decide(writer, "new.test", "/", VERDICT_BLOCKED);
	assert_true(log_settle(NULL, NULL));
	assert_null(log_store_open_at_rest(web->directory, 1));
	assert_found((LogSearch){ NULL, "test", .limit = 9 }, "old0.test/*1 new.test/*1 ");
	log_writer_free(writer);
}

static void many_logs_are_searched_together(void **state)
{
	for (int i = 0; i < 40; i++) {
		g_autofree char *name = g_strdup_printf("s%d-", i);
		g_autoptr(Sandbox) sandbox = record_store(name, "{}");
		flood(sandbox, name, 2);
	}
	assert_found((LogSearch){ NULL, "host:9-1", .limit = 3 },
		     "s19-1.test/*1 s29-1.test/*1 s39-1.test/*1 ");
	assert_found((LogSearch){ NULL, "sandbox:s7", .limit = 9 }, "s7-0.test/*1 s7-1.test/*1 ");
}

static void the_view_filters_and_scrolls_beyond_the_rows_that_it_holds(void **state)
{
	g_autoptr(Sandbox) web = record_store("web", "{}");
	flood(web, "h", 6000);
	g_autoptr(App) app = stage_new(&network_view);

	stage_wait_for(app, "6000 blocked");
	stage_press(app, "/ h 7 . Enter");
	stage_wait_for(app, "h7.test");
	stage_press(app, "Esc");
	stage_wait_for(app, "h5999.test");
	while (!strstr(stage_text(app), " h0.test")) {
		stage_press(app, "g");
		if (app->tasks->len > 0)
			g_main_context_iteration(NULL, true);
	}
	stage_press(app, "f");
	stage_wait_for(app, "h5999.test");
}

static void held_rows_stay_through_a_flood_that_is_counted_once(void **state)
{
	g_autoptr(Sandbox) web = record_store("web", "{}");
	flood(web, "old", 2);
	g_autoptr(App) app = stage_new(&network_view);

	stage_wait_for(app, " 2 blocked");
	while (app->tasks->len > 0)
		g_main_context_iteration(NULL, true);
	stage_press(app, "k");
	flood(web, "new", 10000);
	app_notify(CHANGE_LOG, web->id, app);
	stage_wait_for(app, "held, 10000 newer");
	assert_contains(stage_text(app), "old0.test");
	assert_contains(stage_text(app), " 10002 blocked");
	stage_press(app, "f");
	stage_wait_for(app, "new9999.test");
}

static void a_row_learns_how_its_request_ended(void **state)
{
	g_autoptr(Sandbox) web = record_store("web", "{}");
	LogWriter *writer = open_log(web);
	const LogTicket ticket = decide(writer, "slow.test", "/", VERDICT_ALLOWED);
	log_settle("web", NULL);
	g_autoptr(App) app = stage_new(&network_view);

	stage_wait_for(app, " 1 allowed");
	log_writer_finish(writer, ticket, &(LogOutcome){ 418 });
	log_writer_free(writer);
	app_notify(CHANGE_LOG, web->id, app);
	while (app->tasks->len > 0)
		g_main_context_iteration(NULL, true);
	stage_press(app, "Enter");
	assert_contains(stage_text(app), "GET / → 418");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_search_merges_logs_and_knows_fields_and_exclusions),
		fixture_test(a_long_log_is_searched_to_its_start_and_across_its_slices),
		fixture_test(a_log_at_rest_is_read_in_place_and_one_in_use_is_not),
		fixture_test(many_logs_are_searched_together),
		fixture_test(the_view_filters_and_scrolls_beyond_the_rows_that_it_holds),
		fixture_test(held_rows_stay_through_a_flood_that_is_counted_once),
		fixture_test(a_row_learns_how_its_request_ended),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
