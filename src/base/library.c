#include "base/library.h"

#include <dlfcn.h>

bool library_load(const char *soname, GError **error)
{
	return dlopen(soname, RTLD_LAZY) ||
	       error_set(error, ERROR_UNSUPPORTED, _("cannot load a library: %s"), dlerror());
}

void *library_find(void **found, const char *soname, const char *name)
{
	void *function = g_atomic_pointer_get(found);
	if (function)
		return function;
	void *library = dlopen(soname, RTLD_LAZY);
	function = library ? dlsym(library, name) : NULL;
	if (!function)
		g_error("%s", dlerror());
	g_atomic_pointer_set(found, function);
	return function;
}
