#include "backend/backend.h"

#include "backend/microvm/microvm.h"

static const Backend *const backends[] = { &microvm_backend };

const Backend *backend_find(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
		if (g_str_equal(backends[i]->name, name))
			return backends[i];
	error_set(error, ERROR_UNSUPPORTED, _("there is no backend \"%s\""), name);
	return NULL;
}
