#include "backend/container/checks.h"

#include "backend/container/engine.h"
#include "backend/container/trees.h"
#include "base/files.h"
#include "base/paths.h"

/* Does what a start does: namespaces, with an overlay whose upper layer is in KITBOX_HOME. */
static bool try_container(const char *directory, char **complaints, GError **error)
{
	static const char script[] =
		"type sqfs2tar tar >/dev/null; mkdir lower upper work root; unshare --mount --net "
		"mount -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work none "
		"root;"
		" rm -rf lower upper work root";
	g_autoptr(Engine) engine =
		files_make_directory(directory, error) ? engine_new(directory, error) : NULL;
	if (!engine)
		return false;
	engine_option(engine, "--memory=256m");
	engine_option(engine, "--cpus=1");
	if (!engine_run_chore(engine, script, -1, NULL, error))
		return false;
	*complaints = engine_log(engine);
	return true;
}

void checks_report(const char *kernel, CheckReport *report, void *data)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *program = engine_find(&error);
	if (!program) {
		report(N_("Container engine"), CHECK_FAIL, error->message,
		       _("Run: sudo apt-get install podman uidmap"), data);
		return;
	}
	report(N_("Container engine"), CHECK_PASS, program, NULL, data);

	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *name = g_strconcat("trial-", unique, NULL);
	g_autofree char *directory = paths_data(name);
	g_autofree char *complaints = NULL;
	if (!try_container(directory, &complaints, &error))
		report(N_("Trial container"), CHECK_FAIL, g_strdelimit(error->message, "\n", ' '),
		       _("If the engine needs options here, put them in the setting "
			 "container.args."),
		       data);
	else if (*complaints)
		report(N_("Trial container"), CHECK_WARN, g_strdelimit(complaints, "\n", ' '), NULL,
		       data);
	else
		report(N_("Trial container"), CHECK_PASS, _("it runs, and can mount its files"),
		       NULL, data);
	trees_remove(directory, NULL);
}
