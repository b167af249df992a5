#include "tui/views/author_watch.h"

#include <dirent.h>
#include <sys/inotify.h>

#include "base/files.h"

enum {
	/* Editors save by renaming, so it is directories that are watched. */
	SAVES = IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ONLYDIR,
	MOST_DIRECTORIES = 2000, /* watches are scarce, and a kit may sit at the top of a project */
};

static void queue_children(GQueue *waiting, const char *path)
{
	DIR *directory = opendir(path);
	if (!directory)
		return;

	for (const struct dirent *entry; (entry = readdir(directory));) {
		const char *name = entry->d_name;
		if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
		    !g_strv_contains((const char *const[]){ ".", "..", ".git", NULL }, name))
			g_queue_push_tail(waiting, g_build_filename(path, name, NULL));
	}
	closedir(directory);
}

/* The shallowest come first, so that the limit cuts off only what is deep. */
void author_watch_kit(int watch, const char *reference)
{
	GQueue waiting = G_QUEUE_INIT;

	g_queue_push_tail(&waiting, g_file_test(reference, G_FILE_TEST_IS_REGULAR)
					    ? g_path_get_dirname(reference)
					    : g_strdup(reference));
	for (unsigned count = 0; count < MOST_DIRECTORIES && waiting.length > 0; count++) {
		g_autofree char *path = g_queue_pop_head(&waiting);
		if (inotify_add_watch(watch, path, SAVES) >= 0)
			queue_children(&waiting, path);
	}
	g_queue_clear_full(&waiting, g_free);
}
