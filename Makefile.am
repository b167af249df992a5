COMMON_CPPFLAGS = -include config.h -I$(top_srcdir)/src
LANGUAGE_CFLAGS = -std=gnu11 $(WARN_CFLAGS)
COMMON_CFLAGS = $(LANGUAGE_CFLAGS) $(HARDENING_CFLAGS)
HARDENED_LINK = -Wl,-z,relro,-z,now,-z,noexecstack

AM_CPPFLAGS = $(COMMON_CPPFLAGS) -I$(top_srcdir)/tests $(DEPS_CFLAGS) $(CMOCKA_CFLAGS) \
	-DGETTEXT_PACKAGE='"$(PACKAGE)"' -DPCRE2_CODE_UNIT_WIDTH=8 \
	-DLOCALEDIR='"$(datadir)/locale"' -DPKGDATADIR='"$(pkgdatadir)"' \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DSYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = $(COMMON_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = $(HARDENED_LINK) -pie -Wl,--as-needed
ARFLAGS = cr

# Everything but main() is in one library, which the program and the unit tests link.
noinst_LIBRARIES = libkitbox.a
libkitbox_a_SOURCES =

bin_PROGRAMS = kitbox
kitbox_SOURCES = src/cli/main.c
kitbox_LDADD = libkitbox.a $(DEPS_LIBS)

check_PROGRAMS =
CLEANFILES = source
EXTRA_DIST = LICENSE README.md $(wildcard $(srcdir)/docs/*.md) \
	$(wildcard $(srcdir)/docs/screenshots/*.svg) scripts/screenshots.py \
	scripts/check-release scripts/common.sh scripts/lint scripts/packages scripts/run \
	scripts/test .ci/run .clang-format .clang-tidy .flake8 tests/.clang-tidy \
	debian/changelog debian/control debian/copyright debian/rules debian/source/format

include src/base/local.mk
include src/backend/local.mk
include src/backend/share/local.mk
include src/core/match/local.mk
include src/core/kit/local.mk
include src/core/source/local.mk
include src/core/author/local.mk
include src/core/image/local.mk
include src/core/policy/local.mk
include src/core/secret/local.mk
include src/core/gateway/local.mk
include src/core/sandbox/local.mk
include src/core/environment/local.mk
include src/core/workspace/local.mk
include src/core/agent/local.mk
include src/core/ssh/local.mk
include src/core/supervisor/local.mk
include src/core/diagnose/local.mk
include src/cli/local.mk
include src/tui/local.mk
include tests/local.mk
include tests/fuzz/local.mk
include bench/local.mk
include completions/local.mk
include man/local.mk
include po/local.mk

# An uninstalled kitbox finds its data through these links (see src/base/paths.c).
all-local:
	$(AM_V_at)test -h source || $(LN_S) $(top_srcdir) source
	$(AM_V_at)test -h catalogs || $(LN_S) locale catalogs

# These hold the directories that configure was given.
src/base/paths.$(OBJEXT) src/core/policy/organisation.$(OBJEXT): config.status

LINT_FLAGS = $(DEFS) -I$(abs_builddir) -I$(abs_srcdir)/src -I$(abs_srcdir)/tests $(AM_CPPFLAGS) \
	$(LANGUAGE_CFLAGS)

# For the scripts: the words of a variable, one a line.
print-%:
	@printf '%s\n' $($*)
