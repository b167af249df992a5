#include "core/diagnose/peers.h"

#include "base/paths.h"
#include "core/sandbox/lifecycle.h"
#include "core/supervisor/client.h"

bool peers_check_versions(GError **error)
{
	/* A listing would make the database, and a diagnosis makes nothing. */
	g_autofree char *directory = paths_data("sandboxes");
	g_autoptr(GPtrArray) sandboxes =
		g_file_test(directory, G_FILE_TEST_IS_DIR) ? sandbox_list(NULL) : NULL;

	for (unsigned i = 0; sandboxes && i < sandboxes->len; i++) {
		const Sandbox *sandbox = sandboxes->pdata[i];
		g_autoptr(GError) problem = NULL;
		if (sandbox_is_running(sandbox) &&
		    !supervisor_status(sandbox->directory, &(SupervisorStatus){ 0 }, &problem) &&
		    error_is(problem, ERROR_UNSUPPORTED))
			return error_set(error, ERROR_UNSUPPORTED,
					 _("another version of kitbox started sandbox '%s'\n"
					   "Run: kitbox stop %s"),
					 sandbox->name, sandbox->name);
	}
	return true;
}
