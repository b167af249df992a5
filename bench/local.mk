# Programs that the suites run, built only by `make bench-programs`: EXTRA_PROGRAMS += bench/NAME
EXTRA_PROGRAMS =
EXTRA_PROGRAMS += bench/gateway_load

.PHONY: bench-programs
bench-programs: $(EXTRA_PROGRAMS)

CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += bench/run $(wildcard $(srcdir)/bench/*.py)

EXTRA_PROGRAMS += bench/decide
EXTRA_PROGRAMS += bench/kit_load
bench_kit_load_LDADD = $(kitbox_LDADD)
