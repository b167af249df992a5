#include <unistd.h>

#include "base/files.h"
#include "core/sandbox/create.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/store.h"
#include "core/sandbox/workspace.h"
#include "support/fixture.h"

/* The kitbox home is the scratch directory's "home", so its other directories can be shared. */
static int setup(void **state)
{
	const int result = fixture_setup(state);
	g_setenv("KITBOX_HOME", fixture_path(*state, "home"), TRUE);
	return result;
}
#define sandbox_test(test) cmocka_unit_test_setup_teardown(test, setup, fixture_teardown)

static const char *make_directory(Fixture *fixture, const char *name)
{
	const char *path = fixture_path(fixture, name);
	assert_true(files_make_directory(path, NULL));
	return path;
}

/* A record at the stage where a create starts the supervisor. */
static Sandbox *insert(SandboxRequest request)
{
	request.workload = KIT_SHELL;
	g_autoptr(GError) error = NULL;
	g_autoptr(SandboxDraft) draft = sandbox_draft_new(&request, NULL, &error);
	if (!draft || !sandbox_insert(draft->sandbox, draft->plan, &error))
		fail_msg("%s", error->message);
	assert_true(files_make_directory(draft->sandbox->directory, NULL));
	return sandbox_load(draft->sandbox->id, NULL);
}

static Sandbox *insert_created(SandboxRequest request)
{
	g_autoptr(Sandbox) sandbox = insert(request);
	assert_true(sandbox_mark_created(sandbox->id, NULL));
	return sandbox_find(sandbox->name, NULL);
}

static void check_refused(SandboxRequest request, const char *part)
{
	request.workload = KIT_SHELL;
	g_autoptr(GError) error = NULL;
	g_autoptr(SandboxDraft) draft = sandbox_draft_new(&request, NULL, &error);
	assert_null(draft);
	assert_contains(error->message, part);
}

static unsigned count_listed(void)
{
	g_autoptr(GPtrArray) all = sandbox_list(NULL);
	return all->len;
}

static void a_record_comes_back_as_it_was_requested(void **state)
{
	const char *first = make_directory(*state, "café: one");
	g_autofree char *second = g_strconcat(make_directory(*state, "two"), ":/mnt//x/:ro", NULL);
	g_autoptr(Sandbox) sandbox =
		insert_created((SandboxRequest){ .workspaces = LIST(first, second),
						 .env = LIST("A=b c"),
						 .cpus = 1,
						 .memory = 600 << 20 });

	assert_string_equal(sandbox->name, "shell-cafe-one");
	assert_int_equal(sandbox->workspace_count, 2);
	assert_string_equal(sandbox->workspaces[0].target, first);
	assert_false(sandbox->workspaces[0].read_only);
	assert_string_equal(sandbox->workspaces[1].target, "/mnt/x");
	assert_true(sandbox->workspaces[1].read_only);
	assert_string_equal(sandbox->env[0], "A=b c");
	assert_int_equal(sandbox->cpus, 1);
	assert_int_equal(sandbox->memory, 600 << 20);
	assert_true(g_str_has_prefix(sandbox->layers[1], sandbox->directory));

	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, NULL);
	assert_string_equal(plan->workload, KIT_SHELL);
}

static void names_are_checked_and_never_clash(void **state)
{
	sandbox_free(insert_created((SandboxRequest){ 0 }));
	g_autoptr(Sandbox) second = insert_created((SandboxRequest){ 0 });
	assert_string_equal(second->name, "shell-sandbox-2");
	check_refused((SandboxRequest){ .name = "SHELL-sandbox" },
		      "'shell-sandbox' already exists");

	for (const char *const *name = LIST("", "a", "-a", "a.", "a_b", "a/b", "Default"); *name;
	     name++)
		assert_false(request_check_name(*name, NULL));

	g_autofree char *long_name = g_strnfill(200, 'x');
	for (const char *const *place = LIST(long_name, "..", "日本語", "a\xff-"); *place;
	     place++) {
		g_autofree char *name = request_default_name("shell", *place, NULL);
		assert_true(request_check_name(name, NULL));
	}
}

static void an_unfinished_record_is_swept_once_nobody_claims_it(void **state)
{
	g_autoptr(Sandbox) kept = insert_created((SandboxRequest){ .name = "kept" });
	g_autoptr(Sandbox) removed = insert_created((SandboxRequest){ .name = "removed" });
	g_autoptr(Sandbox) unborn = insert((SandboxRequest){ .name = "unborn" });
	assert_true(sandbox_mark_removing(removed->id, NULL));
	assert_false(sandbox_mark_created(removed->id, NULL));
	assert_int_equal(count_listed(), 1);
	assert_null(sandbox_find("unborn", NULL));

	int claim = sandbox_claim(unborn->id, false, NULL);
	sandbox_sweep();
	assert_int_equal(access(unborn->directory, F_OK), 0);
	assert_int_equal(access(removed->directory, F_OK), -1);
	assert_false(sandbox_check_name_free("unborn", NULL));

	fd_clear(&claim);
	sandbox_sweep();
	assert_int_equal(access(unborn->directory, F_OK), -1);
	assert_true(sandbox_check_name_free("unborn", NULL));
	assert_int_equal(access(kept->directory, F_OK), 0);
}

static void a_damaged_record_is_listed_and_removed_but_not_started(void **state)
{
	sandbox_free(insert_created((SandboxRequest){ .name = "box" }));
	g_autoptr(sqlite3) db = store_open(NULL);
	assert_true(database_run(db, NULL, "UPDATE sandboxes SET summary = '{'", ""));
	assert_int_equal(count_listed(), 1);

	g_autoptr(Sandbox) damaged = sandbox_find("box", NULL);
	g_autoptr(GError) error = NULL;
	assert_false(sandbox_start(damaged, NULL, &error));
	assert_string_equal(error->message, "cannot start sandbox 'box': its record is damaged");
	assert_true(sandbox_remove(damaged, NULL));
	assert_int_equal(count_listed(), 0);
}

static void no_workspace_reaches_our_own_files(void **state)
{
	const char *reason = "kitbox's own files";
	check_refused((SandboxRequest){ .workspaces = LIST(fixture_path(*state, ".")) }, reason);
	check_refused((SandboxRequest){ .workspaces = LIST(make_directory(*state, "home/x")) },
		      reason);

	/* Neither the directory that holds a link to the home, nor the one that holds the home. */
	const char *links = make_directory(*state, "links");
	const char *link = fixture_path(*state, "links/home");
	assert_int_equal(symlink(make_directory(*state, "real/home"), link), 0);
	g_setenv("KITBOX_HOME", link, TRUE);
	check_refused((SandboxRequest){ .workspaces = LIST(links) }, reason);
	check_refused((SandboxRequest){ .workspaces = LIST(fixture_path(*state, "real")) }, reason);
}

static void unusable_workspaces_are_refused(void **state)
{
	const char *project = make_directory(*state, "project");
	const char *inner = fixture_write(*state, "project/in", "");
	g_autofree char *over_etc = g_strconcat(project, ":/mnt/../etc", NULL);
	const char *file = fixture_write(*state, "file", "");

	check_refused((SandboxRequest){ .workspaces = LIST(file) }, "is not a directory");
	check_refused((SandboxRequest){ .workspaces = LIST(project, project) }, "both be at");
	check_refused((SandboxRequest){ .workspaces = LIST(project, inner) }, "FILE:ro");
	check_refused((SandboxRequest){ .workspaces = LIST(over_etc) }, "the sandbox's own /etc");
}

static void a_workspace_replaced_by_a_link_is_not_shared_again(void **state)
{
	const char *project = make_directory(*state, "project");
	g_autoptr(Sandbox) sandbox =
		insert_created((SandboxRequest){ .workspaces = LIST(project) });
	assert_int_equal(rmdir(project), 0);
	assert_int_equal(symlink(make_directory(*state, "private"), project), 0);

	g_autoptr(GError) error = NULL;
	assert_false(workspace_check(&sandbox->workspaces[0], &error));
	assert_contains(error->message, "now leads through a link");
}

static void a_repeated_request_finds_its_own_sandbox(void **state)
{
	const char *const *one = LIST(make_directory(*state, "one/app"));
	const char *const *two = LIST(make_directory(*state, "two/app"));
	sandbox_free(insert_created((SandboxRequest){ .name = "aa", .workspaces = two }));
	g_autoptr(Sandbox) first = insert_created((SandboxRequest){ .workspaces = one });
	SandboxRequest request = { KIT_SHELL, .workspaces = two };

	g_autoptr(Sandbox) found = NULL;
	assert_true(request_find_existing(&request, &found, NULL));
	assert_null(found);

	sandbox_free(insert_created(request));
	assert_true(request_find_existing(&request, &found, NULL));
	assert_string_equal(found->name, "shell-app-2");
	assert_true(request_check_satisfied(&request, found, NULL));
	assert_false(request_check_satisfied(&request, first, NULL));
}

static void the_command_line_keeps_values_as_words(void **state)
{
	g_autoptr(KitValues) values = kit_values_new();
	kit_values_set(values, "api", "team", "a b; $(c)");
	const SandboxRequest request = { KIT_SHELL,
					 LIST("./api"),
					 values,
					 .workspaces = LIST("-odd dir"),
					 .name = "box",
					 .cpus = 2,
					 .memory = 1536 << 20 };
	g_autofree char *command = request_command(&request);
	assert_string_equal(command, "kitbox create shell './-odd dir' --name box --kit ./api "
				     "--kit-arg 'api.team=a b; $(c)' --cpus 2 --memory 1536m");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sandbox_test(a_record_comes_back_as_it_was_requested),
		sandbox_test(names_are_checked_and_never_clash),
		sandbox_test(an_unfinished_record_is_swept_once_nobody_claims_it),
		sandbox_test(a_damaged_record_is_listed_and_removed_but_not_started),
		sandbox_test(no_workspace_reaches_our_own_files),
		sandbox_test(unusable_workspaces_are_refused),
		sandbox_test(a_workspace_replaced_by_a_link_is_not_shared_again),
		sandbox_test(a_repeated_request_finds_its_own_sandbox),
		sandbox_test(the_command_line_keeps_values_as_words),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
