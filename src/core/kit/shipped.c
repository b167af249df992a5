#include "core/kit/shipped.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"

enum {
	/* Whether the author's group could write a file says something of their umask only. */
	KEPT_MODE = 0755,
};

typedef struct {
	const Decoder *decoder;
	const Place *place;
	Kit *kit;
	char *root; /* with links resolved, and a final "/" */
	size_t size, entries;
} Reader;

static void reader_clear(Reader *reader)
{
	g_free(reader->root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static bool reader_start(Reader *reader)
{
	const KitSource *source = &reader->kit->source;

	if (!reader->decoder->may_read || !source->location)
		return false;

	g_autofree char *directory = g_path_get_dirname(source->location);
	g_autofree char *real = realpath(directory, NULL);
	reader->root = real ? g_build_filename(real, "/", NULL) : NULL;
	LIST_EACH(file, source->files)
		reader->size += file->size;
	return real != NULL;
}

static bool refuse(const Reader *reader, const char *path, const char *problem)
{
	return decoder_error(reader->decoder, reader->place, "%s: %s", path, problem);
}

/* A kit is often a stranger's checkout, whose links must not copy the user's files into a guest. */
static bool read_file(Reader *reader, const char *path)
{
	g_autofree char *full = g_strconcat(reader->root, path, NULL);
	g_autofree char *real = realpath(full, NULL);
	g_autoptr(GError) error = NULL;
	struct stat status;
	size_t size = 0;

	if (!real || !g_str_has_prefix(real, reader->root))
		return refuse(reader, path, _("a link must lead to a file inside the kit"));
	if (stat(real, &status) != 0 || !S_ISREG(status.st_mode))
		return refuse(reader, path,
			      _("only regular files, and links to them, can be shipped"));
	if ((size_t)status.st_size > KIT_FILES_SIZE_LIMIT - reader->size)
		return decoder_error(reader->decoder, reader->place,
				     _("a kit ships at most %zu MiB of files"),
				     KIT_FILES_SIZE_LIMIT >> 20);

	char *content = files_read(real, KIT_FILES_SIZE_LIMIT - reader->size, &size, &error);
	if (!content)
		return decoder_error(reader->decoder, reader->place, "%s", error->message);

	Arena *arena = reader->kit->arena;
	arena_defer(arena, g_free, content);
	reader->size += size;
	*arena_append(arena, &reader->kit->source.files) =
		(KitFile){ arena_strdup(arena, path), content, size, status.st_mode & KEPT_MODE };
	return true;
}

static bool read_entry(Reader *reader, const char *path);

static bool read_directory(Reader *reader, const char *path, const char *full)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) directory = g_dir_open(full, 0, &error);

	if (!directory)
		return refuse(reader, path, error->message);
	for (const char *name; (name = g_dir_read_name(directory));) {
		g_autofree char *child = g_strconcat(path, "/", name, NULL);
		if (g_str_equal(path, "files") && !g_str_equal(name, "home") &&
		    !g_str_equal(name, "workspace"))
			decoder_warn(
				reader->decoder, reader->place,
				_("%s is ignored; only files/home and files/workspace are copied"),
				child);
		else if (!read_entry(reader, child))
			return false;
	}
	return true;
}

static bool read_entry(Reader *reader, const char *path)
{
	g_autofree char *full = g_strconcat(reader->root, path, NULL);
	struct stat status;

	if (++reader->entries > KIT_FILES_COUNT_LIMIT)
		return decoder_error(reader->decoder, reader->place,
				     _("a kit ships at most %d files and directories"),
				     KIT_FILES_COUNT_LIMIT);
	if (!g_utf8_validate(path, -1, NULL))
		return refuse(reader, path, _("this name is not UTF-8 text"));
	if (lstat(full, &status) == 0 && S_ISDIR(status.st_mode))
		return read_directory(reader, path, full);
	return read_file(reader, path);
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const KitFile *)a)->path, ((const KitFile *)b)->path);
}

void shipped_read_tree(const Decoder *decoder, Kit *kit)
{
	const Place root = { kit->root };
	g_auto(Reader) reader = { decoder, &root, kit };

	if (!reader_start(&reader))
		return;

	g_autofree char *tree = g_strconcat(reader.root, "files", NULL);
	if (g_file_test(tree, G_FILE_TEST_IS_DIR) && read_entry(&reader, "files") &&
	    kit->source.files.count > 1)
		qsort(kit->source.files.items, kit->source.files.count, sizeof(KitFile),
		      compare_files);
}

static char *clean_relative(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, "/");
	return g_strdup(absolute + 1);
}

void shipped_read_file(const Decoder *decoder, const Place *place, Kit *kit, const char *path)
{
	g_auto(Reader) reader = { decoder, place, kit };

	if (path_escapes(path) || shipped_find(kit, path) || !reader_start(&reader))
		return;

	g_autofree char *clean = clean_relative(path);
	g_autofree char *full = g_strconcat(reader.root, clean, NULL);
	if (!g_file_test(full, G_FILE_TEST_EXISTS) || !read_file(&reader, clean))
		return;

	const KitFile *file = shipped_find(kit, path);
	if (!g_utf8_validate_len(file->content, file->size, NULL))
		refuse(&reader, path, _("this is not UTF-8 text; save the file as UTF-8"));
}

const KitFile *shipped_find(const Kit *kit, const char *path)
{
	g_autofree char *clean = clean_relative(path);

	LIST_EACH(file, kit->source.files)
		if (g_str_equal(file->path, clean))
			return file;
	return NULL;
}
