#include "tui/config_file.h"

#include <string.h>

#include "base/bom.h"
#include "base/files.h"

enum {
	LARGEST_FILE = 256 * 1024,
};

GKeyFile *config_file_load(const char *path, GError **error)
{
	size_t size = 0;
	g_autofree char *text = files_read(path, LARGEST_FILE, &size, error);
	if (!text)
		return NULL;

	const size_t start = bom_length(text);
	g_autoptr(GKeyFile) file = g_key_file_new();
	if (g_key_file_load_from_data(file, text + start, size - start, G_KEY_FILE_NONE, error))
		return g_steal_pointer(&file);
	g_prefix_error(error, "%s: ", path);
	return NULL;
}
