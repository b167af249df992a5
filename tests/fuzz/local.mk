# A fuzz target is one file, tests/fuzz/NAME.c, that defines what fuzz.h declares. It needs no line
# here. scripts/fuzz builds and runs it.
FUZZ_TARGETS = $(patsubst $(srcdir)/%.c,%,$(wildcard $(srcdir)/tests/fuzz/*.c))

$(FUZZ_TARGETS): %: %.c libkitbox.a
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) -fsanitize=fuzzer -o $@ $< $(kitbox_LDADD)

CLEANFILES += $(FUZZ_TARGETS)
EXTRA_DIST += scripts/fuzz tests/fuzz/fuzz.h $(wildcard $(srcdir)/tests/fuzz/*.c) \
	$(wildcard $(srcdir)/tests/fuzz/*.dict) $(wildcard $(srcdir)/tests/fuzz/*.seeds)
