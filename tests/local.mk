# A unit test is one line in its module's local.mk: check_PROGRAMS += tests/unit/NAME
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = tests/support/fixture.c tests/support/fixture.h
LDADD = libsupport.a $(kitbox_LDADD) $(CMOCKA_LIBS)

TESTS = $(check_PROGRAMS)
