#include "core/source/history.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "core/source/cache.h"
#include "core/source/reference.h"

#define SECTION "references"

enum {
	REFERENCE_LIMIT = 4096,
};

void history_note(const char *reference)
{
	g_autofree char *shown = reference_redact(reference);
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, reference, -1);
	g_autofree char *directory = cache_path(SECTION, NULL);
	g_autofree char *path = cache_path(SECTION, name);

	if (g_str_equal(shown, reference) && !g_file_test(path, G_FILE_TEST_EXISTS) &&
	    files_make_directory(directory, NULL))
		g_file_set_contents_full(path, reference, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
					 NULL);
}

char **history_list(void)
{
	g_autofree char *directory = cache_path(SECTION, NULL);
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
	GPtrArray *references = g_ptr_array_new();

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = cache_path(SECTION, name);
		char *reference = files_read(path, REFERENCE_LIMIT, NULL, NULL);
		if (reference)
			g_ptr_array_add(references, reference);
	}
	g_ptr_array_sort(references, text_compare_pointed);
	g_ptr_array_add(references, NULL);
	return (char **)g_ptr_array_free(references, false);
}
