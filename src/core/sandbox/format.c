#include "core/sandbox/format.h"

#include "base/files.h"

#define FORMAT_FILE "format"

/* It goes up only when an earlier release would do harm by ignoring what is new. */
#define FORMAT 1

enum {
	MAX_SIZE = 4096,
};

/* 0 without a mark, as before the first start or after a power cut. Text may follow the number. */
static int64_t read_format(const char *path)
{
	g_autofree char *text = files_read(path, MAX_SIZE, NULL, NULL);
	return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

bool format_check(const Sandbox *sandbox, GError **error)
{
	g_autofree char *path = g_build_filename(sandbox->directory, FORMAT_FILE, NULL);
	const int64_t format = read_format(path);
	return format <= FORMAT ||
	       error_set(error, ERROR_UNSUPPORTED,
			 _("sandbox '%s' has format %lld, and this kitbox knows formats up to %d; "
			   "upgrade kitbox"),
			 sandbox->name, (long long)format, FORMAT);
}

bool format_mark(const Sandbox *sandbox, GError **error)
{
	g_autofree char *path = g_build_filename(sandbox->directory, FORMAT_FILE, NULL);
	return read_format(path) > 0 ||
	       g_file_set_contents_full(path, G_STRINGIFY(FORMAT) "\n", -1,
					G_FILE_SET_CONTENTS_NONE, 0600, error);
}
