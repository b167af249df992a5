/* The one error domain. Including this also brings GLib, bool and gettext's _(). */
#pragma once

#include <glib.h>
#include <glib/gi18n-lib.h>
#include <stdbool.h>

#define KITBOX_ERROR (error_quark())

typedef enum {
	ERROR_FAILED,
	ERROR_INVALID, /* the user's input, or a kit, is wrong */
	ERROR_NOT_FOUND,
	ERROR_EXISTS,
	ERROR_UNSUPPORTED,
	ERROR_CANCELLED,
	ERROR_UNREACHABLE, /* a server gave no answer, or cannot serve for now */
} ErrorCode;

GQuark error_quark(void);

/* Sets @error and returns false, for `return error_set(...)`. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, with ": " and errno's text appended, and the code taken from errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool error_is(const GError *error, ErrorCode code);
