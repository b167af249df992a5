#include "core/image/host.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/process.h"

/* Full paths, since recipes run with Debian's PATH and not the user's. */
static const struct {
	const char *file;
	const char *package;
	bool only_without_root;
} needs[] = {
	{ "/usr/bin/mmdebstrap", "mmdebstrap" },
	{ "/usr/bin/apt-get", "apt" },
	{ "/usr/bin/tar2sqfs", "squashfs-tools-ng" },
	{ "/usr/bin/cpio", "cpio" },
	{ "/usr/bin/xz", "xz-utils" },
	{ "/usr/bin/zstd", "zstd" },
	{ "/usr/bin/mount", "mount" },
	{ "/usr/sbin/depmod", "kmod" },
	{ "/usr/bin/newuidmap", "uidmap", .only_without_root = true },
	{ "/usr/share/keyrings/debian-archive-keyring.gpg", "debian-archive-keyring" },
};

bool host_check_processor(GError **error)
{
	struct utsname host;
	return uname(&host) != 0 || strcmp(host.machine, "x86_64") == 0 ||
	       error_set(error, ERROR_UNSUPPORTED,
			 _("kitbox runs guests only on x86-64, and this machine is %s"),
			 host.machine);
}

static bool check_programs(GError **error)
{
	g_autoptr(GString) missing = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
		const bool needed = !needs[i].only_without_root || geteuid() != 0;
		if (needed && !g_file_test(needs[i].file, G_FILE_TEST_EXISTS))
			g_string_append_printf(missing, " %s", needs[i].package);
	}
	return missing->len == 0 ||
	       error_set(error, ERROR_NOT_FOUND,
			 _("packages for making images are missing\nRun: sudo apt-get install%s"),
			 missing->str);
}

char **host_isolate(const char *const *argv)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	g_strv_builder_add_many(command, "unshare", "--pid", "--kill-child", "--mount-proc", NULL);
	if (geteuid() != 0)
		g_strv_builder_add_many(command, "--map-auto", "--map-root-user", NULL);
	g_strv_builder_addv(command, (const char **)argv);
	return g_strv_builder_end(command);
}

static bool check_namespaces(GError **error)
{
	g_auto(GStrv) argv = host_isolate((const char *[]){ "true", NULL });
	g_autoptr(GError) failure = NULL;
	if (process_run(&(ProcessSpec){ .argv = (const char *const *)argv }, NULL, NULL, &failure))
		return true;

	g_strdelimit(failure->message, "\n", ' ');
	return error_set(error, ERROR_UNSUPPORTED,
			 _("cannot enter the namespaces in which images are made (%s)\n"
			   "User namespaces must be on, and %s needs 65536 ids in /etc/subuid and "
			   "/etc/subgid; see --add-subuids and --add-subgids in usermod(8)."),
			 failure->message, g_get_user_name());
}

bool host_check(GError **error)
{
	return host_check_processor(error) && check_programs(error) && check_namespaces(error);
}
