#include "core/ssh/access.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "core/sandbox/create.h"
#include "core/sandbox/settings.h"

#define SUFFIX ".sbx"
#define DIRECTORY "ssh"
#define KEY DIRECTORY "/key"
#define CONFIG DIRECTORY "/config"

enum {
	FILE_LIMIT = 16 << 20,
};

/*
 * The stream is our own, so a host key has nothing to prove. The guest is not trusted, so it gets
 * nothing forwarded. A name with a quote in it never reaches the shell.
 */
#define CONFIG_FORMAT                                                                              \
	"# Written by \"kitbox setup ssh\".\n"                                                     \
	"Host *" SUFFIX " \"!*'*\"\n"                                                              \
	"  ProxyCommand %s ssh-proxy -- '%%n'\n"                                                   \
	"  User agent\n"                                                                           \
	"  IdentityFile \"%s\"\n"                                                                  \
	"  IdentitiesOnly yes\n"                                                                   \
	"  PreferredAuthentications publickey\n"                                                   \
	"  StrictHostKeyChecking no\n"                                                             \
	"  UserKnownHostsFile /dev/null\n"                                                         \
	"  ForwardAgent no\n"                                                                      \
	"  ForwardX11 no\n"                                                                        \
	"  LogLevel ERROR\n"

/* sshd clears the environment, so each session gets the sandbox's back, and its directory. */
static const char server_script[] =
	"sshd=$(PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin; command -v sshd) ||\n"
	"  { echo \"$2\" >&2; exit 127; }\n"
	"place=$(mktemp -d) || exit\n"
	"trap 'rm -rf \"$place\"' EXIT; trap exit HUP TERM\n"
	"echo \"$1\" >\"$place/keys\"\n"
	"ssh-keygen -q -t ed25519 -N '' -f \"$place/host\" </dev/null >&2 || exit\n"
	"for sftp in /usr/lib*/openssh/sftp-server /usr/lib/ssh/sftp-server; do\n"
	"  [ -x \"$sftp\" ] && break\n"
	"done\n"
	"(unset TERM SHELL; export START=\"$PWD\"; export -p | sed 's/^declare -x/export/'\n"
	" echo 'cd \"$START\"; unset START'\n"
	" echo '[ -n \"$SSH_ORIGINAL_COMMAND\" ] || exec \"$SHELL\" -l'\n"
	" echo 'exec \"$SHELL\" -c \"$SSH_ORIGINAL_COMMAND\"') >\"$place/enter\"\n"
	"mkdir -p /run/sshd 2>/dev/null\n"
	"\"$sshd\" -ie -f /dev/null -h \"$place/host\" -o LogLevel=FATAL -o StrictModes=no \\\n"
	"  -o AuthenticationMethods=publickey -o \"AuthorizedKeysFile=$place/keys\" \\\n"
	"  -o \"Subsystem=sftp $sftp\" -o \"ForceCommand=exec sh $place/enter\"\n";

static char *escape_tokens(const char *text)
{
	GString *escaped = g_string_new(text);
	g_string_replace(escaped, "%", "%%", 0);
	return g_string_free(escaped, FALSE);
}

/* ssh may be started by an editor, which has none of this shell's variables. */
static char *proxy_command(void)
{
	static const char *const names[] = { "KITBOX_HOME", "KITBOX_CACHE", "XDG_CONFIG_HOME",
					     "XDG_DATA_HOME", "XDG_CACHE_HOME" };
	g_auto(GStrv) environment = paths_pin(g_get_environ());
	g_autoptr(GString) command = g_string_new("env");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *value = g_environ_getenv(environment, names[i]);
		g_autofree char *word = value ? g_shell_quote(value) : NULL;
		if (word)
			g_string_append_printf(command, " %s=%s", names[i], word);
	}
	g_autofree char *self = paths_self();
	g_autofree char *program = g_shell_quote(self);
	g_string_append_printf(command, " %s", program);
	return escape_tokens(command->str);
}

static bool write_config(Job *job, GError **error)
{
	g_autofree char *directory = paths_data(DIRECTORY);
	g_autofree char *key = paths_data(KEY);
	g_autofree char *path = paths_data(CONFIG);
	g_autofree char *command = proxy_command();
	if (strpbrk(path, "\"\\$*?[\r\n") || strpbrk(command, "\r\n"))
		return error_set(error, ERROR_INVALID,
				 _("ssh's configuration cannot name the path %s"), path);
	const ProcessSpec keygen = { (const char *const[]){
		"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", PACKAGE, "-f", key, NULL } };
	g_autofree char *identity = escape_tokens(key);
	g_autofree char *text = g_strdup_printf(CONFIG_FORMAT, command, identity);
	return files_make_directory(directory, error) &&
	       (access(key, F_OK) == 0 || process_run(&keygen, job, NULL, error)) &&
	       files_write(path, text, -1, 0600, error);
}

/* Puts the line first, where it is in no Host block, or takes it out. A link is followed. */
static char *set_included(bool included, GError **error)
{
	g_autofree char *directory = g_build_filename(g_get_home_dir(), ".ssh", NULL);
	g_autofree char *path = g_build_filename(directory, "config", NULL);
	g_autofree char *real = realpath(path, NULL);
	struct stat status = { .st_mode = 0600 };
	g_autofree char *before = real && stat(real, &status) == 0
					  ? files_read(real, FILE_LIMIT, NULL, error)
					  : g_strdup("");
	if (!before)
		return NULL;

	g_autofree char *ours = paths_data(CONFIG);
	g_autofree char *line = g_strdup_printf("Include \"%s\"\n", ours);
	g_autoptr(GString) text = g_string_new(before);
	g_string_replace(text, line, "", 0);
	if (included)
		g_string_prepend(text, line);
	const bool done =
		g_str_equal(text->str, before) ||
		(files_make_directory(directory, error) &&
		 files_write(real ? real : path, text->str, -1, status.st_mode & 0777, error));
	return done ? g_steal_pointer(&path) : NULL;
}

char *ssh_access_install(Job *job, GError **error)
{
	return write_config(job, error) ? set_included(true, error) : NULL;
}

char *ssh_access_remove(GError **error)
{
	g_autofree char *directory = paths_data(DIRECTORY);
	return files_remove_tree(directory, error) ? set_included(false, error) : NULL;
}

static Sandbox *create(const char *name, Job *job, GError **error)
{
	g_autofree char *agent = settings_get_string(SETTING_SSH_DEFAULT_AGENT, error);
	g_autofree char *image =
		agent ? settings_get_string(SETTING_SSH_DEFAULT_TEMPLATE, error) : NULL;
	g_autofree char *root =
		image ? settings_get_string(SETTING_SSH_WORKSPACE_ROOT, error) : NULL;
	if (!root || !request_check_name(name, error))
		return NULL;
	g_autofree char *workspace = *root ? g_build_filename(root, name, NULL) : NULL;
	if (workspace && !files_make_directory(workspace, error))
		return NULL;
	const SandboxRequest request = { .workload = agent,
					 .name = name,
					 .workspaces = (const char *const[]){ workspace, NULL },
					 .image.template = *image ? image : NULL };
	g_autoptr(SandboxDraft) draft = sandbox_draft_new(&request, job, error);
	return draft ? sandbox_create(draft, job, error) : NULL;
}

Sandbox *ssh_access_find(const char *host, Job *job, GError **error)
{
	g_autofree char *name = g_strdup(host);
	if (g_str_has_suffix(name, SUFFIX))
		name[strlen(name) - strlen(SUFFIX)] = '\0';
	g_autoptr(json_t) creates = settings_get(SETTING_SSH_AUTO_CREATE, NULL, error);
	if (json_is_true(creates) && sandbox_check_name_free(name, NULL))
		return create(name, job, error);
	return creates ? sandbox_find(name, error) : NULL;
}

char **ssh_access_server(const Sandbox *sandbox, GError **error)
{
	g_autofree char *path = paths_data(KEY ".pub");
	g_autofree char *key = files_read(path, FILE_LIMIT, NULL, error);
	if (!key)
		return NULL;
	g_autofree char *install =
		g_strdup_printf("kitbox exec -u root %s sh -c 'apt-get update "
				"&& apt-get install -y --no-install-recommends openssh-server'",
				sandbox->name);
	g_autofree char *missing = g_strdup_printf(
		_("error: sandbox '%s' has no sshd; on Debian, install it with: %s"), sandbox->name,
		install);
	const char *argv[] = { "sh", "-c", server_script, "sh", g_strstrip(key), missing, NULL };
	return g_strdupv((char **)argv);
}
