/* Real kits, from the folder in KITBOX_TEST_CORPUS, against upstream's verdicts in EXPECTED.tsv. */
#include "support/kits.h"

#include <glob.h>
#include <string.h>

#include "base/text.h"
#include "core/kit/effective.h"

enum {
	FILE_NAME,
	VERDICT,
	CAUSE,
	KIND
};

static const char *corpus(void)
{
	const char *folder = g_getenv("KITBOX_TEST_CORPUS");

	if (!folder) {
		print_message("skipped: KITBOX_TEST_CORPUS names no folder of real kits\n");
		skip();
	}
	return folder;
}

static unsigned count_hosts(const Plan *plan, bool deny)
{
	g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);

	LIST_EACH(rule, plan->rules)
		if (rule->deny == deny)
			g_hash_table_add(hosts, (char *)rule->host);
	return g_hash_table_size(hosts);
}

/* The kit's own declarations, without those of a kit that it extends, as a row from KIND on. */
static char *summarise(const char *path)
{
	g_autoptr(Kit) loaded = kits_load(path, true, NULL, NULL);
	g_autoptr(GPtrArray) kits = kit_array_new(),
			     services = g_ptr_array_new_null_terminated(1, NULL, TRUE);

	if (!loaded)
		return g_strdup("refused");

	KitSource alone = loaded->source;
	alone.parts.count = 0;
	g_ptr_array_add(kits, kit_decode(&alone, NULL, NULL));

	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, NULL);
	assert_non_null(plan);
	LIST_EACH(credential, plan->credentials)
		g_ptr_array_add(services, (char *)credential->service);
	g_ptr_array_sort(services, text_compare_pointed);

	g_autofree char *names = g_strjoinv(",", (char **)services->pdata);
	return g_strdup_printf("%s\t%u\t%u\t%zu\t%zu\t%zu\t%zu\t%s",
			       loaded->kind == KIT_MIXIN ? "mixin" : "sandbox",
			       count_hosts(plan, false), count_hosts(plan, true),
			       plan->install.count, plan->startup.count, plan->files.count,
			       plan->environment.count, names);
}

/* What becomes of a kit that upstream refuses, by the cause that it gives. */
static void check_other(const char *path, const char *cause)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Kit) lenient = kits_load(path, false, NULL, NULL);
	g_autoptr(Kit) strict = kits_load(path, true, NULL, &error);

	if (g_str_has_prefix(cause, "required-arg-unset")) {
		assert_non_null(strict);
		return;
	}
	assert_null(strict);
	if (g_str_equal(cause, "early-v2-grammar")) {
		assert_non_null(lenient);
		assert_contains(error->message, "early");
		return;
	}
	assert_string_equal(cause, "mixin-extends");
	assert_null(lenient);
	assert_contains(error->message, "a mixin cannot extend");
}

static void v1_and_v2_kits_get_upstreams_verdicts(void **state)
{
	const char *folder = corpus();
	g_autofree char *table = g_build_filename(folder, "EXPECTED.tsv", NULL), *text = NULL;
	unsigned valid = 0, wrong = 0;

	assert_true(g_file_get_contents(table, &text, NULL, NULL));

	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	for (char **line = lines + 1; *line && **line; line++) {
		g_auto(GStrv) row = g_strsplit(*line, "\t", KIND + 1);
		g_autofree char *path = g_build_filename(folder, row[FILE_NAME], NULL);
		if (!g_str_equal(row[VERDICT], "valid")) {
			check_other(path, row[CAUSE]);
			continue;
		}
		g_autofree char *summary = summarise(path);
		valid++;
		if (!g_str_equal(summary, row[KIND]) && ++wrong)
			print_error("%s\n  ours:     %s\n  upstream: %s\n", path, summary,
				    row[KIND]);
	}
	assert_int_not_equal(valid, 0);
	assert_int_equal(wrong, 0);
}

/* The corpus has descriptors only, so a workload with a companion Dockerfile lacks its recipe. */
static void v3_kits_load_and_plan(void **state)
{
	g_autofree char *pattern = g_build_filename(corpus(), "v3", "*", "*", NULL);
	glob_t found;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (char **path = found.gl_pathv; *path; path++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Kit) kit = kits_load(*path, true, NULL, &error);
		if (!kit) {
			assert_contains(error->message, "a workload needs a recipe");
			assert_null(strchr(error->message, '\n'));
			continue;
		}
		g_autoptr(Plan) plan = kits_plan_file(*path, NULL, NULL);
		g_autofree char *effective = plan_effective_yaml(plan);
		assert_contains(effective, "schemaVersion");
	}
	globfree(&found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(v1_and_v2_kits_get_upstreams_verdicts),
		cmocka_unit_test(v3_kits_load_and_plan),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
