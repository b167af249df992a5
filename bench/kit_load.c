/*
 * Usage: kit_load load|plan ROUNDS FILE...
 * Prints CPU microseconds: to decode and validate each file, one a line; or to plan them all.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/files.h"
#include "core/kit/plan.h"

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_times(const void *a, const void *b)
{
	const double first = *(const double *)a, second = *(const double *)b;
	return (first > second) - (first < second);
}

static void print_median(unsigned rounds, void (*action)(const void *), const void *data)
{
	g_autofree double *times = g_new(double, rounds);

	for (unsigned i = 0; i < rounds; i++) {
		const double start = now_us();
		action(data);
		times[i] = now_us() - start;
	}
	qsort(times, rounds, sizeof(double), compare_times);
	printf("%.2f\n", times[rounds / 2]);
}

static void load_once(const void *source)
{
	kit_free(kit_decode(source, NULL, NULL));
}

static void plan_once(const void *kits)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, &error);

	g_assert_no_error(error);
}

int main(int argc, char **argv)
{
	const unsigned rounds = argc > 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
	g_autoptr(GPtrArray) kits = kit_array_new();

	if (rounds == 0)
		return EXIT_FAILURE;
	for (int i = 3; i < argc; i++) {
		g_autofree char *text = files_read(argv[i], KIT_DESCRIPTOR_LIMIT, NULL, NULL);
		const KitSource source = { argv[i], NULL, argv[i], argv[i], text };
		Kit *kit = text ? kit_decode(&source, NULL, NULL) : NULL;
		if (!kit)
			continue;
		g_ptr_array_add(kits, kit);
		if (g_str_equal(argv[1], "load"))
			print_median(rounds, load_once, &source);
	}
	if (g_str_equal(argv[1], "plan") && kits->len == (unsigned)argc - 3)
		print_median(rounds, plan_once, kits);
	return EXIT_SUCCESS;
}
