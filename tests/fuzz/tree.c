/* A tree that a guest sends for `kitbox cp`. Nothing may appear beside its destination. */
#include "backend/channel/tree.h"

#include "base/files.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *place = g_dir_make_tmp("kitbox-fuzz-XXXXXX", NULL);
	auto_fd int input = files_in_memory(data, size, NULL);
	g_assert_true(place && input >= 0);
	Tree tree = { input };
	g_snprintf(tree.path, sizeof tree.path, "%s/copy", place);
	tree_receive(&tree, "unused", (uid_t)-1, (gid_t)-1);

	g_auto(GStrv) names = files_list(place);
	g_assert_true(!names[0] || (g_str_equal(names[0], "copy") && !names[1]));
	g_assert_true(files_remove_tree(place, NULL));
	return 0;
}
