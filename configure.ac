AC_PREREQ([2.71])
AC_INIT([kitbox], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

AC_COMPILE_IFELSE([AC_LANG_SOURCE([
#if !defined(__linux__) || !defined(__x86_64__)
#error
#endif
])], [], [AC_MSG_ERROR([kitbox runs only on x86-64 Linux, and $CC builds for $($CC -dumpmachine)])])

# glibc has gettext itself; this is for po/.
AC_CHECK_PROGS([MSGFMT], [msgfmt])
AS_IF([test -z "$MSGFMT"], [AC_MSG_ERROR([the program msgfmt, of gettext, is missing])])

# One a line, which is how scripts/common.sh reads them.
PKG_CHECK_MODULES([DEPS], [
	glib-2.0 >= 2.74
	jansson >= 2.14
	libarchive
	libcurl >= 7.85
	libgit2 >= 1.5
	libisal
	libnghttp2 >= 1.50
	libpcre2-8
	libseccomp
	libsecret-1
	libsquashfs1 >= 1.2
	libtsm >= 4.0
	libzstd
	ncursesw
	openssl >= 3.0
	sqlite3
	yaml-0.1
])
PKG_CHECK_MODULES([CMOCKA], [cmocka])

# As system headers, the libraries' macros stay out of our warnings.
DEPS_CFLAGS=$(echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g; s/ -D_DEFAULT_SOURCE//; s/ -D_XOPEN_SOURCE=[[0-9]]*//')

# What replaces a function in a newer GLib is missing from the oldest one that we build with.
DEPS_CFLAGS="$DEPS_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74"

WARN_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
-Wold-style-definition -Wwrite-strings -Wvla -Wundef -Wpointer-arith -Wimplicit-fallthrough \
-Wno-unused-parameter -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat warnings as errors]))
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

# kitbox-init is static, which the sanitizers' runtimes are not, so they cannot go in CFLAGS.
AC_ARG_ENABLE([sanitizers], AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan]))
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_FLAGS])

HARDENING_CFLAGS="-fPIE -fstack-protector-strong -fstack-clash-protection -fcf-protection"
# glibc's checks need an optimising compiler, and hide calls from ASan.
AS_IF([test "$enable_sanitizers" != yes], [AC_COMPILE_IFELSE([AC_LANG_SOURCE([
#ifndef __OPTIMIZE__
#error
#endif
])], [HARDENING_CFLAGS="$HARDENING_CFLAGS -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3"])])
AC_SUBST([HARDENING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
