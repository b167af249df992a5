/* What holds for every diff: on kits made from a seed, and on real ones if there is a corpus. */
#include "support/fixture.h"

#include <glob.h>

#include "base/yaml.h"
#include "core/author/compare.h"
#include "core/author/migrate.h"
#include "core/kit/explain.h"
#include "core/source/source.h"

enum {
	SEED = 20260114,
	ROUNDS = 200,
};

/* Joins @items, which it takes, in an order that @order chooses. */
static char *shuffled(GRand *order, GPtrArray *items)
{
	GString *text = g_string_new(NULL);

	while (items->len > 0) {
		const int at = g_rand_int_range(order, 0, (int)items->len);
		g_autofree char *item = g_ptr_array_steal_index(items, (unsigned)at);
		g_string_append_printf(text, "%s%s", item,
				       g_rand_boolean(order) ? ", " : ", # note\n   ");
	}
	g_ptr_array_unref(items);
	return g_string_free(text, FALSE);
}

/* Some of a dozen items, each @before, a number and @after. */
static char *some(GRand *meaning, GRand *order, const char *before, const char *after)
{
	GPtrArray *items = g_ptr_array_new();

	for (int i = 1; i <= 12; i++)
		if (i == 1 || g_rand_boolean(meaning))
			g_ptr_array_add(items, g_strdup_printf("%s%d%s", before, i, after));
	return shuffled(order, items);
}

/* @seed decides what the kit means, and @order how it is written. */
static Plan *random_plan(unsigned seed, GRand *order)
{
	g_autoptr(GRand) meaning = g_rand_new_with_seed(seed);
	g_autofree char *allow = some(meaning, order, "a", ".test");
	g_autofree char *http = some(meaning, order, "{hosts: [h", ".test], methods: [GET]}");
	g_autofree char *deny = some(meaning, order, "'d", ".test'");
	g_autofree char *files = some(meaning, order, "{content: text, path: /f", "}");
	g_autofree char *args = some(meaning, order, "a", ": {default: v}");
	GPtrArray *entries = g_ptr_array_new();

	g_ptr_array_add(entries, g_strdup_printf("{type: com.docker.sandbox/network-policy@2, "
						 "config: {runtime: {allow: [%s%s], deny: [%s]}}}",
						 allow, http, deny));
	g_ptr_array_add(entries, g_strdup_printf("{type: com.docker.sandbox/lifecycle@1, config: "
						 "{files: [%s]}}",
						 files));
	g_autofree char *ports = some(
		meaning, order, "{type: com.docker.sandbox/port@1, config: {container: ", "}}");
	g_autofree char *volumes =
		some(meaning, order, "{type: com.docker.sandbox/volume@1, config: {path: /v", "}}");
	g_autofree char *rest = shuffled(order, entries);
	g_autofree char *text = g_strdup_printf("schemaVersion: \"3\"\nkind: mixin\nargs: {%s}\n"
						"capabilities: [%s%s%s]\n",
						args, ports, rest, volumes);
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(GError) error = NULL;
	Kit *kit = kit_decode(&(KitSource){ "k", NULL, "k", "k.yaml", text }, NULL, &error);

	if (!kit)
		fail_msg("seed %u: %s", seed, error->message);
	g_ptr_array_add(kits, kit);
	return plan_new(kits, NULL, PLAN_CHECK, NULL);
}

static void order_and_formatting_make_no_difference(void **state)
{
	g_autoptr(GRand) order = g_rand_new_with_seed(SEED);

	for (unsigned seed = SEED; seed < SEED + ROUNDS; seed++) {
		g_autoptr(Plan) first = random_plan(seed, order);
		g_autoptr(Plan) second = random_plan(seed, order);
		g_autoptr(PlanDiff) diff = plan_diff(first, second);
		if (!plan_diff_is_empty(diff))
			fail_msg("seed %u", seed);
	}
}

static size_t count_access(const PlanDiff *diff, bool opens)
{
	size_t count = 0;

	LIST_EACH(change, diff->access)
		count += change->opens == opens;
	return count;
}

static void what_opens_one_way_closes_the_other(void **state)
{
	g_autoptr(GRand) order = g_rand_new_with_seed(SEED);

	for (unsigned seed = SEED; seed < SEED + ROUNDS; seed++) {
		g_autoptr(Plan) first = random_plan(seed, order);
		g_autoptr(Plan) second = random_plan(seed + 1, order);
		g_autoptr(PlanDiff) forth = plan_diff(first, second);
		g_autoptr(PlanDiff) back = plan_diff(second, first);

		assert_true(forth->changed_lines > 0 && forth->access.count > 0);
		assert_int_equal(count_access(forth, true), count_access(back, false));
		assert_int_equal(count_access(forth, false), count_access(back, true));
	}
}

typedef void KitCheck(const Kit *kit);

/* Checks a scratch copy of each valid kit among the corpus's files that match @pattern. */
static void each_real_kit(Fixture *fixture, const char *pattern, KitCheck *check)
{
	const char *corpus = g_getenv("KITBOX_TEST_CORPUS");
	glob_t found = { 0 };
	size_t checked = 0;

	if (!corpus) {
		print_message("KITBOX_TEST_CORPUS names no folder of real kits\n");
		skip();
		return;
	}
	g_autofree char *all = g_build_filename(corpus, pattern, NULL);
	glob(all, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		g_autofree char *text = NULL;
		assert_true(g_file_get_contents(found.gl_pathv[i], &text, NULL, NULL));

		const char *copy = fixture_write(fixture, found.gl_pathv[i] + strlen(corpus), text);
		g_autoptr(Kit) kit = source_load(copy, NULL, NULL, NULL);
		if (kit)
			check(kit);
		checked += kit != NULL;
	}
	assert_true(checked > found.gl_pathc / 2);
	globfree(&found);
}

static void check_own_diff(const Kit *kit)
{
	const CompareSide side = { kit->source.file };
	g_autoptr(GError) error = NULL;
	g_autoptr(PlanDiff) diff = compare_sides(&side, &side, NULL, &error);

	if (!diff || !plan_diff_is_empty(diff))
		fail_msg("%s: %s", kit->source.file, diff ? "differs" : error->message);
}

static void a_real_kit_has_no_diff_with_itself(void **state)
{
	each_real_kit(*state, "v[123]/*/*.y*ml", check_own_diff);
}

static void check_effective(const Kit *kit)
{
	g_autoptr(Arena) arena = arena_new();
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(GError) error = NULL;

	g_ptr_array_add(kits, kit_ref(kit));
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, NULL);
	g_autofree char *text = yaml_format(plan_descriptor(plan, arena, &(PortableNotes){ 0 }));
	kit_free(kit_decode(&(KitSource){ "k", NULL, "k", "k.yaml", text }, NULL, &error));
	if (error)
		fail_msg("%s: %s", kit->source.file, error->message);
}

static void a_real_kits_effective_descriptor_is_a_v3_kit(void **state)
{
	each_real_kit(*state, "v[123]/*/*.y*ml", check_effective);
}

static void check_migration(const Kit *kit)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Migration) migration = migration_new(kit, &error);
	bool explained = false;

	if (!migration || !migration_write(migration, &error))
		fail_msg("%s: %s", kit->source.file, error->message);
	LIST_EACH(note, migration->notes)
		explained |= note->lost;

	g_autoptr(PlanDiff) diff =
		compare_sides(&(CompareSide){ kit->source.file },
			      &(CompareSide){ migration->files.items[0].path }, NULL, &error);
	if (!diff)
		fail_msg("%s: %s", kit->source.file, error->message);
	if (!(plan_diff_is_empty(diff) && plan_diff_is_empty(migration->diff)) && !explained)
		fail_msg("%s differs from its v3 form, and no note says why", kit->source.file);
	LIST_EACH(change, diff->access)
		if (change->permission.kind == PERMISSION_HOST)
			fail_msg("%s has other rules in its v3 form", kit->source.file);
}

static void a_migrated_kit_is_the_same_or_says_why_not(void **state)
{
	each_real_kit(*state, "v[12]/*/*.y*ml", check_migration);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(order_and_formatting_make_no_difference),
		cmocka_unit_test(what_opens_one_way_closes_the_other),
		fixture_test(a_real_kit_has_no_diff_with_itself),
		fixture_test(a_real_kits_effective_descriptor_is_a_v3_kit),
		fixture_test(a_migrated_kit_is_the_same_or_says_why_not),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
