/* One text as each file by which a guest could have the host's git run a program. */
#include "base/files.h"
#include "core/workspace/scan.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { ".git/HEAD", ".git/config", ".git/commondir",
					     ".git/hooks/pre-commit", "nested/.git" };
	const char *top = fuzz_home();
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		g_free(fuzz_write(top, names[i], data, size));

	g_auto(Scan) scan = scan_begin(NULL, -1, NULL);
	scan_tree(&scan, top);
	g_auto(GStrv) findings = g_strv_builder_end(scan.findings);
	g_assert_nonnull(*findings); /* the hook, if nothing else */
	for (char **line = findings; *line; line++)
		g_assert_true(g_utf8_validate(*line, -1, NULL) && !strpbrk(*line, "\r\n\033"));
	g_assert_true(files_remove_tree(top, NULL));
	return 0;
}
