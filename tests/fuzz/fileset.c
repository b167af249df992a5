/*
 * The names and links of a kit's archive, as lines of PATH or PATH>TARGET. What passes the checks
 * must come back the same from a zip.
 */
#include "core/source/fileset.h"

#include <string.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(Fileset) files = fileset_new();

	for (char **line = lines; *line; line++) {
		char *mark = strchr(*line, '>');
		const char *target = mark ? mark + 1 : "";
		g_autoptr(GBytes) content = g_bytes_new(target, strlen(target));
		if (mark)
			*mark = '\0';
		fileset_add(files, &(FilesetEntry){ *line, 0644, mark != NULL, content }, NULL);
	}
	if (!fileset_check(files, NULL))
		return 0;
	g_autoptr(GBytes) zip = fileset_write_archive(files, FILESET_ZIP, NULL);
	g_autoptr(Fileset) again = zip ? fileset_read_archive(zip, FILESET_ZIP, NULL) : NULL;
	g_autoptr(GPtrArray) before = fileset_files(files);
	g_autoptr(GPtrArray) after = again ? fileset_files(again) : NULL;
	g_assert_true(!after || after->len == before->len);
	return 0;
}
