#include "core/workspace/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "core/workspace/repository.h"

enum {
	MAX_FILE_SIZE = 4 * 1024 * 1024,
	MAX_INCLUDES = 1000,
	MAX_WATCHES = 2048, /* the user's editor needs some too */
	MAX_LINE = 400,
};

/* Many settings run programs and each git adds more, so this lists those that do not. */
static const char harmless_pattern[] =
	"^(core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|"
	"precomposeunicode|autocrlf|safecrlf|eol|quotepath|sparsecheckout(cone)?|untrackedcache)|"
	"(user|author|committer)\\.(name|email|signingkey)|"
	"branch\\..+\\.(merge|rebase|description|[a-z-]*merge-base)|"
	"remote\\..+\\.(fetch|push|tagopt|prune|mirror|gh-resolved)|"
	"submodule\\..+\\.(active|branch)|(color|advice|status|rerere|index|log)\\.[^=]+|"
	"pull\\.(rebase|ff)|push\\.(default|autosetupremote|followtags)|fetch\\.prune|"
	"rebase\\.auto(stash|squash)|merge\\.(ff|conflictstyle)|init\\.defaultbranch|gc\\.auto|"
	"commit\\.gpgsign|extensions\\.worktreeconfig|lfs\\.repositoryformatversion)=|"
	/* A place to fetch from, unless it names a helper program. */
	"^((remote|submodule)\\..+\\.(push)?url|branch\\..+\\.(push)?remote|remote\\.pushdefault)="
	"(?!-|.*::)";

typedef struct {
	Scan *scan;
	const char *path;
	const char *git_directory;
	GRegex *harmless;
} ConfigFile;

static void scan_config(Scan *scan, const char *path, const char *git_directory);

Scan scan_begin(char **accepted, int inotify, Job *job)
{
	Scan scan = { g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		      g_strv_builder_new(), .inotify = inotify, .job = job };
	for (; accepted && *accepted; accepted++)
		g_hash_table_add(scan.digests, g_strdup(*accepted));
	return scan;
}

void scan_clear(Scan *scan)
{
	g_hash_table_unref(scan->digests);
	g_strv_builder_unref(scan->findings);
}

static bool is_new(Scan *scan, const char *path, const char *content)
{
	return g_hash_table_add(scan->digests,
				g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)path,
							  strlen(path), content, -1));
}

/* @identity tells it from others at @path in any language. */
static void note(Scan *scan, const char *path, const char *identity, const char *what)
{
	if (!is_new(scan, path, identity))
		return;
	g_autofree char *line = g_strdup_printf("%s: %.*s", path, MAX_LINE, what);
	g_autofree char *clean = text_clean(line);
	g_strv_builder_add(scan->findings, clean);
}

static void watch(Scan *scan, const char *path, bool always)
{
	scan->unwatched |=
		scan->inotify < 0 || (!always && scan->watches++ >= MAX_WATCHES) ||
		inotify_add_watch(scan->inotify, path,
				  IN_CREATE | IN_DELETE | IN_MOVE | (always ? IN_MODIFY : 0)) < 0;
}

/* The text of a file, or NULL. One that is there and cannot be read is a finding. */
static char *read_text(Scan *scan, const char *path)
{
	auto_fd int fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", fd);
	size_t size = 0;
	char *text = g_file_test(same, G_FILE_TEST_IS_REGULAR)
			     ? files_read(same, MAX_FILE_SIZE, &size, NULL)
			     : NULL;
	if (!text)
		note(scan, path, "unreadable", _("cannot be checked"));
	/* A NUL must not hide what follows it. */
	for (size_t i = 0; text && i < size; i++)
		if (!text[i])
			text[i] = '\1';
	return text;
}

static void scan_hooks(Scan *scan, const char *directory)
{
	g_auto(GStrv) names = files_list(directory);
	if (g_file_test(directory, G_FILE_TEST_IS_DIR))
		watch(scan, directory, true);
	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(directory, *name, NULL);
		/* No hook has a dot in its name, and the samples do. */
		g_autofree char *text = strchr(*name, '.') || g_file_test(path, G_FILE_TEST_IS_DIR)
						? NULL
						: read_text(scan, path);
		if (text)
			note(scan, path, text, _("a new or changed hook"));
	}
}

/* Where a setting's @value leads, from the directory that holds @neighbour. */
static char *resolve(const char *value, const char *neighbour)
{
	g_autofree char *directory = g_path_get_dirname(neighbour);
	if (g_str_has_prefix(value, "~/"))
		return g_build_filename(g_get_home_dir(), value + 1, NULL);
	return *value == '/' ? g_strdup(value) : g_build_filename(directory, value, NULL);
}

static int scan_setting(const git_config_entry *entry, void *data)
{
	const ConfigFile *file = data;
	const bool includes = g_str_has_prefix(entry->name, "-include");
	const char *value = entry->value ? entry->value : "true";
	g_autofree char *setting = g_strconcat(entry->name + includes, "=", value, NULL);

	/* A subsection with "=" in it could pass for a harmless name and its value. */
	if (strchr(entry->name, '=') || !g_regex_match(file->harmless, setting, 0, NULL))
		note(file->scan, file->path, setting, setting);
	if (includes && file->scan->includes++ < MAX_INCLUDES) {
		g_autofree char *included = resolve(value, file->path);
		scan_config(file->scan, included, file->git_directory);
	} else if (g_str_equal(entry->name, "core.hookspath")) {
		g_autofree char *hooks = resolve(value, file->git_directory);
		scan_hooks(file->scan, hooks);
	}
	return 0;
}

static bool parse_config(ConfigFile *file, const char *text)
{
	/* Renamed, includes are ours to follow: libgit2 skips some, and would wait on a FIFO. */
	g_autoptr(GRegex) section =
		g_regex_new("\\[(?=\\s*include)", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autofree char *inert = g_regex_replace_literal(section, text, -1, 0, "[-", 0, NULL);
	auto_fd int fd = inert ? files_in_memory(inert, strlen(inert), NULL) : -1;
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(GRegex) harmless = file->harmless =
		g_regex_new(harmless_pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	g_autoptr(git_config) config = NULL;

	git_libgit2_init();
	return fd >= 0 && git_config_open_ondisk(&config, path) == 0 &&
	       git_config_foreach(config, scan_setting, file) == 0;
}

static void scan_config(Scan *scan, const char *path, const char *git_directory)
{
	g_autofree char *text = read_text(scan, path);
	if (!text)
		return;
	watch(scan, path, true);
	/* Starting libgit2 takes longer than a short command, so a known file is not parsed. */
	g_autofree char *whole = g_strconcat("\n", text, NULL);
	if ((is_new(scan, path, whole) || strcasestr(text, "include") ||
	     strcasestr(text, "hookspath")) &&
	    !parse_config(&(ConfigFile){ scan, path, git_directory }, text))
		note(scan, path, text, _("cannot be checked"));
}

/* A .git file or link, or a commondir file. */
static void scan_pointer(Scan *scan, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *link = g_file_read_link(path, NULL);
	g_autofree char *text = link ? g_steal_pointer(&link) : read_text(scan, path);
	if (!text)
		return;
	/* Each worktree has this one, which leads back to the repository that holds it. */
	g_autofree char *parent = g_path_get_dirname(directory);
	if (g_str_equal(name, "commondir") && g_str_equal(text, "../..\n") &&
	    g_str_has_suffix(parent, "/.git/worktrees"))
		return;
	g_autofree char *what = g_strdup_printf(_("sends git elsewhere (%s)"), g_strchomp(text));
	note(scan, path, text, what);
}

/* `git rebase --continue` runs these. */
static void scan_rebase(Scan *scan, const char *directory)
{
	g_autofree char *path =
		g_build_filename(directory, "rebase-merge", "git-rebase-todo", NULL);
	g_autofree char *text = read_text(scan, path);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	if (text)
		watch(scan, path, true);
	for (char **line = lines; *line; line++)
		if (g_regex_match_simple("^\\s*(exec|x)\\s", *line, G_REGEX_RAW, 0))
			note(scan, path, *line, *line);
}

static void scan_git_directory(Scan *scan, const char *directory)
{
	g_autofree char *config = g_build_filename(directory, "config", NULL);
	g_autofree char *own_config = g_build_filename(directory, "config.worktree", NULL);
	g_autofree char *hooks = g_build_filename(directory, "hooks", NULL);

	watch(scan, directory, true);
	scan_pointer(scan, directory, "commondir");
	scan_config(scan, config, directory);
	scan_config(scan, own_config, directory);
	scan_hooks(scan, hooks);
	scan_rebase(scan, directory);
}

static bool has(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Queues the directories in @directory, and says whether it has a HEAD. */
static bool list(Scan *scan, const char *directory, GQueue *queue)
{
	DIR *stream = opendir(directory);
	if (!stream) {
		/* Git needs no listing to use what is in it. */
		if (errno != ENOENT && (errno != EACCES || access(directory, X_OK) == 0))
			note(scan, directory, "unreadable", _("cannot be checked"));
		return false;
	}
	bool has_head = false;
	for (const struct dirent *entry = NULL; (entry = readdir(stream));) {
		const char *name = entry->d_name;
		struct stat status;
		const bool is_directory =
			entry->d_type == DT_DIR ||
			(entry->d_type == DT_UNKNOWN &&
			 fstatat(dirfd(stream), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
			 S_ISDIR(status.st_mode));
		has_head |= g_str_equal(name, "HEAD");
		if (!is_directory && g_str_equal(name, ".git"))
			scan_pointer(scan, directory, name);
		if (is_directory && !g_str_equal(name, ".") && !g_str_equal(name, ".."))
			g_queue_push_tail(queue, g_build_filename(directory, name, NULL));
	}
	closedir(stream);
	return has_head;
}

void scan_tree(Scan *scan, const char *top)
{
	g_autofree char *own = g_str_has_suffix(top, "/.git") ? g_strdup(top)
							      : g_build_filename(top, ".git", NULL);
	GQueue queue = G_QUEUE_INIT;
	g_queue_push_tail(&queue, g_strdup(top));

	while (queue.length > 0) {
		g_autofree char *directory = g_queue_pop_head(&queue);
		if (!job_check(scan->job, NULL))
			continue;
		watch(scan, directory, false);
		const bool has_head = list(scan, directory, &queue);
		const bool is_repository = has_head && has(directory, "objects");
		if (is_repository && !g_str_equal(directory, own))
			note(scan, directory, "repository",
			     strstr(directory, "/.git/modules/") ? _("a new submodule folder")
								 : _("a nested repository"));
		if (is_repository || (has_head && has(directory, "commondir")) ||
		    g_str_equal(directory, own))
			scan_git_directory(scan, directory);
	}
}
