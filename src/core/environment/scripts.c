#include "core/environment/scripts.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#define SHELL_OPERATORS ";&|()<>`\n\t"

static const char *const suffixes[] = { ".sh",	".bash", ".zsh", ".fish", ".py",  ".js",  ".mjs",
					".cjs", ".ts",	 ".rb",	 ".pl",	  ".php", ".ps1", NULL };

/* What follows one of these is a script, whatever its name and mode. */
static const char *const interpreters[] = { ".",    "source", "sh",	"bash",	   "dash",
					    "zsh",  "fish",   "python", "python3", "node",
					    "ruby", "perl",   "php",	NULL };

static bool is_script(const char *path, bool interpreted)
{
	struct stat status;
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	const char *suffix = strrchr(path, '.');
	if (interpreted || (status.st_mode & S_IXUSR) ||
	    (suffix && g_strv_contains(suffixes, suffix)))
		return true;

	char magic[2] = "";
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic && !memcmp(magic, "#!", 2);
}

static bool is_below(const char *path, const char *directory)
{
	g_autofree char *real = directory ? realpath(directory, NULL) : NULL;
	return real && (files_path_is_within(path, directory) || files_path_is_within(path, real));
}

static bool is_in_project(const Env *env, const char *path)
{
	bool inside = is_below(path, env->directory) || is_below(path, env->workspace.path);
	LIST_EACH(workspace, env->workspaces)
		inside |= is_below(path, workspace->path);
	return inside;
}

static char *path_of(const Env *env, const char *word, const char *directory)
{
	const char *const variables[][3] = {
		{ "${SBX_ENV_DIR}", "$SBX_ENV_DIR", env->directory },
		{ "${SBX_WORKSPACE}", "$SBX_WORKSPACE",
		  env->workspace.path ? env->workspace.path : "" },
		{ "${PWD}", "$PWD", directory },
		{ "${HOME}", "$HOME", g_get_home_dir() },
	};
	g_autoptr(GString) text = g_string_new(g_str_has_prefix(word, "~/") ? "$HOME" : "");

	g_string_append(text, word + (text->len > 0));
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		for (size_t form = 0; form < 2 && g_str_has_prefix(text->str, "$"); form++)
			g_string_replace(text, variables[i][form], variables[i][2], 1);
	return g_canonicalize_filename(text->str, directory);
}

static void add_script(GPtrArray *found, const Env *env, const char *word, const char *directory,
		       bool interpreted)
{
	g_autofree char *path = path_of(env, word, directory);
	if (is_script(path, interpreted) && is_in_project(env, path) &&
	    !g_ptr_array_find_with_equal_func(found, path, g_str_equal, NULL))
		g_ptr_array_add(found, g_steal_pointer(&path));
}

/* A cd may have ended with its subshell, so a word is looked for in both directories. */
static void add_scripts(GPtrArray *found, const Env *env, char **words, const char *directory)
{
	g_autofree char *current = g_strdup(directory);
	g_autofree char *previous = g_strdup("");

	for (; words && *words; words++) {
		if (!**words || **words == '-')
			continue;
		const bool interpreted = g_strv_contains(interpreters, previous);
		add_script(found, env, *words, directory, interpreted);
		add_script(found, env, *words, current, interpreted);
		if (g_str_equal(previous, "cd")) {
			g_autofree char *left = current;
			current = path_of(env, *words, left);
		}
		g_free(previous);
		previous = g_path_get_basename(*words);
	}
}

char **scripts_find(const Env *env, const char *command, const char *directory)
{
	GPtrArray *found = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	g_autofree char *flat = g_strdelimit(g_strdup(command), SHELL_OPERATORS, ' ');

	/* Quotes may hold one path with spaces, or a command of several words. */
	g_auto(GStrv) quoted = NULL;
	g_shell_parse_argv(flat, NULL, &quoted, NULL);
	g_auto(GStrv) bare = g_strsplit_set(flat, " '\"=", -1);
	add_scripts(found, env, quoted, directory);
	add_scripts(found, env, bare, directory);
	return (char **)g_ptr_array_free(found, FALSE);
}

bool scripts_run_in_guest(const char *command)
{
	return g_regex_match_simple(
		"^\\s*(sbx|" PACKAGE ") +(env +)?exec [^" SHELL_OPERATORS "]*\\s*$", command, 0, 0);
}

char *scripts_digest(const char *path)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	guchar chunk[32768];
	ssize_t count = -1;

	while (fd >= 0 && (count = read(fd, chunk, sizeof chunk)) > 0)
		g_checksum_update(sum, chunk, count);
	return g_strdup(count < 0 ? "" : g_checksum_get_string(sum));
}
