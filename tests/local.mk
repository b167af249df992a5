# A unit test is one line in its module's local.mk: check_PROGRAMS += tests/unit/NAME
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = tests/support/fixture.c tests/support/fixture.h
libsupport_a_SOURCES += tests/support/stage.c tests/support/stage.h
libsupport_a_SOURCES += tests/support/record.c tests/support/record.h
libsupport_a_SOURCES += tests/support/wire.c tests/support/wire.h
libsupport_a_SOURCES += tests/support/kits.c tests/support/kits.h
LDADD = libsupport.a $(kitbox_LDADD) $(CMOCKA_LIBS)

TESTS = $(check_PROGRAMS)
AM_TESTS_ENVIRONMENT = export G_SLICE=always-malloc;

# `make check` runs the unit tests; scripts/test runs the system tests too.
EXTRA_DIST += $(wildcard $(srcdir)/tests/stored/*)
EXTRA_DIST += tests/conformance/adapter tests/run.py $(wildcard $(srcdir)/tests/system/*.py)
