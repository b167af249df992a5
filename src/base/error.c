#include "base/error.h"

#include <errno.h>

GQuark error_quark(void)
{
	return g_quark_from_static_string("kitbox-error");
}

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(KITBOX_ERROR, (int)code, format, args));
	va_end(args);
	return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
	const int cause = errno;
	va_list args;
	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);

	const ErrorCode code = cause == ENOENT	 ? ERROR_NOT_FOUND
			       : cause == EEXIST ? ERROR_EXISTS
						 : ERROR_FAILED;
	return error_set(error, code, "%s: %s", what, g_strerror(cause));
}

bool error_is(const GError *error, ErrorCode code)
{
	return g_error_matches(error, KITBOX_ERROR, (int)code);
}
