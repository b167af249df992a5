#include "core/diagnose/peers.h"

#include "core/sandbox/lifecycle.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"

bool peers_check_versions(GError **error)
{
	g_autoptr(GPtrArray) sandboxes = store_exists() ? sandbox_list(NULL) : NULL;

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
