#include "core/workspace/hazards.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/changes.h"
#include "base/files.h"
#include "core/workspace/scan.h"
#include "core/workspace/setup.h"

/* In the sandbox's directory, one item a line. */
#define ACCEPTED "git-accepted"
#define FOUND "git-hazards"

enum {
	MAX_STORED_SIZE = 64 * 1024 * 1024,
	SHOWN = 20,
	LEAST_PAUSE_MS = 200,
	PAUSE_PER_SCAN = 20,
	/* For a workspace with more directories than are watched. */
	LEAST_INTERVAL_MS = 5000,
	INTERVAL_PER_SCAN = 200,
};

struct HazardWatch {
	Sandbox *sandbox;
	Job *job;
	GThread *thread;
};

static char **read_lines(const Sandbox *sandbox, const char *name)
{
	g_autofree char *path = g_build_filename(sandbox->directory, name, NULL);
	g_autofree char *text = files_read(path, MAX_STORED_SIZE, NULL, NULL);
	return g_strsplit(text ? text : "", "\n", -1);
}

static bool write_lines(const Sandbox *sandbox, const char *name, char **lines, GError **error)
{
	g_autofree char *path = g_build_filename(sandbox->directory, name, NULL);
	g_autofree char *text = g_strjoinv("\n", lines);
	return *text ? files_write(path, text, -1, 0600, error) : files_remove_tree(path, error);
}

static bool is_exposed(const Sandbox *sandbox, size_t index)
{
	return !sandbox->workspaces[index].read_only &&
	       (index > 0 || sandbox->setup.mode != WORKSPACE_CLONE);
}

static void scan_workspaces(Scan *scan, const Sandbox *sandbox)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		g_autofree char *directory = setup_directory(sandbox, i);
		if (is_exposed(sandbox, i))
			scan_tree(scan, directory);
	}
	if (sandbox->setup.mode == WORKSPACE_WORKTREE) {
		g_autofree char *shared =
			g_build_filename(sandbox->workspaces[0].source, ".git", NULL);
		scan_tree(scan, shared);
	}
}

static void store_found(const Sandbox *sandbox, char **found)
{
	g_auto(GStrv) before = hazards_recall(sandbox);
	if (!g_strv_equal((const char *const *)before, (const char *const *)found) &&
	    write_lines(sandbox, FOUND, found, NULL))
		changes_announce(CHANGE_SANDBOXES, sandbox->id);
}

static bool store_accepted(const Sandbox *sandbox, const Scan *scan, GError **error)
{
	g_autofree char **digests = (char **)g_hash_table_get_keys_as_array(scan->digests, NULL);
	return write_lines(sandbox, ACCEPTED, digests, error);
}

bool hazards_accept(const Sandbox *sandbox, Job *job, GError **error)
{
	g_auto(Scan) scan = scan_begin(NULL, -1, job);
	scan_workspaces(&scan, sandbox);
	if (!job_check(job, error) || !store_accepted(sandbox, &scan, error))
		return false;
	store_found(sandbox, (char *[]){ NULL });
	return true;
}

bool hazards_inherit(const Sandbox *source, const Sandbox *copy, GError **error)
{
	g_auto(GStrv) accepted = read_lines(source, ACCEPTED);
	g_auto(Scan) scan = scan_begin(accepted, -1, NULL);
	if (copy->setup.mode == WORKSPACE_WORKTREE)
		scan_tree(&scan, copy->workspaces[0].target);
	return store_accepted(copy, &scan, error);
}

static char **find(const Sandbox *sandbox, int inotify, bool *all_watched, Job *job)
{
	g_auto(GStrv) accepted = read_lines(sandbox, ACCEPTED);
	g_auto(Scan) scan = scan_begin(accepted, inotify, job);
	scan_workspaces(&scan, sandbox);
	*all_watched = !scan.unwatched;
	if (!job_check(job, NULL))
		return g_new0(char *, 1);
	char **found = g_strv_builder_end(scan.findings);
	store_found(sandbox, found);
	return found;
}

char **hazards_find(const Sandbox *sandbox, Job *job)
{
	return find(sandbox, -1, &(bool){ false }, job);
}

char **hazards_recall(const Sandbox *sandbox)
{
	return read_lines(sandbox, FOUND);
}

char *hazards_explain(const Sandbox *sandbox, char **hazards)
{
	const unsigned count = g_strv_length(hazards);
	if (count == 0)
		return NULL;
	GString *text = g_string_new(_("these changes can make git run a program on your host:"));
	for (unsigned i = 0; i < MIN(count, SHOWN); i++)
		g_string_append_printf(text, "\n  %s", hazards[i]);
	g_string_append(text, count > SHOWN ? "\n  …\n" : "\n");
	if (!sandbox)
		g_string_append(text,
				_("Unless they are your own, undo them before you use git there."));
	else
		g_string_append_printf(
			text,
			_("Undo them before you use git there, or keep them with \"kitbox "
			  "diff --accept %s\"."),
			sandbox->name);
	return g_string_free(text, FALSE);
}

static void *keep_watch(void *data)
{
	const HazardWatch *watch = data;
	auto_fd int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	for (;;) {
		char events[4096];
		while (read(inotify, events, sizeof events) > 0)
			continue;
		const int64_t began = g_get_monotonic_time();
		bool all_watched = false;
		g_strfreev(find(watch->sandbox, inotify, &all_watched, watch->job));
		const int taken_ms = (int)((g_get_monotonic_time() - began) / 1000);

		struct pollfd fds[] = { { inotify, POLLIN },
					{ job_cancel_fd(watch->job), POLLIN } };
		poll(fds, G_N_ELEMENTS(fds),
		     all_watched ? -1 : MAX(LEAST_INTERVAL_MS, taken_ms * INTERVAL_PER_SCAN));
		if (job_sleep(watch->job, MAX(LEAST_PAUSE_MS, taken_ms * PAUSE_PER_SCAN), NULL))
			continue;
		if (fds[0].revents)
			g_strfreev(hazards_find(watch->sandbox, NULL));
		return NULL;
	}
}

HazardWatch *hazards_watch(const Sandbox *sandbox)
{
	static const JobOps silent = { 0 };
	bool exposed = false;
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		exposed |= is_exposed(sandbox, i);
	/* The caller's record may be replaced meanwhile. */
	Sandbox *own = exposed ? sandbox_load(sandbox->id, NULL) : NULL;
	if (!own)
		return NULL;
	HazardWatch *watch = g_new(HazardWatch, 1);
	*watch = (HazardWatch){ own, job_new(&silent, NULL) };
	watch->thread = g_thread_new("hazards", keep_watch, watch);
	return watch;
}

void hazards_unwatch(HazardWatch *watch)
{
	if (!watch)
		return;
	job_cancel(watch->job);
	g_thread_join(watch->thread);
	job_free(watch->job);
	sandbox_free(watch->sandbox);
	g_free(watch);
}
